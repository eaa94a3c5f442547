package quaymaster.interop.connections;

import static com.ibm.mq.constants.CMQC.MQGMO_FAIL_IF_QUIESCING;
import static com.ibm.mq.constants.CMQC.MQPMO_FAIL_IF_QUIESCING;
import static com.ibm.mq.constants.CMQC.MQPMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQRC_CONNECTION_BROKEN;
import static com.ibm.mq.constants.CMQC.MQRC_CONNECTION_QUIESCING;
import static com.ibm.mq.constants.CMQC.MQRC_Q_MGR_NOT_AVAILABLE;
import static com.ibm.mq.constants.CMQC.MQRC_Q_MGR_QUIESCING;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Reasons.assertFails;

import java.util.List;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Server;

/** What applications see of {@code endmqm}. */
@EachMode
final class ShutdownTest {
    private static final String QUEUE = "DEV.QUEUE.1";

    private final Mode mode;

    ShutdownTest(Mode mode) {
        this.mode = mode;
    }

    @Test
    void quiescingTellsApplicationsAndLetsThemFinish() throws Exception {
        try (Server server = Server.start(); Client client = new Client(server, mode)) {
            Handle worker = client.open(QUEUE);
            worker.put(MQPMO_SYNCPOINT, "before");
            Handle waiter = client.open("DEV.QUEUE.2");
            Background<String> waiting = client.startWaiting(waiter::await);

            server.command("endmqm", Server.NAME);

            assertFails(MQRC_Q_MGR_QUIESCING, waiting::result);
            assertFails(MQRC_Q_MGR_QUIESCING, () -> worker.put(MQPMO_FAIL_IF_QUIESCING, "refused"));
            // Once told, the client fails a new pushed get by itself, and blames the connection.
            int getReason = mode == Mode.PUSH ? MQRC_CONNECTION_QUIESCING : MQRC_Q_MGR_QUIESCING;
            assertFails(getReason, () -> worker.get(MQGMO_FAIL_IF_QUIESCING));
            assertFails(MQRC_Q_MGR_NOT_AVAILABLE, () -> server.endpoint().connect(Server.NAME));

            worker.put(MQPMO_SYNCPOINT, "after");
            worker.manager().commit();
            assertEquals(List.of("before", "after"), worker.drain());

            waiter.manager().disconnect();
            worker.manager().disconnect();
            assertEquals(0, server.awaitExit());
        }
    }

    @Test
    void immediateEndBreaksConnectionsAndBacksThemOut() throws Exception {
        try (Server server = Server.start(); Client client = new Client(server, mode)) {
            String queue = server.defineQueue("DEFPSIST(YES)");
            Handle handle = client.open(queue);
            handle.put("committed");
            handle.put(MQPMO_SYNCPOINT, "uncommitted");

            server.command("endmqm", "-i", Server.NAME);

            assertEquals(0, server.awaitExit());
            assertFails(MQRC_CONNECTION_BROKEN, handle.manager()::commit);
            server.resume();
            assertEquals(1, server.depth(queue));
        }
    }
}
