package quaymaster.interop.mqi;

import static com.ibm.mq.constants.CMQC.MQCA_Q_NAME;
import static com.ibm.mq.constants.CMQC.MQENC_DECIMAL_REVERSED;
import static com.ibm.mq.constants.CMQC.MQENC_FLOAT_IEEE_REVERSED;
import static com.ibm.mq.constants.CMQC.MQENC_INTEGER_REVERSED;
import static com.ibm.mq.constants.CMQC.MQFMT_NONE;
import static com.ibm.mq.constants.CMQC.MQFMT_PCF;
import static com.ibm.mq.constants.CMQC.MQFMT_STRING;
import static com.ibm.mq.constants.CMQC.MQGMO_BROWSE_FIRST;
import static com.ibm.mq.constants.CMQC.MQGMO_BROWSE_NEXT;
import static com.ibm.mq.constants.CMQC.MQGMO_CONVERT;
import static com.ibm.mq.constants.CMQC.MQIA_Q_TYPE;
import static com.ibm.mq.constants.CMQC.MQQT_ALIAS;
import static com.ibm.mq.constants.CMQC.MQRC_FORMAT_ERROR;
import static com.ibm.mq.constants.CMQC.MQRC_NOT_CONVERTED;
import static com.ibm.mq.constants.CMQC.MQRC_TRUNCATED_MSG_FAILED;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Handle.getOptions;
import static quaymaster.interop.fixture.Reasons.assertWarns;

import com.ibm.mq.MQException;
import com.ibm.mq.MQGetMessageOptions;
import com.ibm.mq.MQMessage;
import com.ibm.mq.headers.pcf.PCFMessage;
import com.ibm.msg.client.wmq.WMQConstants;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import javax.jms.Destination;
import javax.jms.JMSConsumer;
import javax.jms.JMSContext;
import javax.jms.JMSException;
import javax.jms.Message;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.EachSharingMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;
import quaymaster.interop.fixture.Texts;

/** Conversion on get, checked against the JDK's own character sets. */
@EachSharingMode
final class ConversionTest extends InteropTest {
    private static final int CCSID_UTF_8 = 1208;
    private static final int EBCDIC = 500;
    private static final String WESTERN = "Grüße, [señor]! {1|2}";
    private static final List<Sample> SAMPLES = List.of(
            new Sample(37, "IBM037", WESTERN),
            new Sample(273, "IBM273", WESTERN),
            new Sample(500, "IBM500", WESTERN),
            new Sample(1047, "IBM1047", WESTERN),
            new Sample(1141, "IBM01141", WESTERN + "€"),
            new Sample(819, "ISO-8859-1", WESTERN),
            new Sample(1252, "windows-1252", WESTERN + "€"),
            new Sample(1251, "windows-1251", "Привет"),
            new Sample(1200, "UTF-16BE", WESTERN + "日本😀"),
            new Sample(943, "Shift_JIS", "こんにちは、世界"),
            new Sample(1386, "GBK", "你好，世界"));

    private Handle handle;

    ConversionTest(Mode mode) {
        super(mode);
    }

    @BeforeEach
    void open() throws MQException {
        handle = client.open(queue);
    }

    @Test
    void textIsConvertedBothWaysButOnlyWhenAsked() throws Exception {
        for (Sample sample : SAMPLES) {
            byte[] encoded = sample.text().getBytes(sample.charset());
            put(MQFMT_STRING, sample.ccsid(), encoded);
            assertArrayEquals(encoded, Handle.data(handle.getMessage(MQGMO_BROWSE_FIRST)), sample.charset());
            MQMessage readable = getConverted(wanting(CCSID_UTF_8));
            assertEquals(CCSID_UTF_8, readable.characterSet);
            assertEquals(sample.text(), new String(Handle.data(readable), UTF_8));

            handle.put(sample.text());
            assertArrayEquals(encoded, Handle.data(getConverted(wanting(sample.ccsid()))), sample.charset());
        }
    }

    @Test
    void whatCannotBeConvertedComesBackIntactWithAWarning() throws Exception {
        byte[] data = "日本".getBytes(UTF_8);
        for (Map.Entry<String, Integer> outcome
                : Map.of(MQFMT_STRING, MQRC_NOT_CONVERTED, MQFMT_NONE, MQRC_FORMAT_ERROR).entrySet()) {
            put(outcome.getKey(), CCSID_UTF_8, data);
            MQMessage got = wanting(EBCDIC);

            assertWarns(outcome.getValue(), () -> getConverted(got));

            assertEquals(CCSID_UTF_8, got.characterSet);
            assertArrayEquals(data, Handle.data(got));
            assertEquals(0, handle.depth());
        }
    }

