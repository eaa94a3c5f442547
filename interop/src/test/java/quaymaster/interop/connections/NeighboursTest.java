package quaymaster.interop.connections;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import javax.jms.JMSContext;
import javax.jms.Message;
import javax.jms.TemporaryQueue;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.Server;

/** One application that uses several queue managers. */
final class NeighboursTest {
    /** Enough for two to start in the same second. */
    private static final int SERVERS = 4;

    /** IBM's client fails with 2195 when the temporary queues of two queue managers have one name. */
    @Test
    void queueManagersStartedTogetherShareNoNamesOrIds() throws Exception {
        List<Background<Server>> servers = new ArrayList<>();
        for (int i = 0; i < SERVERS; i++) {
            servers.add(Background.start(Server::start));
        }

        Set<String> names = new HashSet<>();
        Set<String> ids = new HashSet<>();
        for (Background<Server> starting : servers) {
            try (Server server = starting.result();
                    JMSContext context = server.endpoint().connectionFactory().createContext()) {
                TemporaryQueue queue = context.createTemporaryQueue();
                Message message = context.createMessage();
                context.createProducer().send(queue, message);
                names.add(queue.getQueueName());
                ids.add(message.getJMSMessageID());
            }
        }

        assertEquals(SERVERS, names.size(), names.toString());
        assertEquals(SERVERS, ids.size(), ids.toString());
    }
}
