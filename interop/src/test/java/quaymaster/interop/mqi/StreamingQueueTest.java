package quaymaster.interop.mqi;

import static com.ibm.mq.constants.CMQC.MQEI_UNLIMITED;
import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQRC_Q_FULL;
import static javax.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQMessage;
import java.util.List;
import javax.jms.JMSContext;
import javax.jms.JMSProducer;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;

/** STREAMQ: a second queue that gets a copy of each message. */
final class StreamingQueueTest extends InteropTest {
    @Test
    void copyIsMadeInTheSameUnitAndDoesNotExpire() throws Exception {
        Handle copies = client.open(server.defineQueue());
        alterQueue("STREAMQ(%s)".formatted(copies.name()));
        JMSContext context = client.context(SESSION_TRANSACTED);
        JMSProducer producer = context.createProducer().setTimeToLive(600_000).setProperty("size", 3);
        producer.send(context.createQueue(queue), "undone");
        context.rollback();
        producer.send(context.createQueue(queue), "a");
        assertEquals(List.of(), copies.drain());
        context.commit();

        MQMessage original = client.open(queue).getMessage(MQGMO_NO_WAIT);
        MQMessage copy = copies.getMessage(MQGMO_NO_WAIT);

        assertEquals("a", Handle.text(copy));
        assertEquals(3, copy.getIntProperty("size"));
        assertArrayEquals(original.messageId, copy.messageId);
        assertEquals(MQEI_UNLIMITED, copy.expiry);
    }

    @Test
    void failedCopyFailsThePutOnlyIfItMustBeMade() throws Exception {
        alterQueue("STREAMQ(%s)".formatted(server.defineQueue("MAXDEPTH(0)")));
        Handle handle = client.open(queue);
        handle.put("best effort");
        alterQueue("STRMQOS(MUSTDUP)");

        assertFails(MQRC_Q_FULL, () -> handle.put("refused"));
        assertEquals(List.of("best effort"), handle.drain());
    }
}
