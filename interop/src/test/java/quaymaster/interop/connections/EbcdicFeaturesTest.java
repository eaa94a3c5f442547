package quaymaster.interop.connections;

import static com.ibm.mq.constants.CMQC.MQOT_TOPIC;
import static com.ibm.mq.constants.CMQC.MQPMO_RETAIN;
import static com.ibm.mq.constants.CMQC.MQSO_CREATE;
import static com.ibm.mq.constants.CMQC.MQSO_MANAGED;
import static com.ibm.mq.constants.CMQC.MQSO_PUBLICATIONS_ON_REQUEST;
import static com.ibm.mq.constants.CMQC.MQSRO_NONE;
import static com.ibm.mq.constants.CMQC.MQTOPIC_OPEN_AS_SUBSCRIPTION;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Handle.putOptions;

import com.ibm.mq.MQQueueManager;
import com.ibm.mq.MQTopic;
import javax.jms.JMSConsumer;
import javax.jms.JMSContext;
import javax.jms.Topic;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.EachSharingMode;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Server;

/** The calls whose structures have strings and records of their own, from a client that speaks EBCDIC. */
@EachSharingMode
final class EbcdicFeaturesTest extends InteropTest {
    EbcdicFeaturesTest(Mode mode) {
        super(mode);
    }

    @BeforeEach
    void speakEbcdic() {
        client.useCcsid(500);
    }

    @Test
    void durableSubscriberSelectsADelayedPublication() throws Exception {
        JMSContext context = client.context(queue);
        Topic topic = context.createTopic(Server.freshTopic() + "/[é]");
        JMSConsumer consumer = context.createDurableConsumer(topic, "news", "name = '[é]!'", false);
        context.createProducer().send(topic, "other");
        context.createProducer().setProperty("name", "[é]!").setDeliveryDelay(50).send(topic, "wanted");

        assertEquals("wanted", consumer.receiveBody(String.class, Await.PATIENCE.toMillis()));
        consumer.close();
        context.unsubscribe("news");
    }

    @Test
    void baseClassesRequestARetainedPublication() throws Exception {
        String topic = Server.freshTopic() + "/[é]";
        MQQueueManager manager = client.connect();
        manager.put(MQOT_TOPIC, "", null, topic, message("a"), putOptions(MQPMO_RETAIN));
        int options = MQSO_CREATE | MQSO_MANAGED | MQSO_PUBLICATIONS_ON_REQUEST;
        MQTopic subscriber = manager.accessTopic(topic, "", MQTOPIC_OPEN_AS_SUBSCRIPTION, options);

        assertEquals(topic, subscriber.getName().trim());
        assertEquals(1, subscriber.getSubscriptionReference().requestPublicationUpdate(MQSRO_NONE));
    }
}
