package quaymaster.interop.connections;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.ibm.mq.jms.MQConnectionFactory;
import com.ibm.msg.client.wmq.WMQConstants;
import java.nio.file.Path;
import javax.jms.Connection;
import javax.jms.JMSException;
import javax.jms.MessageProducer;
import javax.jms.Session;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import quaymaster.interop.fixture.Sender;
import quaymaster.interop.fixture.Server;

/** Whether a client that can reconnect does so after {@code endmqm}. Its old port is opened by {@code runmqlsr}. */
final class ReconnectionTest {
    private static final String QUEUE = "DEV.QUEUE.1";

    @TempDir
    private Path folder;

    @Test
    void clientReconnectsIfInvited() throws Exception {
        assertEquals(1, sendAfterRestart("-w", "-r", Server.NAME));
    }

    @Test
    void clientFailsOtherwise() {
        assertThrows(JMSException.class, () -> sendAfterRestart("-w", Server.NAME));
    }

    /** Returns the depth of the queue. */
    private int sendAfterRestart(String... ending) throws Exception {
        try (Server server = Server.start()) {
            MQConnectionFactory factory = server.endpoint().connectionFactory();
            factory.setClientReconnectOptions(WMQConstants.WMQ_CLIENT_RECONNECT);
            String port = String.valueOf(server.endpoint().port());
            try (Connection connection = factory.createConnection()) {
                Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
                MessageProducer producer = session.createProducer(session.createQueue(QUEUE));
                server.command("endmqm", ending);
                assertEquals(0, server.awaitExit());
                server.resume();
                Process listener = server.startCommand(
                        folder.resolve("listener.txt"), "runmqlsr", "-t", "tcp", "-i", "127.0.0.1", "-p", port);
                try {
                    new Sender(session, producer).awaitReconnection();
                    producer.send(session.createTextMessage("after"));
                } finally {
                    listener.destroy();
                }
            }
            return server.depth(QUEUE);
        }
    }
}