    /** The client starts with a buffer of 4096 bytes, and the euro sign grows from one byte to three. */
    @ParameterizedTest
    @ValueSource(ints = {1300, 3000, 30_000})
    void textThatGrowsArrivesWholeThoughTheClientChoseTheBuffer(int length) throws Exception {
        String text = "€".repeat(length);
        JMSConsumer consumer = client.context().createConsumer(convertingQueue());
        for (int copy = 0; copy < 2; copy++) {
            put(MQFMT_STRING, 1252, text.getBytes("windows-1252"));
        }

        assertEquals(text, new String(Handle.data(getConverted(wanting(CCSID_UTF_8))), UTF_8));
        assertEquals(List.of(text), Texts.drain(consumer));
    }

    @Test
    void waitingGetAndBrowseSeeEachGrowingMessageOnce() throws Exception {
        List<String> texts = List.of("é".repeat(1500), "ü".repeat(3000), "ñ".repeat(1500));
        JMSConsumer consumer = client.context().createConsumer(convertingQueue());
        Background<String> waiting = client.startWaiting(() -> consumer.receiveBody(String.class));
        for (String text : texts) {
            put(MQFMT_STRING, 819, text.getBytes(ISO_8859_1));
        }
        assertEquals(texts.get(0), waiting.result());

        for (String text : texts.subList(1, 3)) {
            MQMessage got = wanting(CCSID_UTF_8);
            handle.queue().get(got, getOptions(MQGMO_CONVERT | MQGMO_BROWSE_NEXT));
            assertArrayEquals(text.getBytes(UTF_8), Handle.data(got));
        }
        assertEquals(List.of(), handle.getAll(MQGMO_BROWSE_NEXT));
    }

    @Test
    void applicationsOwnLimitAppliesToTheConvertedText() throws Exception {
        put(MQFMT_STRING, 819, "é".repeat(3000).getBytes(ISO_8859_1));
        MQGetMessageOptions browse = getOptions(MQGMO_CONVERT | MQGMO_BROWSE_FIRST);
        assertWarns(MQRC_TRUNCATED_MSG_FAILED, () -> handle.queue().get(wanting(CCSID_UTF_8), browse, 5999));

        MQMessage got = wanting(CCSID_UTF_8);
        client.open(queue).queue().get(got, getOptions(MQGMO_CONVERT), 6000);
        assertEquals(6000, got.getMessageLength());
    }

    @Test
    void pcfChangesItsByteOrderAndCharacterSet() throws Exception {
        PCFMessage command = new PCFMessage(13);
        command.addParameter(MQCA_Q_NAME, "ORDERS");
        command.addParameter(MQIA_Q_TYPE, MQQT_ALIAS);
        MQMessage sent = new MQMessage();
        sent.format = MQFMT_PCF;
        sent.characterSet = 819;
        command.write(sent);
        handle.queue().put(sent);
        MQMessage got = wanting(EBCDIC);
        got.encoding = MQENC_INTEGER_REVERSED | MQENC_DECIMAL_REVERSED | MQENC_FLOAT_IEEE_REVERSED;

        PCFMessage converted = new PCFMessage(getConverted(got));

        assertEquals("ORDERS", converted.getStringParameterValue(MQCA_Q_NAME).trim());
        assertEquals(MQQT_ALIAS, converted.getIntParameterValue(MQIA_Q_TYPE));
        assertEquals(1, Handle.data(got)[0]);
        assertTrue(new String(Handle.data(got), "IBM500").contains("ORDERS"));
    }

    @Test
    void jmsCanLeaveConversionToTheServer() throws Exception {
        JMSContext context = client.context();
        context.createProducer().setProperty("name", "é")
                .send(context.createQueue("queue:///" + queue + "?CCSID=" + EBCDIC), WESTERN);

        Message got = context.createConsumer(convertingQueue()).receiveNoWait();

        assertEquals(WESTERN, Receiver.text(got));
        assertEquals("é", got.getStringProperty("name"));
        assertEquals("UTF-8", got.getStringProperty(WMQConstants.JMS_IBM_CHARACTER_SET));
    }

    private Destination convertingQueue() throws JMSException {
        com.ibm.mq.jms.MQQueue converting = new com.ibm.mq.jms.MQQueue(queue);
        converting.setReceiveConversion(WMQConstants.WMQ_RECEIVE_CONVERSION_QMGR);
        converting.setReceiveCCSID(CCSID_UTF_8);
        return converting;
    }

    private void put(String format, int ccsid, byte[] data) throws IOException, MQException {
        MQMessage message = wanting(ccsid);
        message.format = format;
        message.write(data);
        handle.queue().put(message);
    }

    private MQMessage getConverted(MQMessage message) throws MQException {
        handle.queue().get(message, getOptions(MQGMO_CONVERT));
        return message;
    }

    private static MQMessage wanting(int ccsid) {
        MQMessage message = new MQMessage();
        message.characterSet = ccsid;
        return message;
    }

    private record Sample(int ccsid, String charset, String text) {
    }
}
