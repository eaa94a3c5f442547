package quaymaster.interop.queues;

import static com.ibm.mq.constants.CMQC.MQGMO_NO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQGMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQPMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQRC_PRIORITY_ERROR;
import static com.ibm.mq.constants.CMQC.MQRC_PRIORITY_EXCEEDS_MAXIMUM;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Reasons.assertFails;
import static quaymaster.interop.fixture.Reasons.assertWarns;

import com.ibm.mq.MQException;
import com.ibm.mq.MQMessage;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;

/** The order in which messages leave a queue. */
final class DeliveryOrderTest extends InteropTest {
    private Handle handle;

    @BeforeEach
    void open() throws MQException {
        handle = client.open(queue);
    }

    @Test
    void higherPriorityGoesFirstAndThenArrival() throws Exception {
        put("low", 1);
        put("high", 8);
        put("low again", 1);
        put("high again", 8);

        assertEquals(List.of("high", "high again", "low", "low again"), handle.drain());
    }

    @Test
    void fifoQueueIgnoresPriorityButKeepsIt() throws Exception {
        alterQueue("MSGDLVSQ(FIFO)");
        put("low", 1);
        put("high", 8);

        assertEquals(1, handle.getMessage(MQGMO_NO_WAIT).priority);
        assertEquals(8, handle.getMessage(MQGMO_NO_WAIT).priority);
    }

    @Test
    void priorityAboveNineCountsAsNine() throws Exception {
        put("nine", 9);
        assertWarns(MQRC_PRIORITY_EXCEEDS_MAXIMUM, () -> put("twelve", 12));

        assertEquals("nine", handle.get());
        assertEquals(12, handle.getMessage(MQGMO_NO_WAIT).priority);
    }

    @Test
    void negativePriorityIsRefused() {
        assertFails(MQRC_PRIORITY_ERROR, () -> put("a", -2));
    }

    @Test
    void placeIsFixedByThePutAndNotTheCommit() throws Exception {
        Handle early = client.open(queue);
        early.put(MQPMO_SYNCPOINT, "early");
        handle.put("late");
        early.manager().commit();

        assertEquals(List.of("early", "late"), handle.drain());
    }

    @Test
    void backedOutMessageReturnsToItsPlace() throws Exception {
        handle.put("a", "b", "c");
        handle.get(MQGMO_SYNCPOINT);
        handle.get(MQGMO_NO_SYNCPOINT);

        handle.manager().backout();

        assertEquals(List.of("a", "c"), handle.drain());
    }

    private void put(String text, int priority) throws Exception {
        MQMessage message = message(text);
        message.priority = priority;
        handle.queue().put(message);
    }
}
