package quaymaster.interop.queues;

import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQGMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQGMO_WAIT;
import static com.ibm.mq.constants.CMQC.MQOO_INQUIRE;
import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQPMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQRC_CONNECTION_BROKEN;
import static com.ibm.mq.constants.CMQC.MQRC_NO_MSG_AVAILABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQException;
import com.ibm.mq.MQMessage;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;

/** How a connection's puts and gets under syncpoint end. */
@EachMode
final class UnitOfWorkTest extends InteropTest {
    private Handle handle;

    UnitOfWorkTest(Mode mode) {
        super(mode);
    }

    @BeforeEach
    void open() throws MQException {
        handle = client.open(queue);
    }

    @Test
    void uncommittedPutCountsButIsHiddenUntilTheCommit() throws Exception {
        Background<String> waiting = client.startWaiting(client.open(queue)::await);

        handle.put(MQPMO_SYNCPOINT, "a");
        assertEquals(1, handle.depth());
        assertFails(MQRC_NO_MSG_AVAILABLE, () -> handle.get(MQGMO_WAIT));
        assertFalse(waiting.isDone());

        handle.manager().commit();
        assertEquals("a", waiting.result());
    }

    @Test
    void backoutUndoesWorkOnEveryQueueButOnlyUnderSyncpoint() throws Exception {
        Handle other = Handle.open(handle.manager(), server.defineQueue(), MQOO_OUTPUT | MQOO_INQUIRE);
        handle.put("outside", "inside");
        handle.get();
        other.put(MQPMO_SYNCPOINT, handle.get(MQGMO_SYNCPOINT));

        handle.manager().backout();

        assertEquals(List.of("inside"), handle.drain());
        assertEquals(0, other.depth());
    }

    @Test
    void connectionsThatShareASocketCommitSeparately() throws Exception {
        Handle other = client.open(queue);
        handle.put(MQPMO_SYNCPOINT, "backed out");
        other.put(MQPMO_SYNCPOINT, "committed");

        other.manager().commit();
        handle.manager().backout();

        assertEquals(List.of("committed"), handle.drain());
    }

    @Test
    void disconnectCommits() throws Exception {
        handle.put("old");
        handle.get(MQGMO_SYNCPOINT);
        handle.put(MQPMO_SYNCPOINT, "new");

        handle.manager().disconnect();

        assertEquals(List.of("new"), client.open(queue).drain());
    }

    @Test
    void clientThatVanishesIsBackedOut() throws Exception {
        handle.put("old");
        handle.get(MQGMO_SYNCPOINT);
        handle.put(MQPMO_SYNCPOINT, "new", "newer");

        client.proxy().cut();

        assertFails(MQRC_CONNECTION_BROKEN, handle.manager()::commit);
        Await.untilEquals(1, () -> server.depth(queue));
        MQMessage returned = client.open(queue).getMessage(MQGMO_NO_WAIT);
        assertEquals("old", Handle.text(returned));
        assertEquals(1, returned.backoutCount);
    }

    @Test
    void clientThatVanishesWhileWaitingTakesNothingWithIt() throws Exception {
        Background<String> waiting = client.startWaiting(handle::await);

        client.proxy().cut();
        assertFails(MQRC_CONNECTION_BROKEN, waiting::result);

        Handle next = client.open(queue, MQOO_OUTPUT | MQOO_INQUIRE);
        Await.untilEquals(0, next.queue()::getOpenInputCount);
        next.put("a");
        assertEquals(1, next.depth());
    }

    @Test
    void queueManagerOnlyCountsBackouts() throws Exception {
        String backoutQueue = server.defineQueue();
        alterQueue("BOTHRESH(3) BOQNAME(" + backoutQueue + ")");
        handle.put("a");

        for (int count = 0; count <= 5; count++) {
            assertEquals(count, handle.getMessage(MQGMO_SYNCPOINT).backoutCount);
            handle.manager().backout();
        }

        assertEquals(0, server.depth(backoutQueue));
    }
}
