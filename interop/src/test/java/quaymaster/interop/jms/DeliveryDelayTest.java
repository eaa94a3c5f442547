package quaymaster.interop.jms;

import static javax.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import javax.jms.Destination;
import javax.jms.JMSConsumer;
import javax.jms.JMSContext;
import javax.jms.JMSProducer;
import javax.jms.Message;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Inbox;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Receiver;
import quaymaster.interop.fixture.Server;

/** Messages that the server holds back until they are due. */
final class DeliveryDelayTest extends InteropTest {
    private static final long DELAY_MILLIS = 600;
    private static final long HOUR_MILLIS = 3_600_000;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void messageArrivesWhenDueAndIsOvertakenMeanwhile(boolean published) throws Exception {
        JMSContext context = client.context();
        Destination destination = published ? context.createTopic(Server.freshTopic()) : context.createQueue(queue);
        JMSConsumer consumer = context.createConsumer(destination);
        context.createProducer().setDeliveryDelay(HOUR_MILLIS).send(destination, "much later");
        context.createProducer().send(destination, "now");
        long before = System.currentTimeMillis();
        context.createProducer().setDeliveryDelay(DELAY_MILLIS).send(destination, "later");

        assertEquals("now", consumer.receiveBodyNoWait(String.class));
        Message delayed = consumer.receive(Await.PATIENCE.toMillis());
        assertEquals("later", Receiver.text(delayed));
        assertTrue(System.currentTimeMillis() >= before + DELAY_MILLIS);
        assertTrue(delayed.getJMSDeliveryTime() >= before + DELAY_MILLIS);
        assertNull(consumer.receiveNoWait());
    }

    @Test
    void delayedMessageBelongsToItsTransaction() throws Exception {
        JMSContext context = client.context(SESSION_TRANSACTED);
        JMSProducer producer = context.createProducer().setDeliveryDelay(1);
        Inbox<String> heard = client.receiver(queue).listen();
        producer.send(context.createQueue(queue), "undone");
        heard.expectNothing();
        context.rollback();
        producer.send(context.createQueue(queue), "done");
        context.commit();

        heard.expect(List.of("done"));
    }

    @Test
    void delayOutlivesAKill() throws Exception {
        long delay = 2000;
        try (Server own = Server.start()) {
            long before;
            try (Client sender = new Client(own, mode)) {
                JMSContext context = sender.context();
                Destination destination = context.createQueue("DEV.QUEUE.1");
                context.createProducer().setDeliveryDelay(HOUR_MILLIS).send(destination, "much later");
                before = System.currentTimeMillis();
                context.createProducer().setDeliveryDelay(delay).send(destination, "later");
            }

            own.killAndResume();

            try (Client successor = new Client(own, mode)) {
                Receiver receiver = successor.receiver("DEV.QUEUE.1");
                assertEquals("later", receiver.receive());
                assertTrue(System.currentTimeMillis() >= before + delay);
                assertNull(receiver.receiveNoWait());
            }
            assertTrue(own.mqsc("DISPLAY QLOCAL(SYSTEM.DDELAY.LOCAL.QUEUE) CURDEPTH").contains("CURDEPTH(1)"));
        }
    }
}
