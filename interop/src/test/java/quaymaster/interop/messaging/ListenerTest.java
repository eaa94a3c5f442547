package quaymaster.interop.messaging;

import static javax.jms.Session.AUTO_ACKNOWLEDGE;
import static javax.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Comparator;
import java.util.List;
import javax.jms.Connection;
import javax.jms.ConnectionConsumer;
import javax.jms.JMSException;
import javax.jms.MessageConsumer;
import javax.jms.ServerSession;
import javax.jms.Session;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Inbox;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;
import quaymaster.interop.fixture.Sender;
import quaymaster.interop.fixture.Texts;

/** JMS message listeners. */
@EachMode
final class ListenerTest extends InteropTest {
    private Sender sender;

    ListenerTest(Mode mode) {
        super(mode);
    }

    @BeforeEach
    void openSender() throws JMSException {
        sender = client.sender(queue);
    }

    @Test
    void hearsEarlierAndLaterMessages() throws Exception {
        sender.persistent("a");
        Inbox<String> heard = client.receiver(queue).listen();
        sender.nonPersistent("b");

        heard.expect(List.of("a", "b"));
    }

    @Test
    void hearsNothingWhileTheConnectionIsStopped() throws Exception {
        Receiver receiver = client.receiver(queue);
        Inbox<String> heard = receiver.listen();

        receiver.connection().stop();
        sender.persistent("a");
        heard.expectNothing();
        assertEquals(1, server.depth(queue));

        receiver.connection().start();
        heard.expect(List.of("a"));
    }

    /** The second listener is on a new consumer, since clients from 9.3 fail to serve one on the old. */
    @Test
    void givesWayToReceivesAndToAnotherListener() throws Exception {
        Receiver first = client.receiver(queue);
        Inbox<String> heard = first.listen();
        sender.persistent("a");
        heard.expect(List.of("a"));

        first.connection().stop();
        first.consumer().setMessageListener(null);
        first.connection().start();
        sender.persistent("b", "c");
        assertEquals("b", first.receive());

        first.consumer().close();
        first.sibling(queue).listen().expect(List.of("c"));
    }

    @Test
    void hearsNothingOnceClosed() throws Exception {
        Receiver receiver = client.receiver(queue);
        Inbox<String> heard = receiver.listen();
        sender.persistent("a");
        heard.expect(List.of("a"));

        receiver.consumer().close();
        sender.persistent("b");

        heard.expectNothing();
        assertEquals(1, server.depth(queue));
    }

    @Test
    void twelveSessionsShareAQueue() throws Exception {
        Connection connection = client.connectJms();
        Inbox<String> heard = new Inbox<>();
        for (int i = 0; i < 12; i++) {
            MessageConsumer consumer = Receiver.open(connection, AUTO_ACKNOWLEDGE, queue).consumer();
            consumer.setMessageListener(Inbox.listener(heard, message -> Thread.sleep(5)));
        }

        List<String> sent = Texts.numbers(100);
        sender.persistent(sent.toArray(String[]::new));

        List<String> inOrder = heard.take(sent.size()).stream().sorted(Comparator.comparing(Integer::valueOf)).toList();
        assertEquals(sent, inOrder);
    }

    @Test
    void messageThatMakesItThrowMovesToTheBackoutQueue() throws Exception {
        String backoutQueue = server.defineQueue();
        alterQueue("BOTHRESH(2) BOQNAME(" + backoutQueue + ")");
        sender.persistent("bad", "good");

        Inbox<String> heard = client.receiver(queue).listen(message -> {
            if (Receiver.text(message).equals("bad")) {
                throw new IllegalArgumentException("This listener refuses the message");
            }
        });

        heard.expect(List.of("bad", "bad", "good"));
        assertEquals("bad", client.receiver(backoutQueue).receive());
    }

    @Test
    void connectionConsumerHandsEachMessageToASession() throws Exception {
        sender.persistent("a", "b", "c");
        Connection connection = client.connectJms();
        Session session = connection.createSession(true, SESSION_TRANSACTED);
        Inbox<String> heard = new Inbox<>();
        session.setMessageListener(Inbox.listener(heard, message -> session.commit()));

        ConnectionConsumer consumer =
                connection.createConnectionConsumer(session.createQueue(queue), null, () -> new Worker(session), 1);
        sender.nonPersistent("d");

        heard.expect(List.of("a", "b", "c", "d"));
        consumer.close();
        assertEquals(0, server.depth(queue));
    }

    /** What an application server lends to a connection consumer. This one works on the caller's thread. */
    private record Worker(Session session) implements ServerSession {
        @Override
        public Session getSession() {
            return session;
        }

        @Override
        public void start() {
            session.run();
        }
    }
}
