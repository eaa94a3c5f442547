package quaymaster.interop.mqi;

import static com.ibm.mq.constants.CMQC.MQGMO_BROWSE_FIRST;
import static com.ibm.mq.constants.CMQC.MQGMO_MARK_BROWSE_CO_OP;
import static com.ibm.mq.constants.CMQC.MQGMO_MARK_BROWSE_HANDLE;
import static com.ibm.mq.constants.CMQC.MQGMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQGMO_UNMARKED_BROWSE_MSG;
import static com.ibm.mq.constants.CMQC.MQGMO_WAIT;
import static com.ibm.mq.constants.CMQC.MQOO_BROWSE;
import static com.ibm.mq.constants.CMQC.MQOO_CO_OP;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Server;

/** Browsing with marks, by which dispatchers divide a queue among themselves. */
@EachMode
final class MarkTest extends InteropTest {
    private static final int FIRST_UNMARKED = MQGMO_BROWSE_FIRST | MQGMO_UNMARKED_BROWSE_MSG;

    MarkTest(Mode mode) {
        super(mode);
    }

    @Test
    void handlesMarkIsItsOwnAndDoesNotStopAGet() throws Exception {
        Handle marker = client.open(queue);
        marker.put("a", "b");

        assertEquals(List.of("a", "b"), marker.getAll(FIRST_UNMARKED | MQGMO_MARK_BROWSE_HANDLE));
        assertEquals("a", client.open(queue).get(FIRST_UNMARKED));
        assertEquals(List.of("a", "b"), marker.drain());
    }

    @Test
    void cooperatingHandlesShareMarksUntilABackout() throws Exception {
        Handle worker = client.open(queue);
        worker.put("a", "b");
        int marking = FIRST_UNMARKED | MQGMO_MARK_BROWSE_CO_OP;
        assertEquals("a", client.open(queue, MQOO_BROWSE | MQOO_CO_OP).get(marking));
        Handle second = client.open(queue, MQOO_BROWSE | MQOO_CO_OP);

        assertEquals(List.of("b"), second.getAll(marking));

        worker.get(MQGMO_SYNCPOINT);
        worker.manager().backout();
        assertEquals(List.of("a"), second.getAll(marking));
    }

    @Test
    void sharedMarkLapsesIfNobodyTakesTheMessage() throws Exception {
        try (Server own = Server.start("ALTER QMGR MARKINT(200)"); Client dispatcher = new Client(own, mode)) {
            dispatcher.open("DEV.QUEUE.1").put("a");
            Handle browser = dispatcher.open("DEV.QUEUE.1", MQOO_BROWSE | MQOO_CO_OP);
            long before = System.currentTimeMillis();
            browser.get(FIRST_UNMARKED | MQGMO_MARK_BROWSE_CO_OP);

            Await.until("the mark lapses", () -> browser.poll(FIRST_UNMARKED | MQGMO_WAIT).isPresent());
            assertTrue(System.currentTimeMillis() - before >= 200);
        }
    }
}
