package quaymaster.interop.messaging;

import static com.ibm.mq.constants.CMQC.MQGMO_NO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQGMO_WAIT;
import static com.ibm.mq.constants.CMQC.MQOO_INPUT_SHARED;
import static com.ibm.mq.constants.CMQC.MQOO_READ_AHEAD;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.concurrent.CountDownLatch;
import javax.jms.DeliveryMode;
import javax.jms.JMSException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.EachSharingMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Inbox;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;
import quaymaster.interop.fixture.Sender;
import quaymaster.interop.fixture.Texts;

/** Queues with DEFREADA(YES), whose non-persistent messages go to the client before it asks for them. */
@EachSharingMode
final class ReadAheadTest extends InteropTest {
    private static final String FILLER = "x".repeat(3000);

    ReadAheadTest(Mode mode) {
        super(mode);
    }

    @BeforeEach
    void allowReadAhead() throws Exception {
        alterQueue("DEFREADA(YES)");
    }

    @Test
    void sendsAheadOnlyWhatTheClientHasRoomFor() throws Exception {
        sendNonPersistent(100);

        assertEquals(0 + FILLER, client.receiver(queue).receive());

        // The client has room for 100 KiB, which is about thirty of these.
        Await.until("messages are sent ahead", () -> server.depth(queue) < 90);
        Await.quiet();
        assertTrue(server.depth(queue) > 50, "Too much was sent ahead");
    }

    @Test
    void keepsTheOrderOfPersistentAndNonPersistentMessages() throws Exception {
        Sender sender = client.sender(queue);
        for (int i = 0; i < 200; i++) {
            sender.send(i > 60 && i % 7 == 0 ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT, i + FILLER);
        }

        Receiver receiver = client.receiver(queue);
        for (int i = 0; i < 200; i++) {
            assertEquals(i + FILLER, receiver.receive());
        }
        assertNull(receiver.receiveNoWait());
    }

    @Test
    void neverSendsAPersistentMessageAheadEvenOutsideSyncpoint() throws Exception {
        Sender sender = client.sender(queue);
        for (String number : Texts.numbers(10)) {
            sender.send(DeliveryMode.PERSISTENT, number);
        }

        Handle handle = client.open(queue, MQOO_INPUT_SHARED | MQOO_READ_AHEAD);
        for (int i = 0; i < 4; i++) {
            assertEquals("" + i, handle.get(MQGMO_NO_SYNCPOINT | (i < 2 ? MQGMO_WAIT : 0)));
        }
        Await.quiet();
        handle.manager().disconnect();

        assertEquals(6, server.depth(queue));
    }

    @Test
    void closingAListenerDeliversWhatWasSentAhead() throws Exception {
        sendNonPersistent(100);
        Receiver receiver = client.receiver(queue);
        CountDownLatch closing = new CountDownLatch(1);
        Inbox<String> heard = receiver.listen(message -> {
            closing.await();
            Thread.sleep(10);
        });
        Await.until("messages are sent ahead", () -> server.depth(queue) < 90);

        closing.countDown();
        receiver.consumer().close();

        int delivered = heard.drain().size();
        assertTrue(delivered > 10 && delivered < 100, "Delivered " + delivered);
        assertEquals(100 - delivered, server.depth(queue));
    }

    private void sendNonPersistent(int count) throws JMSException {
        client.sender(queue).nonPersistent(Texts.numbers(count).stream().map(n -> n + FILLER).toArray(String[]::new));
    }
}
