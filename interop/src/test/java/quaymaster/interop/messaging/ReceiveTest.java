package quaymaster.interop.messaging;

import static javax.jms.Session.CLIENT_ACKNOWLEDGE;
import static javax.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import javax.jms.Message;
import javax.jms.QueueBrowser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;
import quaymaster.interop.fixture.Sender;

/** Synchronous receives in JMS. */
@EachMode
final class ReceiveTest extends InteropTest {
    ReceiveTest(Mode mode) {
        super(mode);
    }

    @Test
    void receivesWhatIsThereAndThenNothing() throws Exception {
        client.sender(queue).persistent("a", "b");
        Receiver receiver = client.receiver(queue);

        assertEquals("a", receiver.receive());
        assertEquals("b", receiver.receiveNoWait());
        assertNull(receiver.receiveNoWait());
    }

    @Test
    void waitsForAMessageThatComesLater() throws Exception {
        Receiver receiver = client.receiver(queue);
        Background<String> waiting = client.startWaiting(() -> receiver.receive(0));

        client.sender(queue).nonPersistent("a");

        assertEquals("a", waiting.result());
    }

    @Test
    void waitsOutItsIntervalAndThenTakesNothing() throws Exception {
        Receiver receiver = client.receiver(queue);
        long start = System.nanoTime();

        assertNull(receiver.receive(300));
        assertTrue(Duration.ofNanos(System.nanoTime() - start).toMillis() >= 280, "The receive returned early");

        client.sender(queue).nonPersistent("a");
        Await.quiet();
        assertEquals(1, server.depth(queue));
    }

    @ParameterizedTest
    @EnumSource(names = {"CLOSE_CONSUMER", "CLOSE_CONNECTION"})
    void anotherThreadEndsAnUnlimitedWait(Ending ending) throws Exception {
        Receiver receiver = client.receiver(queue);
        Background<String> waiting = client.startWaiting(() -> receiver.receive(0));

        ending.applyTo(receiver);

        assertNull(waiting.result());
    }

    @Test
    void stoppingEndsAnUnlimitedWaitAndStartingResumes() throws Exception {
        Receiver receiver = client.receiver(queue);
        Background<String> waiting = client.startWaiting(() -> receiver.receive(0));

        receiver.connection().stop();
        assertNull(waiting.result());

        client.sender(queue).persistent("a");
        receiver.connection().start();
        assertEquals("a", receiver.receive());
    }

    @Test
    void rollbackRedeliversAndCloseRollsBack() throws Exception {
        client.sender(queue).persistent("a", "b", "c");
        Receiver receiver = client.receiver(queue, SESSION_TRANSACTED);
        assertEquals("a", receiver.receive());
        assertEquals("b", receiver.receive());

        receiver.session().rollback();
        Message again = receiver.receiveMessage();
        assertEquals("a", Receiver.text(again));
        assertEquals(2, Receiver.deliveryCount(again));

        receiver.session().commit();
        assertEquals("b", receiver.receive());
        receiver.connection().close();
        assertEquals(2, server.depth(queue));
    }

    @Test
    void recoverRedeliversWhatWasNotAcknowledged() throws Exception {
        client.sender(queue).nonPersistent("a", "b");
        Receiver receiver = client.receiver(queue, CLIENT_ACKNOWLEDGE);
        receiver.receiveMessage().acknowledge();
        assertEquals("b", receiver.receive());

        receiver.session().recover();

        assertEquals("b", receiver.receive());
    }

    @Test
    void poisonMessageMovesToTheBackoutQueue() throws Exception {
        String backoutQueue = server.defineQueue();
        alterQueue("BOTHRESH(2) BOQNAME(" + backoutQueue + ")");
        client.sender(queue).persistent("bad", "good");
        Receiver receiver = client.receiver(queue, SESSION_TRANSACTED);

        for (int attempt = 0; attempt < 2; attempt++) {
            assertEquals("bad", receiver.receive());
            receiver.session().rollback();
        }
        assertEquals("good", receiver.receive());
        receiver.session().commit();

        assertEquals("bad", client.receiver(backoutQueue).receive());
    }

    @Test
    void browserSeesMessagesThatOutgrowItsBuffer() throws Exception {
        String[] sent = {"a", "b".repeat(5000), "c".repeat(50_000), "d"};
        Sender sender = client.sender(queue);
        sender.persistent(sent);

        QueueBrowser browser = sender.session().createBrowser(sender.session().createQueue(queue));
        List<String> browsed = new ArrayList<>();
        for (Enumeration<?> messages = browser.getEnumeration(); messages.hasMoreElements();) {
            browsed.add(Receiver.text((Message) messages.nextElement()));
        }

        assertArrayEquals(sent, browsed.toArray());
        assertEquals(4, server.depth(queue));
    }
}
