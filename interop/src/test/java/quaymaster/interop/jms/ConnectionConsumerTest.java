package quaymaster.interop.jms;

import static javax.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.ibm.mq.jms.MQConnectionFactory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.jms.Connection;
import javax.jms.ConnectionConsumer;
import javax.jms.Destination;
import javax.jms.InvalidDestinationException;
import javax.jms.JMSContext;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.ServerSession;
import javax.jms.ServerSessionPool;
import javax.jms.Session;
import javax.jms.Topic;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.EachSharingMode;
import quaymaster.interop.fixture.Inbox;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Sender;
import quaymaster.interop.fixture.Server;
import quaymaster.interop.fixture.Texts;

/** How an application server takes messages: it browses with marks, and its sessions get by token. */
@EachSharingMode
final class ConnectionConsumerTest extends InteropTest {
    private final Inbox<String> heard = new Inbox<>();

    ConnectionConsumerTest(Mode mode) {
        super(mode);
    }

    @Test
    void twoConsumersWithSessionPoolsDeliverEachMessageOnce() throws Exception {
        for (int servers = 0; servers < 2; servers++) {
            Connection connection = client.connectJms();
            connection.createConnectionConsumer(queueOf(connection), null, pool(connection, 2, message -> true), 2);
        }

        client.sender(queue).persistent(Texts.numbers(30).toArray(String[]::new));

        List<String> all = new ArrayList<>(heard.take(30));
        all.sort(Comparator.comparing(Integer::valueOf));
        assertEquals(Texts.numbers(30), all);
    }

    @Test
    void selectedMessageIsOfferedAgainAfterARollback() throws Exception {
        Connection connection = client.connectJms();
        ServerSessionPool pool = pool(connection, 1, Message::getJMSRedelivered);
        connection.createConnectionConsumer(queueOf(connection), "wanted", pool, 1);

        JMSContext context = client.context();
        context.createProducer().send(context.createQueue(queue), "other");
        context.createProducer().setProperty("wanted", true).send(context.createQueue(queue), "a");

        heard.expect(List.of("a", "a"));
        assertEquals(List.of("other"), client.open(queue).drain());
    }

    @Test
    void durableSubscriptionIsServedAndCanThenBeRemoved() throws Exception {
        MQConnectionFactory factory = client.endpoint().connectionFactory();
        factory.setClientID(queue);
        Connection connection = client.connectJms(factory);
        Session session = connection.createSession();
        Topic topic = session.createTopic(Server.freshTopic());
        ServerSessionPool pool = pool(connection, 2, message -> true);
        ConnectionConsumer consumer = connection.createDurableConnectionConsumer(topic, "news", null, pool, 1);

        new Sender(session, session.createProducer(topic)).persistent("a", "b");

        assertEquals(List.of("a", "b"), heard.take(2).stream().sorted().toList());
        consumer.close();
        session.unsubscribe("news");
        assertThrows(InvalidDestinationException.class, () -> session.unsubscribe("news"));
    }

    private Destination queueOf(Connection connection) throws JMSException {
        return connection.createSession().createQueue(queue);
    }

    private ServerSessionPool pool(Connection connection, int size, Verdict verdict) throws JMSException {
        BlockingQueue<ServerSession> idle = new LinkedBlockingQueue<>();
        for (int index = 0; index < size; index++) {
            Session session = connection.createSession(SESSION_TRANSACTED);
            session.setMessageListener(Inbox.listener(heard, message -> {
                if (verdict.commits(message)) {
                    session.commit();
                } else {
                    session.rollback();
                }
            }));
            idle.add(new Worker(session, idle));
        }
        return () -> {
            try {
                return idle.take();
            } catch (InterruptedException e) {
                throw new JMSException("Interrupted while waiting for a session");
            }
        };
    }

    private interface Verdict {
        boolean commits(Message message) throws JMSException;
    }

    /** Runs its session on a thread of its own, and then returns to the pool. */
    private record Worker(Session session, BlockingQueue<ServerSession> idle) implements ServerSession {
        @Override
        public Session getSession() {
            return session;
        }

        @Override
        public void start() {
            Background.start(() -> {
                session.run();
                return idle.add(this);
            });
        }
    }
}
