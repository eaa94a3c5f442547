package quaymaster.interop.connections;

import static com.ibm.mq.constants.CMQC.MQPMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQRC_CONNECTION_BROKEN;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Reasons.assertFails;

import java.time.Duration;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Segment;

/** Heartbeats keep a quiet connection alive and reveal a dead one, on shared sockets and plain ones. */
@EachMode
@Order(1)
final class HeartbeatTest extends InteropTest {
    private static final String INTERVAL = "HBINT(2)";

    /** At this interval the client gives up after six seconds without a heartbeat. */
    private static final Duration LONG_WAIT = Duration.ofSeconds(8);

    HeartbeatTest(Mode mode) {
        super(mode);
    }

    @Test
    void longWaitSurvives() throws Exception {
        try (Client beating = new Client(server, mode, INTERVAL)) {
            Background<String> waiting = beating.startWaiting(beating.open(queue)::await);

            Thread.sleep(LONG_WAIT.toMillis());
            client.open(queue).put("a");

            assertEquals("a", waiting.result());
            assertTrue(beating.proxy().count(segment -> segment.is(Segment.HEARTBEAT)) > 0);
        }
    }

    @Test
    void idleConnectionSurvives() throws Exception {
        try (Client beating = new Client(server, mode, INTERVAL)) {
            Handle handle = beating.open(queue);
            handle.put(MQPMO_SYNCPOINT, "a");

            Thread.sleep(LONG_WAIT.toMillis());
            handle.manager().commit();

            assertEquals("a", handle.get());
        }
    }

    @Test
    void deadPeerIsDroppedAndBackedOut() throws Exception {
        try (Client dying = new Client(server, mode, INTERVAL)) {
            Handle handle = dying.open(queue);
            handle.put(MQPMO_SYNCPOINT, "uncommitted");
            // On a plain socket heartbeats flow only while a get waits.
            Background<String> waiting = dying.startWaiting(handle::await);
            Await.until("heartbeats flow", () -> dying.proxy().count(segment -> segment.is(Segment.HEARTBEAT)) > 0);

            dying.proxy().freeze();

            Await.untilEquals(0, client.open(queue)::depth);
            assertFails(MQRC_CONNECTION_BROKEN, waiting::result);
        }
    }
}
