package quaymaster.interop.pubsub;

import static com.ibm.mq.constants.CMQC.MQPMO_WARN_IF_NO_SUBS_MATCHED;
import static com.ibm.mq.constants.CMQC.MQRC_NO_SUBS_MATCHED;
import static com.ibm.mq.constants.CMQC.MQRC_SUB_ALREADY_EXISTS;
import static javax.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Reasons.assertFails;
import static quaymaster.interop.fixture.Reasons.assertWarns;

import com.ibm.mq.jms.MQConnectionFactory;
import com.ibm.msg.client.wmq.WMQConstants;
import java.util.List;
import javax.jms.DeliveryMode;
import javax.jms.InvalidDestinationRuntimeException;
import javax.jms.JMSConsumer;
import javax.jms.JMSContext;
import javax.jms.JMSException;
import javax.jms.JMSProducer;
import javax.jms.JMSRuntimeException;
import javax.jms.Message;
import javax.jms.Session;
import javax.jms.TemporaryTopic;
import javax.jms.Topic;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.EachSharingMode;
import quaymaster.interop.fixture.Inbox;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;
import quaymaster.interop.fixture.Texts;

/** Topics through JMS. The test's queue lends its unique name to client ids and subscriptions. */
@EachSharingMode
final class JmsTopicTest extends TopicTest {
    private JMSContext context;
    private Topic destination;

    JmsTopicTest(Mode mode) {
        super(mode);
    }

    @BeforeEach
    void connectJms() throws JMSException {
        context = client.context(queue);
        destination = context.createTopic(topic);
    }

    @Test
    void listenerHearsJmsAndTheBaseClassesUnderAWildcard() throws Exception {
        Inbox<String> topics = new Inbox<>();
        Inbox<String> texts = new Inbox<>();
        client.context().createConsumer(context.createTopic(topic + "/#")).setMessageListener(
                Inbox.listener(texts, message -> topics.add(((Topic) message.getJMSDestination()).getTopicName())));

        send("a");
        publish(topic + "/x", "b");

        texts.expect(List.of("a", "b"));
        assertEquals(List.of("topic://" + topic, "topic://" + topic + "/x"), topics.drain());
    }

    @Test
    void factoryCanChooseCharacterWildcards() throws Exception {
        MQConnectionFactory factory = client.endpoint().connectionFactory();
        factory.setWildcardFormat(WMQConstants.WMQ_WILDCARD_CHAR_ONLY);
        try (JMSContext characters = factory.createContext()) {
            JMSConsumer consumer = characters.createConsumer(characters.createTopic(topic + "/a*"));
            publish(topic + "/abc/d", "matches");
            publish(topic + "/b", "does not");

            assertEquals(List.of("matches"), Texts.drain(consumer));
        }
    }

    @Test
    void noLocalLeavesOutTheConnectionsOwnPublications() throws Exception {
        JMSContext anonymous = client.context();
        JMSConsumer withId = context.createConsumer(destination, null, true);
        JMSConsumer withoutId = anonymous.createConsumer(destination, null, true);
        send("named");
        anonymous.createProducer().send(destination, "anonymous");

        assertEquals("anonymous", withId.receiveBody(String.class, Await.PATIENCE.toMillis()));
        assertEquals(List.of("named"), Texts.drain(withoutId));
    }

    @Test
    void durableSubscriptionBelongsToItsClientId() throws Exception {
        context.createDurableConsumer(destination, "news").close();
        send("a");

        assertEquals(List.of(), Texts.drain(client.context(queue + ".2").createDurableConsumer(destination, "news")));
        assertEquals(List.of("a"), Texts.drain(context.createDurableConsumer(destination, "news")));
        assertTrue(server.mqsc("DISPLAY SUB('JMS:QM1:%s:news')".formatted(queue)).contains(topic));
    }

    @Test
    void unsubscribingNeedsASubscriptionThatNobodyUses() throws Exception {
        JMSConsumer consumer = context.createDurableConsumer(destination, "news");
        send("a");
        assertThrows(JMSRuntimeException.class, () -> context.unsubscribe("news"));

        consumer.close();
        context.unsubscribe("news");

        assertThrows(InvalidDestinationRuntimeException.class, () -> context.unsubscribe("news"));
        assertEquals(List.of(), Texts.drain(context.createDurableConsumer(destination, "news")));
    }

    @Test
    void changingTheSelectorStartsADurableSubscriptionAfresh() throws Exception {
        context.createDurableConsumer(destination, "news").close();
        context.createProducer().setProperty("size", 2).send(destination, "old");

        JMSConsumer consumer = context.createDurableConsumer(destination, "news", "size > 1", false);
        context.createProducer().setProperty("size", 1).send(destination, "small");
        context.createProducer().setProperty("size", 2).send(destination, "large");

        assertEquals(List.of("large"), Texts.drain(consumer));
    }

    @Test
    void sharedSubscriptionDividesItsMessagesAndEndsWithItsLastConsumer() throws Exception {
        JMSConsumer first = client.context().createSharedConsumer(destination, queue);
        JMSConsumer second = client.context().createSharedConsumer(destination, queue);
        send("a", "b", "c");

        assertEquals("a", first.receiveBodyNoWait(String.class));
        first.close();
        assertEquals("b", second.receiveBodyNoWait(String.class));
        second.close();
        assertEquals(List.of(), Texts.drain(client.context().createSharedConsumer(destination, queue)));
    }

