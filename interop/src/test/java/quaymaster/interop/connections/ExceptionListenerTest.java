package quaymaster.interop.connections;

import static com.ibm.mq.constants.CMQC.MQRC_CONNECTION_BROKEN;
import static com.ibm.mq.constants.CMQC.MQRC_Q_MGR_QUIESCING;
import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Inbox;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;
import quaymaster.interop.fixture.Server;

/** What an idle JMS application is told when its queue manager goes away. */
final class ExceptionListenerTest {
    @Test
    void hearsThatTheQueueManagerIsQuiescing() throws Exception {
        try (Server server = Server.start(); Client client = new Client(server, Mode.PLAIN)) {
            Receiver receiver = client.receiver("DEV.QUEUE.1");
            Inbox<Integer> reasons = receiver.listenForReasons();

            server.command("endmqm", Server.NAME);

            assertEquals(MQRC_Q_MGR_QUIESCING, reasons.next());
            receiver.connection().close();
            assertEquals(0, server.awaitExit());
        }
    }

    @Test
    void hearsThatTheQueueManagerHasDied() throws Exception {
        try (Server server = Server.start(); Client client = new Client(server, Mode.PLAIN)) {
            Receiver receiver = client.receiver("DEV.QUEUE.1");
            Inbox<Integer> reasons = receiver.listenForReasons();
            client.startWaiting(receiver::listen).result();

            server.kill();

            assertEquals(MQRC_CONNECTION_BROKEN, reasons.next());
        }
    }
}
