package quaymaster.interop.messaging;

import static javax.jms.Session.AUTO_ACKNOWLEDGE;
import static javax.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import javax.jms.DeliveryMode;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.Session;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;
import quaymaster.interop.fixture.Sender;
import quaymaster.interop.fixture.Texts;

/** A producer runs beside the consumer, with pauses, so that messages often cross requests, stops and timeouts. */
@EachMode
final class SoakTest extends InteropTest {
    private static final List<String> SENT = Texts.numbers(Integer.getInteger("soak.messages", 300));

    private final Random random = new Random(1);
    private final List<String> uncommitted = new ArrayList<>();
    private final List<String> kept = Collections.synchronizedList(new ArrayList<>());
    private Receiver receiver;

    /** How the consumer takes its messages. */
    enum Style {
        ACKNOWLEDGED,
        TRANSACTED,
        READ_AHEAD,
    }

    SoakTest(Mode mode) {
        super(mode);
    }

    @ParameterizedTest
    @EnumSource
    void shortWaitsLoseNothing(Style style) throws Exception {
        openReceiver(style);
        soak(() -> {
            Message message = receiver.consumer().receive(1);
            if (message != null) {
                accept(message);
            }
        });
    }

    @ParameterizedTest
    @EnumSource
    void stoppingAndStartingAListenerLosesNothing(Style style) throws Exception {
        openReceiver(style);
        receiver.listen(this::accept);
        soak(() -> {
            Thread.sleep(15);
            receiver.connection().stop();
            receiver.connection().start();
        });
    }

    private void openReceiver(Style style) throws Exception {
        if (style == Style.READ_AHEAD) {
            alterQueue("DEFREADA(YES)");
        }
        receiver = client.receiver(queue, style == Style.TRANSACTED ? SESSION_TRANSACTED : AUTO_ACKNOWLEDGE);
    }

    /** Repeats the consumer's step until every message is kept, or the producer has long finished. */
    private void soak(Step step) throws Exception {
        Sender sender = client.sender(queue);
        Background<Instant> producer = Background.start(() -> produce(sender));
        while (kept.size() < SENT.size()) {
            if (producer.isDone() && Instant.now().isAfter(producer.result().plus(Await.PATIENCE))) {
                break;
            }
            step.run();
        }
        receiver.connection().close();

        assertEquals(SENT, kept);
        assertEquals(0, server.depth(queue));
    }

    /** Returns the time at which it finished. */
    private static Instant produce(Sender sender) throws Exception {
        Random choices = new Random(2);
        for (String text : SENT) {
            sender.send(choices.nextBoolean() ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT, text);
            if (choices.nextInt(3) == 0) {
                Thread.sleep(choices.nextInt(5));
            }
        }
        return Instant.now();
    }

    private void accept(Message message) throws JMSException {
        String text = Receiver.text(message);
        Session session = receiver.session();
        if (!session.getTransacted()) {
            kept.add(text);
            return;
        }
        uncommitted.add(text);
        if (random.nextInt(10) == 0) {
            session.rollback();
            uncommitted.clear();
        } else if (random.nextBoolean() || text.equals(SENT.get(SENT.size() - 1))) {
            session.commit();
            kept.addAll(uncommitted);
            uncommitted.clear();
        }
    }

    private interface Step {
        void run() throws Exception;
    }
}