    @Test
    void sharedDurableSubscriptionOutlivesItsConsumersAndKeepsItsName() throws Exception {
        context.createSharedDurableConsumer(destination, "work").close();
        send("a", "b");
        assertFails(MQRC_SUB_ALREADY_EXISTS, () -> context.createDurableConsumer(destination, "work"));

        try (JMSConsumer first = context.createSharedDurableConsumer(destination, "work");
                JMSConsumer second = context.createSharedDurableConsumer(destination, "work")) {
            assertEquals("a", first.receiveBodyNoWait(String.class));
            assertEquals(List.of("b"), Texts.drain(second));
        }
        context.unsubscribe("work");
        assertWarns(MQRC_NO_SUBS_MATCHED, () -> publish(topic, "c", MQPMO_WARN_IF_NO_SUBS_MATCHED));
    }

    @Test
    void retainedPublicationIsMarked() throws Exception {
        context.createProducer().setProperty(WMQConstants.JMS_IBM_RETAIN, 1).send(destination, "a");

        Message got = context.createConsumer(destination).receiveNoWait();

        assertEquals("a", Receiver.text(got));
        assertEquals(1, got.getIntProperty(WMQConstants.JMS_IBM_RETAIN));
    }

    @Test
    void requestIsAnsweredOnATemporaryTopic() throws Exception {
        TemporaryTopic replies = context.createTemporaryTopic();
        JMSConsumer requester = context.createConsumer(replies);
        JMSContext responder = client.context();
        JMSConsumer requests = responder.createConsumer(destination);

        context.createProducer().setJMSReplyTo(replies).send(destination, "ping");
        responder.createProducer().send(requests.receiveNoWait().getJMSReplyTo(), "pong");

        assertEquals(List.of("pong"), Texts.drain(requester));
        requester.close();
        replies.delete();
    }

    @Test
    void subscriberSelectsByCorrelationId() throws Exception {
        String id = "ID:" + "0a".repeat(24);
        JMSConsumer consumer = context.createConsumer(destination, "JMSCorrelationID='" + id + "'");
        send("other");
        context.createProducer().setJMSCorrelationID(id).send(destination, "wanted");

        assertEquals(List.of("wanted"), Texts.drain(consumer));
    }

    @Test
    void rollbackRedeliversToThatSubscriberAlone() throws Exception {
        JMSContext transacted = client.context(SESSION_TRANSACTED);
        JMSConsumer undecided = transacted.createConsumer(destination);
        JMSConsumer other = context.createConsumer(destination);
        send("a");
        undecided.receiveNoWait();
        transacted.rollback();

        assertEquals(2, Receiver.deliveryCount(undecided.receiveNoWait()));
        assertEquals(1, Receiver.deliveryCount(other.receiveNoWait()));
    }

    @Test
    void subscriberThatReconnectsGoesOnHearing() throws Exception {
        MQConnectionFactory factory = client.endpoint().connectionFactory();
        factory.setClientReconnectOptions(WMQConstants.WMQ_CLIENT_RECONNECT);
        Session session = client.connectJms(factory).createSession();
        Inbox<String> heard = new Inbox<>();
        session.createConsumer(destination).setMessageListener(Inbox.listener(heard, message -> { }));

        client.proxy().cut();

        try (Client publisher = new Client(server, mode)) {
            publisher.context().createProducer().setProperty(WMQConstants.JMS_IBM_RETAIN, 1).send(destination, "a");
        }
        assertEquals("a", heard.next());
    }

    @Test
    void largePublicationsPassASelectorAndReadAhead() throws Exception {
        Topic eager = context.createTopic("topic://" + topic + "?readAheadAllowed=1");
        List<JMSConsumer> consumers = List.of(
                context.createConsumer(destination, "size > 0"), client.context().createConsumer(eager, "size > 0"));
        List<String> texts = List.of("x".repeat(200_000), "small", "y".repeat(900_000));
        JMSProducer producer = context.createProducer().setDeliveryMode(DeliveryMode.NON_PERSISTENT);
        producer.send(destination, "unwanted");
        texts.forEach(text -> producer.setProperty("size", text.length()).send(destination, text));

        for (JMSConsumer consumer : consumers) {
            for (String text : texts) {
                assertTrue(text.equals(consumer.receiveBody(String.class, Await.PATIENCE.toMillis())));
            }
        }
    }

    @Test
    void durableSubscriberThatReconnectsMissesNothing() throws Exception {
        MQConnectionFactory factory = client.endpoint().connectionFactory();
        factory.setClientReconnectOptions(WMQConstants.WMQ_CLIENT_RECONNECT);
        factory.setClientID(queue + ".2");
        Inbox<String> heard = new Inbox<>();
        client.connectJms(factory).createSession().createDurableConsumer(destination, "news")
                .setMessageListener(Inbox.listener(heard, message -> { }));

        client.proxy().cut();

        try (Client publisher = new Client(server, mode)) {
            publisher.context().createProducer().send(destination, "a").send(destination, "b");
        }
        assertEquals(List.of("a", "b"), heard.take(2));
    }

    private void send(String... texts) {
        for (String text : texts) {
            context.createProducer().send(destination, text);
        }
    }
}
