package quaymaster.interop.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import javax.jms.DeliveryMode;
import javax.jms.Destination;
import javax.jms.InvalidSelectorRuntimeException;
import javax.jms.JMSConsumer;
import javax.jms.JMSContext;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.QueueBrowser;
import javax.jms.Topic;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.EachSharingMode;
import quaymaster.interop.fixture.Inbox;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;
import quaymaster.interop.fixture.Server;
import quaymaster.interop.fixture.Texts;

/** Selectors, which the client leaves wholly to the server. */
@EachSharingMode
final class SelectorTest extends InteropTest {
    private static final Map<String, String> MATCHES = Map.ofEntries(
            Map.entry("colour = 'red'", "a"),
            Map.entry("colour <> 'red'", "b"),
            Map.entry("NOT (colour = 'red')", "b"),
            Map.entry("colour IS NULL", "c"),
            Map.entry("colour in ('red', 'it''s <é>')", "ab"),
            Map.entry("colour LIKE 'r_d%'", "a"),
            Map.entry("size BETWEEN 2 AND 3 AND size * 2 + 1 > 5", "c"),
            Map.entry("weight > 1.0E2 OR urgent", "ab"),
            Map.entry("size = '1'", ""),
            Map.entry("JMSPriority > 4", "a"),
            Map.entry("JMSType = 'order'", "b"),
            Map.entry("JMSCorrelationID = 'abc'", "b"),
            Map.entry("JMSDeliveryMode = 'NON_PERSISTENT'", "c"),
            Map.entry("JMSXGroupID = 'batch'", "c"),
            Map.entry("JMSTimestamp > 0", "abc"));

    private JMSContext context;
    private Destination destination;

    SelectorTest(Mode mode) {
        super(mode);
    }

    @BeforeEach
    void connect() throws JMSException {
        context = client.context();
        destination = context.createQueue(queue);
    }

    @Test
    void browserSeesWhatMatches() throws Exception {
        sendSamples(destination);

        for (String selector : MATCHES.keySet()) {
            StringBuilder seen = new StringBuilder();
            try (QueueBrowser browser = context.createBrowser(context.createQueue(queue), selector)) {
                for (Enumeration<?> all = browser.getEnumeration(); all.hasMoreElements();) {
                    seen.append(Receiver.text((Message) all.nextElement()));
                }
            }
            assertEquals(MATCHES.get(selector), seen.toString(), selector);
        }
    }

    @Test
    void subscriberGetsWhatMatches() throws Exception {
        Topic topic = context.createTopic(Server.freshTopic());
        List<String> selectors = List.copyOf(MATCHES.keySet());
        List<JMSConsumer> consumers = selectors.stream().map(each -> context.createConsumer(topic, each)).toList();
        sendSamples(topic);

        for (int index = 0; index < selectors.size(); index++) {
            String selector = selectors.get(index);
            List<String> got = Texts.drain(consumers.get(index));
            assertEquals(MATCHES.get(selector), String.join("", got), selector);
        }
    }

    @Test
    void waitingConsumersTakeOnlyWhatMatches() throws Exception {
        Inbox<String> heard = new Inbox<>();
        client.context().createConsumer(destination, "size = 3").setMessageListener(Inbox.listener(heard, m -> { }));
        JMSConsumer consumer = client.context().createConsumer(destination, "size = 2");
        Background<String> waiting = client.startWaiting(() -> consumer.receiveBody(String.class));

        sendSamples(destination);

        assertEquals("b", waiting.result());
        heard.expect(List.of("c"));
        assertEquals(List.of("a"), client.open(queue).drain());
    }

    @Test
    void idsSelectOneMessage() throws Exception {
        List<Message> sent = new ArrayList<>();
        for (String text : Texts.numbers(4)) {
            Message message = context.createTextMessage(text);
            message.setJMSCorrelationID("ID:" + ("f" + text).repeat(24));
            context.createProducer().send(destination, message);
            sent.add(message);
        }

        assertEquals(List.of("1"), select("JMSMessageID='" + sent.get(1).getJMSMessageID() + "'"));
        assertEquals(List.of("2"), select("JMSCorrelationID='" + sent.get(2).getJMSCorrelationID() + "'"));
        // The client makes match options of those two, but sends this one as it is.
        assertEquals(List.of("3"), select("(JMSMessageID = '" + sent.get(3).getJMSMessageID() + "')"));
        assertEquals(1, server.depth(queue));
    }

    @Test
    void badSelectorIsRefusedWhenTheConsumerIsMade() {
        String tooDeep = "(".repeat(2000) + "a = 1" + ")".repeat(2000);
        for (Destination source : List.of(destination, context.createTopic(Server.freshTopic()))) {
            for (String selector : List.of("colour = ", "size LIKE 3", "'open", tooDeep)) {
                assertThrows(InvalidSelectorRuntimeException.class, () -> context.createConsumer(source, selector));
            }
        }
    }

    private List<String> select(String selector) throws JMSException {
        return Texts.drain(context.createConsumer(destination, selector));
    }

    private void sendSamples(Destination to) {
        context.createProducer().setProperty("colour", "red").setProperty("size", (byte) 1)
                .setProperty("urgent", true).setPriority(7).send(to, "a");
        context.createProducer().setProperty("colour", "it's <é>").setProperty("size", 2)
                .setProperty("weight", 100.5).setJMSType("order").setJMSCorrelationID("abc").send(to, "b");
        context.createProducer().setProperty("size", 3L).setProperty("JMSXGroupID", "batch")
                .setDeliveryMode(DeliveryMode.NON_PERSISTENT).send(to, "c");
    }
}
