package quaymaster.interop.pubsub;

import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQOT_TOPIC;
import static com.ibm.mq.constants.CMQC.MQPER_PERSISTENT;
import static com.ibm.mq.constants.CMQC.MQPMO_NOT_OWN_SUBS;
import static com.ibm.mq.constants.CMQC.MQPMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQPMO_WARN_IF_NO_SUBS_MATCHED;
import static com.ibm.mq.constants.CMQC.MQRC_DURABILITY_NOT_ALLOWED;
import static com.ibm.mq.constants.CMQC.MQRC_NO_SUBS_MATCHED;
import static com.ibm.mq.constants.CMQC.MQRC_PUBLICATION_FAILURE;
import static com.ibm.mq.constants.CMQC.MQRC_PUT_INHIBITED;
import static com.ibm.mq.constants.CMQC.MQRC_SUB_INHIBITED;
import static com.ibm.mq.constants.CMQC.MQRC_TOPIC_STRING_ERROR;
import static com.ibm.mq.constants.CMQC.MQSO_CREATE;
import static com.ibm.mq.constants.CMQC.MQSO_MANAGED;
import static com.ibm.mq.constants.CMQC.MQSO_NON_DURABLE;
import static com.ibm.mq.constants.CMQC.MQSO_WILDCARD_CHAR;
import static com.ibm.mq.constants.CMQC.MQSO_WILDCARD_TOPIC;
import static com.ibm.mq.constants.CMQC.MQTOPIC_OPEN_AS_SUBSCRIPTION;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Reasons.assertFails;
import static quaymaster.interop.fixture.Reasons.assertWarns;

import com.ibm.mq.MQMessage;
import java.util.Arrays;
import java.util.List;
import javax.jms.JMSContext;
import javax.jms.Topic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;

/** Who gets a publication and what it looks like, through the base classes. */
final class PublishTest extends TopicTest {
    PublishTest() {
        super(Mode.PLAIN);
    }

    @Test
    void eachSubscriberGetsACopyWithItsOwnIdsAndTheTopic() throws Exception {
        publish(topic + "/é", "too early");
        Subscriber exact = subscribe(topic + "/é");
        Subscriber wide = subscribe(topic + "/#");
        publish(topic + "/é", "a");

        MQMessage first = exact.next();
        MQMessage second = wide.next();

        assertEquals("a", Handle.text(first));
        assertEquals(topic + "/é", second.getStringProperty("mqps.Top"));
        assertFalse(Arrays.equals(first.messageId, second.messageId));
        assertFalse(Arrays.equals(first.correlationId, second.correlationId));
        assertEquals(List.of(), exact.drain());
    }

    @ParameterizedTest
    @CsvSource({
        "false, /#, '/a /a/b /a/b/c /ab /a//c'",
        "false, /a/#, '/a /a/b /a/b/c /a//c'",
        "false, /+, '/a /ab'",
        "false, /a/+/c, '/a/b/c /a//c'",
        "false, /#/c, '/a/b/c /a//c'",
        "true, /a*c, '/a/b/c /a//c'",
        "true, /a?, '/ab'",
    })
    void wildcardsSelectTopics(boolean byCharacter, String pattern, String expected) throws Exception {
        int scheme = byCharacter ? MQSO_WILDCARD_CHAR : MQSO_WILDCARD_TOPIC;
        Subscriber subscriber = Subscriber.create(manager, topic + pattern, scheme);
        for (String below : List.of("/a", "/a/b", "/a/b/c", "/ab", "/a//c")) {
            publish(topic + below, below);
        }

        assertEquals(expected, String.join(" ", subscriber.drain()));
    }

    @Test
    void percentEscapesOnlyWildcards() throws Exception {
        Subscriber literal = Subscriber.create(manager, topic + "/%*", MQSO_WILDCARD_CHAR);
        publish(topic + "/x", "other");
        publish(topic + "/*", "star");

        assertEquals(List.of("star"), literal.drain());
        assertFails(MQRC_TOPIC_STRING_ERROR, () -> Subscriber.create(manager, topic + "/%x", MQSO_WILDCARD_CHAR));
    }

    @Test
    void topicObjectCanBlockWildcardsFromAbove() throws Exception {
        server.define("TOPIC", "TOPICSTR('%s/private') WILDCARD(BLOCK)".formatted(topic));
        Subscriber above = subscribe(topic + "/#");
        Subscriber within = subscribe(topic + "/private/#");
        publish(topic + "/private/x", "hidden");
        publish(topic + "/public", "open");

        assertEquals(List.of("open"), above.drain());
        assertEquals(List.of("hidden"), within.drain());
    }

