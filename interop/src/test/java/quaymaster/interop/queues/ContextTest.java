package quaymaster.interop.queues;

import static com.ibm.mq.constants.CMQC.MQAT_JAVA;
import static com.ibm.mq.constants.CMQC.MQAT_NO_CONTEXT;
import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQMT_REQUEST;
import static com.ibm.mq.constants.CMQC.MQPMO_NO_CONTEXT;
import static com.ibm.mq.constants.CMQC.MQPMO_SET_ALL_CONTEXT;
import static com.ibm.mq.constants.CMQC.MQPMO_SET_IDENTITY_CONTEXT;
import static com.ibm.mq.constants.CMQC.MQRC_MISSING_REPLY_TO_Q;
import static com.ibm.mq.constants.CMQC.MQRC_NOT_OPEN_FOR_SET_ALL;
import static com.ibm.mq.constants.CMQC.MQRC_NOT_OPEN_FOR_SET_IDENT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQMessage;
import com.ibm.mq.jms.MQConnectionFactory;
import java.time.Instant;
import java.util.Set;
import javax.jms.JMSContext;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Server;

/** The fields of a message that say who put it, and when. */
final class ContextTest extends InteropTest {
    @Test
    void queueManagerOverwritesWhatTheCallerClaims() throws Exception {
        Handle handle = client.open(queue);
        MQMessage sent = message("a");
        sent.userId = "forged";
        sent.applicationIdData = "forged";
        sent.putApplicationName = "forged";
        Instant before = Instant.now();
        handle.queue().put(sent);
        Instant after = Instant.now();

        MQMessage got = handle.getMessage(MQGMO_NO_WAIT);

        assertEquals("app", got.userId.trim());
        assertEquals("", got.applicationIdData.trim());
        assertEquals(MQAT_JAVA, got.putApplicationType);
        assertFalse(Set.of("", "forged").contains(got.putApplicationName.trim()), got.putApplicationName);
        // The time is cut to hundredths of a second.
        Instant put = got.putDateTime.toInstant();
        assertTrue(put.isAfter(before.minusMillis(11)) && !put.isAfter(after), "Put at " + put);
    }

    @Test
    void messageNamesTheJmsApplication() throws Exception {
        MQConnectionFactory factory = client.endpoint().connectionFactory();
        factory.setAppName("billing");
        try (JMSContext context = factory.createContext()) {
            context.createProducer().send(context.createQueue(queue), "a");
        }

        assertEquals("billing", client.open(queue).getMessage(MQGMO_NO_WAIT).putApplicationName.trim());
    }

    @Test
    void noContextLeavesTheFieldsBlank() throws Exception {
        Handle handle = client.open(queue);
        handle.put(MQPMO_NO_CONTEXT, "a");

        MQMessage got = handle.getMessage(MQGMO_NO_WAIT);

        assertEquals("", got.userId.trim() + got.putApplicationName.trim());
        assertEquals(MQAT_NO_CONTEXT, got.putApplicationType);
    }

    @Test
    void settingContextNeedsTheOpenOption() throws Exception {
        Handle handle = client.open(queue);

        assertFails(MQRC_NOT_OPEN_FOR_SET_IDENT, () -> handle.put(MQPMO_SET_IDENTITY_CONTEXT, "a"));
        assertFails(MQRC_NOT_OPEN_FOR_SET_ALL, () -> handle.put(MQPMO_SET_ALL_CONTEXT, "a"));
    }

    @Test
    void requestNeedsAReplyQueueAndIsGivenThisQueueManager() throws Exception {
        Handle handle = client.open(queue);
        MQMessage request = message("a");
        request.messageType = MQMT_REQUEST;
        assertFails(MQRC_MISSING_REPLY_TO_Q, () -> handle.queue().put(request));

        request.replyToQueueName = "DEV.QUEUE.2";
        handle.queue().put(request);

        assertEquals(Server.NAME, handle.getMessage(MQGMO_NO_WAIT).replyToQueueManagerName.trim());
    }
}
