package quaymaster.interop.clients;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.ibm.mq.jms.MQDestination;
import com.ibm.msg.client.wmq.WMQConstants;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import javax.jms.BytesMessage;
import javax.jms.JMSConsumer;
import javax.jms.JMSContext;
import javax.jms.JMSProducer;
import javax.jms.Message;
import javax.jms.TextMessage;
import org.json.JSONArray;
import org.json.JSONObject;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Server;

/** Messages between JMS and the Rust client, which {@code put -c}, {@code get -c} and {@code browse -c} use. */
final class RustClientTest extends InteropTest {
    private static final String TEXT = "Grüße, 世界 🌍";
    private static final byte[] BYTES = {0, 1, 10, 13, -128, -1};
    private static final Map<String, Object> PROPERTIES = Map.of(
            "aString", " <a> & 'b' \"c\" ",
            "aBoolean", true,
            "aByte", Byte.MIN_VALUE,
            "aShort", Short.MIN_VALUE,
            "anInt", Integer.MAX_VALUE,
            "aLong", Long.MIN_VALUE,
            "aFloat", 1.5f,
            "aDouble", -2.5e300);

    @Test
    void jmsReadsText() throws Exception {
        rust(TEXT, "put", queue, "--priority", "7");

        Message message = receive();

        assertEquals(TEXT, assertInstanceOf(TextMessage.class, message).getText());
        assertEquals(7, message.getJMSPriority());
    }

    @Test
    void jmsReadsBytes(@TempDir Path folder) throws Exception {
        rust("", "put", queue, "--file", Files.write(folder.resolve("body"), BYTES).toString(), "--property", "a=b");

        assertArrayEquals(BYTES, assertInstanceOf(BytesMessage.class, receive()).getBody(byte[].class));
    }

    @Test
    void jmsReadsEachPropertyWithItsType() throws Exception {
        List<String> arguments = new ArrayList<>(List.of(queue));
        PROPERTIES.forEach((name, value) ->
                arguments.add("--property=%s:%s=%s".formatted(name, name.replaceFirst("an?", ""), value)));
        rust(TEXT, "put", arguments.toArray(String[]::new));

        Message message = receive();

        assertEquals(TEXT, message.getBody(String.class));
        for (Map.Entry<String, Object> property : PROPERTIES.entrySet()) {
            assertEquals(property.getValue(), message.getObjectProperty(property.getKey()), property.getKey());
        }
    }

    @Test
    void rustReadsTextAndProperties() throws Exception {
        JMSContext context = client.context();
        JMSProducer producer = context.createProducer().setProperty("foreign", TEXT);
        PROPERTIES.forEach(producer::setProperty);
        producer.send(context.createQueue(queue), TEXT);

        JSONObject properties = browse().getJSONObject("properties");

        assertEquals(TEXT, properties.get("usr.foreign"));
        PROPERTIES.forEach((name, value) -> {
            JSONArray found = new JSONArray().put(properties.get("usr." + name));
            assertTrue(new JSONArray().put(value).similar(found), name + " is " + found);
        });
        assertEquals(TEXT + "\n", rust("", "get", queue));
    }

    @Test
    void rustReadsBytes() throws Exception {
        JMSContext context = client.context();
        context.createProducer().send(context.createQueue(queue), BYTES);

        assertArrayEquals(BYTES, HexFormat.of().parseHex(browse().getJSONObject("body").getString("Hex")));
    }

    @ParameterizedTest
    @CsvSource({"819, Grüße", "37, [Grüße]!", "500, [Grüße]!", "1140, 5 €", "1252, 5 €", "1200, Grüße 世界"})
    void textInAnotherCharacterSetCrossesBothWays(int ccsid, String text) throws Exception {
        rust(text, "put", queue, "--ccsid", String.valueOf(ccsid));
        rust(text, "put", queue, "--ccsid", String.valueOf(ccsid), "--property", "a=b");
        assertEquals(ccsid, browse().getJSONObject("body").getInt("CodedCharSetId"));
        assertEquals(text, receive().getBody(String.class));
        assertEquals(text, receive().getBody(String.class));

        JMSContext context = client.context();
        MQDestination destination = (MQDestination) context.createQueue(queue);
        destination.setIntProperty(WMQConstants.WMQ_CCSID, ccsid);
        context.createProducer().send(destination, text);

        assertEquals(ccsid, browse().getJSONObject("body").getInt("CodedCharSetId"));
        assertEquals(text + "\n", rust("", "get", queue));
    }

    @Test
    void jmsSelectsAPublicationByItsProperty() throws Exception {
        String topic = Server.freshTopic();
        String object = server.define("TOPIC", "TOPICSTR('%s')".formatted(topic));
        String alias = server.define("QALIAS", "TARGET(%s) TARGTYPE(TOPIC)".formatted(object));
        JMSContext context = client.context();
        JMSConsumer subscriber = context.createConsumer(context.createTopic(topic), "size IS NULL OR size > 2");

        rust("small", "put", alias, "--property", "size:int=1");
        rust("large", "put", alias, "--property", "size:int=3");
        server.feed(mqserver(), TEXT, "amqspubc", topic);

        assertEquals("large", subscriber.receiveBody(String.class, Await.PATIENCE.toMillis()));
        assertEquals(TEXT, subscriber.receiveBody(String.class, Await.PATIENCE.toMillis()));
    }

    @Test
    void rustHearsAPublication(@TempDir Path folder) throws Exception {
        String topic = Server.freshTopic();
        Path output = folder.resolve("output");
        JMSContext context = client.context();
        Process subscriber = server.startCommand(mqserver(), output, "amqssubc", topic);
        try {
            Await.until("it has subscribed", () -> Files.readString(output).contains("Calling MQGET"));

            context.createProducer().send(context.createTopic(topic), TEXT);

            Await.until("it has heard", () -> Files.readString(output).contains("message <" + TEXT + ">"));
        } finally {
            subscriber.destroyForcibly();
        }
    }

    private Message receive() throws Exception {
        JMSContext context = client.context();
        try (JMSConsumer consumer = context.createConsumer(context.createQueue(queue))) {
            return consumer.receive(Await.PATIENCE.toMillis());
        }
    }

    /** The first message. */
    private JSONObject browse() throws Exception {
        return new JSONObject(rust("", "browse", queue, "--json"));
    }

    private String rust(String input, String command, String... arguments) throws Exception {
        List<String> words = new ArrayList<>(List.of("-c"));
        words.addAll(List.of(arguments));
        return server.feed(mqserver(), input, command, words.toArray(String[]::new));
    }

    private Map<String, String> mqserver() {
        return Map.of("MQSERVER", "%s/TCP/%s(%d)".formatted(Server.CHANNEL, Endpoint.HOST, server.endpoint().port()));
    }
}
