package quaymaster.interop.pubsub;

import static com.ibm.mq.constants.CMQC.MQCO_REMOVE_SUB;
import static com.ibm.mq.constants.CMQC.MQPMO_RETAIN;
import static com.ibm.mq.constants.CMQC.MQPMO_WARN_IF_NO_SUBS_MATCHED;
import static com.ibm.mq.constants.CMQC.MQRC_DURABILITY_NOT_ALTERABLE;
import static com.ibm.mq.constants.CMQC.MQRC_NO_RETAINED_MSG;
import static com.ibm.mq.constants.CMQC.MQRC_NO_SUBSCRIPTION;
import static com.ibm.mq.constants.CMQC.MQRC_NO_SUBS_MATCHED;
import static com.ibm.mq.constants.CMQC.MQRC_SUBSCRIPTION_IN_USE;
import static com.ibm.mq.constants.CMQC.MQRC_SUB_ALREADY_EXISTS;
import static com.ibm.mq.constants.CMQC.MQRC_TOPIC_NOT_ALTERABLE;
import static com.ibm.mq.constants.CMQC.MQSO_ALTER;
import static com.ibm.mq.constants.CMQC.MQSO_CREATE;
import static com.ibm.mq.constants.CMQC.MQSO_MANAGED;
import static com.ibm.mq.constants.CMQC.MQSO_NEW_PUBLICATIONS_ONLY;
import static com.ibm.mq.constants.CMQC.MQSO_PUBLICATIONS_ON_REQUEST;
import static com.ibm.mq.constants.CMQC.MQSO_RESUME;
import static com.ibm.mq.constants.CMQC.MQSRO_NONE;
import static com.ibm.mq.constants.CMQC.MQSUB_PROP_PUBLICATION_PRIORITY;
import static com.ibm.mq.constants.CMQC.MQSUB_PROP_SUBSCRIPTION_USER_DATA;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Reasons.assertFails;
import static quaymaster.interop.fixture.Reasons.assertWarns;

import com.ibm.mq.MQException;
import com.ibm.mq.MQMessage;
import com.ibm.mq.MQSubscription;
import java.util.Hashtable;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Mode;

/** The life of a subscription, and retained publications, through the base classes. */
@EachMode
final class SubscriptionTest extends TopicTest {
    SubscriptionTest(Mode mode) {
        super(mode);
    }

    @Test
    void managedQueueEndsWithANonDurableSubscription() throws Exception {
        Subscriber subscriber = subscribe(topic);
        publish(topic, "a", MQPMO_WARN_IF_NO_SUBS_MATCHED);
        assertEquals(List.of("a"), subscriber.drain());

        subscriber.topic().close();

        assertWarns(MQRC_NO_SUBS_MATCHED, () -> publish(topic, "b", MQPMO_WARN_IF_NO_SUBS_MATCHED));
    }

    @Test
    void providedQueueGetsPublicationsUntilTheConnectionEnds() throws Exception {
        Handle destination = client.open(queue);
        destination.manager().accessTopic(destination.queue(), topic, "", MQSO_CREATE);
        publish(topic, "a");
        destination.manager().disconnect();
        publish(topic, "b");

        assertEquals(List.of("a"), client.open(queue).drain());
    }

    @Test
    void durableSubscriptionCollectsWhileClosedUntilItIsRemoved() throws Exception {
        durable(MQSO_CREATE).topic().close();
        publish(topic, "a");

        Subscriber resumed = Subscriber.named(manager, "", queue, MQSO_RESUME | Subscriber.DURABLE);
        assertEquals(topic, resumed.topic().getName().trim());
        assertEquals(List.of("a"), resumed.drain());

        resumed.topic().getSubscriptionReference().setCloseOptions(MQCO_REMOVE_SUB);
        resumed.topic().close();
        assertFails(MQRC_NO_SUBSCRIPTION, () -> durable(MQSO_RESUME));
    }

    @Test
    void nameBelongsToOneSubscriptionAndOneHandle() throws Exception {
        Subscriber first = durable(MQSO_CREATE);
        assertFails(MQRC_SUB_ALREADY_EXISTS, () -> durable(MQSO_CREATE));
        assertFails(MQRC_SUBSCRIPTION_IN_USE, () -> durable(MQSO_RESUME));

        first.topic().close();
        assertFails(MQRC_TOPIC_NOT_ALTERABLE,
                () -> Subscriber.named(manager, topic + "/other", queue, MQSO_ALTER | Subscriber.DURABLE));
        assertFails(MQRC_DURABILITY_NOT_ALTERABLE,
                () -> Subscriber.named(manager, topic, queue, MQSO_ALTER | MQSO_MANAGED));
    }

    @Test
    void lastRetainedPublicationGreetsNewSubscribersUntilItIsCleared() throws Exception {
        publish(topic, "old", MQPMO_RETAIN);
        publish(topic, "kept", MQPMO_RETAIN);
        publish(topic, "passing");

        MQMessage greeting = subscribe(topic + "/#").next();
        assertEquals("kept", Handle.text(greeting));
        assertTrue(greeting.getBooleanProperty("mqps.Ret"));
        assertEquals(List.of(), Subscriber.create(manager, topic, MQSO_NEW_PUBLICATIONS_ONLY).drain());

        server.mqsc("CLEAR TOPICSTR('%s') CLRTYPE(RETAINED)".formatted(topic));
        assertEquals(List.of(), subscribe(topic).drain());
    }

    @Test
    void subscriberOnRequestGetsOnlyWhatItAsksFor() throws Exception {
        Subscriber subscriber = Subscriber.create(manager, topic + "/+", MQSO_PUBLICATIONS_ON_REQUEST);
        MQSubscription subscription = subscriber.topic().getSubscriptionReference();
        assertFails(MQRC_NO_RETAINED_MSG, () -> subscription.requestPublicationUpdate(MQSRO_NONE));
        publish(topic + "/a", "a", MQPMO_RETAIN);
        publish(topic + "/b", "b", MQPMO_RETAIN);
        assertEquals(List.of(), subscriber.drain());

        assertEquals(2, subscription.requestPublicationUpdate(MQSRO_NONE));
        assertEquals(Set.of("a", "b"), Set.copyOf(subscriber.drain()));
    }

    @Test
    void subscriptionCanSetItsUserDataAndPriority() throws Exception {
        Hashtable<String, Object> parameters = new Hashtable<>();
        parameters.put(MQSUB_PROP_SUBSCRIPTION_USER_DATA, "mine");
        parameters.put(MQSUB_PROP_PUBLICATION_PRIORITY, 8);
        int options = MQSO_CREATE | Subscriber.DURABLE;
        Subscriber subscriber = new Subscriber(manager.accessTopic(topic, "", options, null, queue, parameters));
        publish(topic, "a");

        MQMessage got = subscriber.next();

        assertEquals("mine", got.getStringProperty("mqps.Sud"));
        assertEquals(8, got.priority);
    }

    private Subscriber durable(int options) throws MQException {
        return Subscriber.named(manager, topic, queue, options | Subscriber.DURABLE);
    }
}