    @Test
    void objectAndStringAreJoinedAndAttributesInherited() throws Exception {
        String object = defineTopic("DEFPSIST(YES) DEFPRTY(6)");
        Subscriber subscriber = new Subscriber(
                manager.accessTopic("x", object, MQTOPIC_OPEN_AS_SUBSCRIPTION, MQSO_CREATE | MQSO_MANAGED));
        manager.put(MQOT_TOPIC, object, null, "x", message("by object"));
        publish(topic + "/x", "by string");

        assertEquals(topic + "/x", subscriber.topic().getName().trim());
        assertEquals("by object", Handle.text(subscriber.next()));
        MQMessage got = subscriber.next();
        assertEquals(MQPER_PERSISTENT, got.persistence);
        assertEquals(6, got.priority);
    }

    @Test
    void publicationUnderSyncpointReachesAllAtTheCommit() throws Exception {
        List<Subscriber> subscribers = List.of(subscribe(topic), subscribe(topic));
        publish(topic, "undone", MQPMO_SYNCPOINT);
        manager.backout();
        publish(topic, "done", MQPMO_SYNCPOINT);
        assertEquals(List.of(), subscribers.get(0).drain());

        manager.commit();

        for (Subscriber subscriber : subscribers) {
            assertEquals(List.of("done"), subscriber.drain());
        }
    }

    @Test
    void publisherCanAskWhetherAnybodyListens() throws Exception {
        assertWarns(MQRC_NO_SUBS_MATCHED, () -> publish(topic, "a", MQPMO_WARN_IF_NO_SUBS_MATCHED));
    }

    @Test
    void publisherCanLeaveOutItsOwnSubscriptions() throws Exception {
        Subscriber own = subscribe(topic);
        Subscriber other = Subscriber.create(client.connect(), topic, MQSO_NON_DURABLE);
        publish(topic, "a", MQPMO_NOT_OWN_SUBS);

        assertEquals(List.of(), own.drain());
        assertEquals(List.of("a"), other.drain());
    }

    @Test
    void topicObjectCanForbidEachUse() throws Exception {
        String object = defineTopic("PUB(DISABLED) DURSUB(NO)");
        assertFails(MQRC_PUT_INHIBITED, () -> publish(topic + "/x", "a"));
        assertFails(MQRC_DURABILITY_NOT_ALLOWED,
                () -> Subscriber.named(manager, topic + "/x", queue, MQSO_CREATE | Subscriber.DURABLE));

        server.mqsc("ALTER TOPIC(%s) SUB(DISABLED)".formatted(object));
        assertFails(MQRC_SUB_INHIBITED, () -> subscribe(topic + "/x"));
    }

    @Test
    void oneFullDurableSubscriberFailsAPersistentPublicationForAll() throws Exception {
        defineTopic("USEDLQ(NO) DEFPSIST(YES)");
        alterQueue("MAXDEPTH(0)");
        server.define("SUB", "TOPICSTR('%s') DEST(%s)".formatted(topic, queue));
        Subscriber healthy = subscribe(topic);

        assertFails(MQRC_PUBLICATION_FAILURE, () -> publish(topic, "a"));
        assertEquals(List.of(), healthy.drain());
    }

    @Test
    void applicationsThatKnowOnlyQueuesPublishAndSubscribe() throws Exception {
        String alias = server.define("QALIAS", "TARGET(%s) TARGTYPE(TOPIC)".formatted(defineTopic("DEFPSIST(YES)")));
        List<String> queues = List.of(queue, server.defineQueue());
        for (String destination : queues) {
            server.define("SUB", "TOPICSTR('%s') DEST(%s)".formatted(topic, destination));
        }

        client.sender(alias).persistent("from JMS");
        client.open(alias, MQOO_OUTPUT).put("from the base classes");

        assertEquals(List.of("from JMS", "from the base classes"), client.open(queues.get(0)).drain());
        Receiver receiver = client.receiver(queues.get(1));
        assertEquals("from JMS", receiver.receive());
        assertEquals("from the base classes", receiver.receive());
    }

    @Test
    void definedSubscriptionSelectsAndEndsWhenDeleted() throws Exception {
        String name = server.define("SUB", "TOPICSTR('%s') DEST(%s) SELECTOR('size > 1')".formatted(topic, queue));
        JMSContext context = client.context();
        Topic destination = context.createTopic(topic);
        context.createProducer().setProperty("size", 1).send(destination, "small");
        context.createProducer().setProperty("size", 2).send(destination, "large");
        server.mqsc("DELETE SUB(%s)".formatted(name));
        context.createProducer().setProperty("size", 3).send(destination, "late");

        assertEquals(List.of("large"), client.open(queue).drain());
    }
}
