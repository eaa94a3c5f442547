package quaymaster.interop.mqi;

import static com.ibm.mq.constants.CMQC.MQFMT_RF_HEADER_2;
import static com.ibm.mq.constants.CMQC.MQFMT_STRING;
import static com.ibm.mq.constants.CMQC.MQGMO_BROWSE_FIRST;
import static com.ibm.mq.constants.CMQC.MQGMO_NO_PROPERTIES;
import static com.ibm.mq.constants.CMQC.MQGMO_PROPERTIES_COMPATIBILITY;
import static com.ibm.mq.constants.CMQC.MQGMO_PROPERTIES_FORCE_MQRFH2;
import static com.ibm.mq.constants.CMQC.MQGMO_PROPERTIES_IN_HANDLE;
import static com.ibm.mq.constants.CMQC.MQRC_HEADER_ERROR;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static quaymaster.interop.fixture.Handle.getOptions;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQException;
import com.ibm.mq.MQMessage;
import java.io.IOException;
import javax.jms.JMSContext;
import javax.jms.JMSException;
import javax.jms.Message;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import quaymaster.interop.fixture.EachSharingMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;

/** Message properties, and how the get's options and PROPCTL decide what a getter sees of them. */
@EachSharingMode
final class PropertiesTest extends InteropTest {
    PropertiesTest(Mode mode) {
        super(mode);
    }

    @Test
    void propertiesLookAlikeHoweverTheyWerePut() throws Exception {
        Handle handle = client.open(queue);
        sendWithJms();
        putWithProperty(handle, "size");

        for (int copy = 0; copy < 2; copy++) {
            MQMessage got = handle.getMessage(MQGMO_PROPERTIES_IN_HANDLE);
            assertEquals(MQFMT_STRING, got.format);
            assertEquals("a", Handle.text(got));
            assertEquals(3, got.getIntProperty("size"));
        }
    }

    @Test
    void jmsSelectsAndReadsPropertiesOfTheBaseClasses() throws Exception {
        Handle handle = client.open(queue);
        handle.put("plain");
        putWithProperty(handle, "size");
        JMSContext context = client.context();

        Message got = context.createConsumer(context.createQueue(queue), "size = 3").receiveNoWait();

        assertEquals("a", Receiver.text(got));
        assertEquals(3, got.getObjectProperty("size"));
    }

    @Test
    void getterCanAskForTheHeaderOrForNoProperties() throws Exception {
        sendWithJms();
        Handle handle = client.open(queue);

        assertEquals(MQFMT_RF_HEADER_2, handle.getMessage(MQGMO_BROWSE_FIRST | MQGMO_PROPERTIES_FORCE_MQRFH2).format);
        MQMessage bare = new MQMessage();
        handle.queue().get(bare, getOptions(MQGMO_NO_PROPERTIES), 1);
        assertEquals(MQFMT_STRING, bare.format);
        assertEquals("a", Handle.text(bare));
        assertFalse(bare.getPropertyNames("%").hasMoreElements());
    }

    @Test
    void compatibilityKeepsTheHeaderOnlyForFoldersThatJmsKnows() throws Exception {
        Handle handle = client.open(queue);
        sendWithJms();
        putWithProperty(handle, "private.size");

        assertEquals(MQFMT_RF_HEADER_2, handle.getMessage(MQGMO_PROPERTIES_COMPATIBILITY).format);
        assertEquals(MQFMT_STRING, handle.getMessage(MQGMO_PROPERTIES_COMPATIBILITY).format);
    }

    /** The base classes always fetch the header, and take it off themselves unless the open said FORCE. */
    @ParameterizedTest
    @CsvSource({"FORCE, MQHRF2", "ALL, MQSTR", "NONE, MQSTR"})
    void queueDecidesByDefaultButJmsAlwaysGetsProperties(String control, String format) throws Exception {
        alterQueue("PROPCTL(%s)".formatted(control));
        sendWithJms();

        assertEquals(format, client.open(queue).getMessage(MQGMO_BROWSE_FIRST).format.trim());
        assertEquals(3, client.receiver(queue).receiveMessage().getIntProperty("size"));
    }

    @Test
    void malformedHeaderIsRefused() throws Exception {
        MQMessage message = message("not a header");
        message.format = MQFMT_RF_HEADER_2;

        assertFails(MQRC_HEADER_ERROR, () -> client.open(queue).queue().put(message));
    }

    private void sendWithJms() throws JMSException {
        JMSContext context = client.context();
        context.createProducer().setProperty("size", 3).send(context.createQueue(queue), "a");
    }

    private static void putWithProperty(Handle handle, String name) throws IOException, MQException {
        MQMessage message = message("a");
        message.setIntProperty(name, 3);
        handle.queue().put(message);
    }
}
