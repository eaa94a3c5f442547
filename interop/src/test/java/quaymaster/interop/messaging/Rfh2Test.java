package quaymaster.interop.messaging;

import static com.ibm.mq.constants.CMQC.MQENC_NATIVE;
import static com.ibm.mq.constants.CMQC.MQFMT_RF_HEADER_2;
import static com.ibm.mq.constants.CMQC.MQFMT_STRING;
import static com.ibm.mq.constants.CMQC.MQGMO_PROPERTIES_FORCE_MQRFH2;
import static com.ibm.mq.constants.CMQC.MQRFH_NONE;
import static com.ibm.mq.constants.CMQC.MQRFH_STRUC_ID;
import static com.ibm.mq.constants.CMQC.MQRFH_VERSION_2;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.ibm.mq.MQMessage;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import javax.jms.MapMessage;
import javax.jms.Message;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;
import quaymaster.interop.fixture.Sender;

/** The MQRFH2 header, in which JMS keeps a message's type and properties. */
@EachMode
final class Rfh2Test extends InteropTest {
    private static final int UTF_8 = 1208;

    Rfh2Test(Mode mode) {
        super(mode);
    }

    @Test
    void jmsHeadersAndPropertiesArrive() throws Exception {
        Sender sender = client.sender(queue);
        MapMessage sent = sender.session().createMapMessage();
        sent.setString("greeting", "Grüße");
        sent.setJMSType("order");
        sent.setJMSCorrelationID("longer than the twenty-four bytes of the descriptor");
        sent.setJMSReplyTo(sender.session().createQueue("DEV.QUEUE.2"));
        Map<String, Object> properties = Map.of("text", "<a & b>", "count", 7, "big", 1L << 40, "urgent", true);
        for (Map.Entry<String, Object> property : properties.entrySet()) {
            sent.setObjectProperty(property.getKey(), property.getValue());
        }
        sender.producer().send(sent);

        MapMessage received = assertInstanceOf(MapMessage.class, client.receiver(queue).receiveMessage());

        assertEquals("Grüße", received.getString("greeting"));
        assertEquals(sent.getJMSMessageID(), received.getJMSMessageID());
        assertEquals(sent.getJMSType(), received.getJMSType());
        assertEquals(sent.getJMSCorrelationID(), received.getJMSCorrelationID());
        assertTrue(received.getJMSReplyTo().toString().endsWith("/DEV.QUEUE.2"));
        for (String name : properties.keySet()) {
            assertEquals(properties.get(name), received.getObjectProperty(name));
        }
    }

    @Test
    void headerWrittenByHandReachesJmsAndTheBaseClassesUnchanged() throws Exception {
        byte[] data = withHeader("hello", "<mcd><Msd>jms_text</Msd></mcd>", "<usr><size dt='i4'>42</size></usr>");
        Handle handle = client.open(queue);
        for (int copy = 0; copy < 2; copy++) {
            MQMessage message = new MQMessage();
            message.format = MQFMT_RF_HEADER_2;
            message.write(data);
            handle.queue().put(message);
        }

        Message received = client.receiver(queue).receiveMessage();
        assertEquals("hello", Receiver.text(received));
        assertEquals(42, received.getObjectProperty("size"));

        MQMessage got = handle.getMessage(MQGMO_PROPERTIES_FORCE_MQRFH2);
        assertEquals(MQFMT_RF_HEADER_2, got.format);
        assertArrayEquals(data, Handle.data(got));
    }

    private static byte[] withHeader(String body, String... folders) {
        ByteBuffer buffer = ByteBuffer.allocate(1024);
        buffer.put(MQRFH_STRUC_ID.getBytes(US_ASCII)).putInt(MQRFH_VERSION_2);
        int lengthField = buffer.position();
        buffer.putInt(0).putInt(MQENC_NATIVE).putInt(UTF_8).put(MQFMT_STRING.getBytes(US_ASCII));
        buffer.putInt(MQRFH_NONE).putInt(UTF_8);
        for (String folder : folders) {
            String padded = folder + " ".repeat(-folder.length() & 3);
            buffer.putInt(padded.length()).put(padded.getBytes(US_ASCII));
        }
        buffer.putInt(lengthField, buffer.position()).put(body.getBytes(US_ASCII));
        return Arrays.copyOf(buffer.array(), buffer.position());
    }
}
