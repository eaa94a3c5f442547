package quaymaster.interop.messaging;

import static javax.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import javax.jms.Session;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Inbox;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;
import quaymaster.interop.fixture.Segment;

/**
 * The races in which a pushed message can be lost. The proxy holds the message back until the client's next word
 * has passed, so each race happens every time.
 */
final class CrossingTest extends InteropTest {
    CrossingTest() {
        super(Mode.PUSH);
    }

    /** A server that served the closing request too would send a second message, which the client discards. */
    @Test
    void messageThatCrossesTheEndOfAWaitIsItsOnlyAnswer() throws Exception {
        client.sender(queue).nonPersistent("a", "b", "c");
        Receiver receiver = client.receiver(queue);
        client.proxy().holdMessagesUntil(1, Segment::withdrawsRequest);

        assertEquals("a", receiver.receive(500));

        assertEquals(1, client.proxy().count(Segment::withdrawsRequest), "The race did not happen");
        assertEquals(2, server.depth(queue));
        assertEquals("b", receiver.receive());
        assertEquals("c", receiver.receiveNoWait());
    }

    @ParameterizedTest
    @EnumSource
    void messageThatCrossesTheEndOfAListenerIsDelivered(Ending ending) throws Exception {
        client.sender(queue).persistent("a", "b");
        Receiver receiver = client.receiver(queue);
        client.proxy().holdMessagesUntil(1, Segment::stopsListeners);
        Inbox<String> heard = receiver.listen();
        Await.untilEquals(1L, this::messagesPushed);
        assertEquals(List.of(), heard.drain(), "The race did not happen");

        ending.applyTo(receiver);

        assertEquals(List.of("a"), heard.drain());
        assertEquals(1, server.depth(queue));
    }

    /** A message sent before the session is idle would share the commit or rollback of the one before it. */
    @Test
    void listenersOfOneSessionGetOneSyncpointMessageAtATime() throws Exception {
        String otherQueue = server.defineQueue();
        client.sender(queue).persistent("a", "b");
        client.sender(otherQueue).persistent("x", "y");
        Receiver receiver = client.receiver(queue, SESSION_TRANSACTED);
        Session session = receiver.session();
        Inbox<Long> pushedSoFar = new Inbox<>();
        Inbox.Action rollBackOnce = message -> {
            // The answer to this open comes after whatever the server has sent on the conversation.
            session.createProducer(session.createQueue(queue)).close();
            pushedSoFar.add(messagesPushed());
            if (message.getJMSRedelivered()) {
                session.commit();
            } else {
                session.rollback();
            }
        };
        receiver.connection().stop();
        Inbox<String> first = receiver.listen(rollBackOnce);
        Inbox<String> second = receiver.sibling(otherQueue).listen(rollBackOnce);

        client.proxy().holdMessagesUntil(2, Segment::isGet);
        receiver.connection().start();

        assertEquals(1, pushedSoFar.next(), "Messages pushed while the first was in its listener");
        pushedSoFar.expect(List.of(2L, 3L, 4L, 5L, 6L, 7L, 8L));
        assertEquals(List.of("a", "a", "b", "b"), first.drain());
        assertEquals(List.of("x", "x", "y", "y"), second.drain());
    }

    private long messagesPushed() {
        return client.proxy().count(segment -> segment.is(Segment.ASYNC_MESSAGE));
    }
}
