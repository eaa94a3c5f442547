package quaymaster.interop.endurance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import javax.jms.DeliveryMode;
import javax.jms.Destination;
import javax.jms.JMSConsumer;
import javax.jms.JMSContext;
import javax.jms.JMSException;
import javax.jms.Message;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Server;

/** A well-behaved producer and its consumer, on sockets of their own. Each message must come once and in order. */
final class Steady {
    private static final long RECEIVE_MILLIS = 500;

    private final Waits waits;
    private final Task producer;
    private final Task consumer;
    private final AtomicLong sent = new AtomicLong();
    private final AtomicLong received = new AtomicLong();
    private volatile boolean isSending = true;
    private volatile boolean isReceiving = true;

    /** Persistent messages are sent and received in transactions. A topic has a durable subscription. */
    Steady(Server server, boolean isTopic, int mode, int bytes, int perSecond) throws Exception {
        boolean isPersistent = mode == DeliveryMode.PERSISTENT;
        waits = new Waits("%s %s of %d KB".formatted(isPersistent ? "Persistent" : "Non-persistent",
                isTopic ? "publication" : "message", bytes >> 10));
        JMSContext sending = connect(server, isPersistent);
        JMSContext receiving = connect(server, isPersistent);
        Destination destination =
                isTopic ? sending.createTopic(Server.freshTopic()) : sending.createQueue(server.defineQueue());
        JMSConsumer input = destination instanceof javax.jms.Topic topic
                ? receiving.createSharedDurableConsumer(topic, Server.freshName())
                : receiving.createConsumer(destination);
        byte[] body = new byte[bytes];
        new Random().nextBytes(body);
        consumer = Task.start(() -> receive(receiving, input, body));
        producer = Task.start(() -> {
            while (isSending) {
                sending.createProducer().setDeliveryMode(mode).setProperty("number", sent.get())
                        .setProperty("sentAt", System.nanoTime()).send(destination, body);
                commit(sending);
                sent.incrementAndGet();
                Thread.sleep(1000 / perSecond);
            }
            sending.close();
        });
    }

    void check() throws InterruptedException {
        producer.check();
        consumer.check();
    }

    /** Closes the ledger, and returns the times from the start of each send to the end of its receipt. */
    Waits finish() throws Exception {
        isSending = false;
        producer.join();
        Await.untilEquals(sent.get(), received::get);
        isReceiving = false;
        consumer.join();
        assertEquals(sent.get(), received.get());
        return waits;
    }

    private void receive(JMSContext context, JMSConsumer input, byte[] body) throws JMSException {
        Set<String> ids = new HashSet<>();
        for (boolean isLast = false; !isLast; ) {
            isLast = !isReceiving;
            Message message = input.receive(RECEIVE_MILLIS);
            if (message != null) {
                assertEquals(received.get(), message.getLongProperty("number"));
                assertTrue(Arrays.equals(body, message.getBody(byte[].class)), "A body has changed");
                assertTrue(ids.add(message.getJMSMessageID()), "A message id came twice");
                commit(context);
                waits.since(message.getLongProperty("sentAt"));
                received.incrementAndGet();
            }
        }
        context.close();
    }

    /** Heartbeats are frequent, so that a clock that upset them would break the connection. */
    private static JMSContext connect(Server server, boolean isTransacted) throws Exception {
        return new Endpoint(server.endpoint().port(), server.defineChannel("HBINT(10)")).connectionFactory()
                .createContext(isTransacted ? JMSContext.SESSION_TRANSACTED : JMSContext.AUTO_ACKNOWLEDGE);
    }

    private static void commit(JMSContext context) {
        if (context.getTransacted()) {
            context.commit();
        }
    }
}
