package quaymaster.interop.queues;

import static com.ibm.mq.constants.CMQC.MQEI_UNLIMITED;
import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQRC_EXPIRY_ERROR;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQException;
import com.ibm.mq.MQMessage;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;

/** Messages with a limited life, which is counted in tenths of a second. */
final class ExpiryTest extends InteropTest {
    private static final long THREE_TENTHS_MILLIS = 300;

    private Handle handle;

    @BeforeEach
    void open() throws MQException {
        handle = client.open(queue);
    }

    @Test
    void expiredMessageIsDiscardedInsteadOfReturned() throws Exception {
        put("brief", 1);
        put("lasting", MQEI_UNLIMITED);
        Thread.sleep(THREE_TENTHS_MILLIS);

        assertEquals(List.of("lasting"), handle.drain());
        assertEquals(0, handle.depth());
    }

    @Test
    void getReturnsTheTimeLeft() throws Exception {
        put("a", 1000);
        Thread.sleep(THREE_TENTHS_MILLIS);

        int left = handle.getMessage(MQGMO_NO_WAIT).expiry;
        assertTrue(left > 500 && left <= 998, "Tenths left: " + left);
    }

    @Test
    void zeroExpiryIsRefused() {
        assertFails(MQRC_EXPIRY_ERROR, () -> put("a", 0));
    }

    private void put(String text, int expiry) throws Exception {
        MQMessage message = message(text);
        message.expiry = expiry;
        handle.queue().put(message);
    }
}
