package quaymaster.interop.queues;

import static com.ibm.mq.constants.CMQC.MQGMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQOO_INQUIRE;
import static com.ibm.mq.constants.CMQC.MQPMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQRC_DATA_LENGTH_ERROR;
import static com.ibm.mq.constants.CMQC.MQRC_HANDLE_NOT_AVAILABLE;
import static com.ibm.mq.constants.CMQC.MQRC_MSG_TOO_BIG_FOR_Q;
import static com.ibm.mq.constants.CMQC.MQRC_MSG_TOO_BIG_FOR_Q_MGR;
import static com.ibm.mq.constants.CMQC.MQRC_PUT_INHIBITED;
import static com.ibm.mq.constants.CMQC.MQRC_Q_FULL;
import static com.ibm.mq.constants.CMQC.MQRC_SYNCPOINT_LIMIT_REACHED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQQueueManager;
import java.util.List;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Server;

/** The limits that an administrator sets on queues, channels and the queue manager. */
final class LimitsTest extends InteropTest {
    @Test
    void fullQueueRefusesPutsUntilThereIsRoom() throws Exception {
        alterQueue("MAXDEPTH(2)");
        Handle handle = client.open(queue);
        handle.put("a");
        handle.put(MQPMO_SYNCPOINT, "uncommitted");

        assertFails(MQRC_Q_FULL, () -> handle.put("b"));

        handle.manager().backout();
        handle.put("c");
        assertEquals(List.of("a", "c"), handle.drain());
    }

    @Test
    void inhibitedQueueOpensButRefusesPuts() throws Exception {
        alterQueue("PUT(DISABLED)");
        Handle handle = client.open(queue);

        assertFails(MQRC_PUT_INHIBITED, () -> handle.put("a"));
    }

    @Test
    void queueLimitsMessageLength() throws Exception {
        alterQueue("MAXMSGL(100)");
        Handle handle = client.open(queue);

        handle.put("x".repeat(100));
        assertFails(MQRC_MSG_TOO_BIG_FOR_Q, () -> handle.put("x".repeat(101)));
    }

    @Test
    void channelLimitsMessageLength() throws Exception {
        try (Client limited = new Client(server, mode, "MAXMSGL(50000)")) {
            Handle handle = limited.open(queue);

            handle.put("x".repeat(50_000));
            assertFails(MQRC_DATA_LENGTH_ERROR, () -> handle.put("x".repeat(50_001)));
        }
    }

    @Test
    void queueManagerLimitsMessageLength() throws Exception {
        try (Server own = Server.start("ALTER QMGR MAXMSGL(32768)"); Client limited = new Client(own, mode)) {
            Handle handle = limited.open("DEV.QUEUE.1");

            handle.put("x".repeat(32_768));
            assertFails(MQRC_MSG_TOO_BIG_FOR_Q_MGR, () -> handle.put("x".repeat(32_769)));
        }
    }

    @Test
    void unitOfWorkHoldsOnlySoManyPutsAndGets() throws Exception {
        try (Server own = Server.start("ALTER QMGR MAXUMSGS(3)"); Client limited = new Client(own, mode)) {
            Handle handle = limited.open("DEV.QUEUE.1");
            handle.put("a", "b", "c");
            handle.get(MQGMO_SYNCPOINT);
            handle.get(MQGMO_SYNCPOINT);
            handle.put(MQPMO_SYNCPOINT, "d");

            assertFails(MQRC_SYNCPOINT_LIMIT_REACHED, () -> handle.get(MQGMO_SYNCPOINT));
            assertFails(MQRC_SYNCPOINT_LIMIT_REACHED, () -> handle.put(MQPMO_SYNCPOINT, "e"));

            handle.manager().commit();
            assertEquals(List.of("c", "d"), handle.getAll(MQGMO_SYNCPOINT));
        }
    }

    @Test
    void connectionHoldsOnlySoManyHandles() throws Exception {
        MQQueueManager manager = client.connect();

        assertFails(MQRC_HANDLE_NOT_AVAILABLE, () -> {
            for (int opened = 0; opened <= 256; opened++) {
                manager.accessQueue(queue, MQOO_INQUIRE);
            }
        });
    }
}
