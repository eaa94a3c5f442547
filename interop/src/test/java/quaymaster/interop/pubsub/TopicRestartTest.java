package quaymaster.interop.pubsub;

import static com.ibm.mq.constants.CMQC.MQSO_NONE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.ibm.msg.client.wmq.WMQConstants;
import java.util.List;
import javax.jms.DeliveryMode;
import javax.jms.JMSContext;
import javax.jms.JMSProducer;
import javax.jms.Topic;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Server;
import quaymaster.interop.fixture.Texts;

/** What a kill leaves of subscriptions and retained publications. */
final class TopicRestartTest {
    private static final String TOPIC = "dev/news";

    @AutoClose
    private Server server;

    @BeforeEach
    void start() throws Exception {
        server = Server.start();
    }

    @Test
    void durableSubscriptionsKeepTheirSelectorsAndPersistentMessages() throws Exception {
        server.mqsc("DEFINE SUB(AUDIT) TOPICSTR('dev/#') DEST(DEV.QUEUE.1)");
        String clientId = Server.freshName();
        try (Client client = new Client(server, Mode.PLAIN)) {
            JMSContext context = client.context(clientId);
            Topic topic = context.createTopic(TOPIC);
            context.createDurableConsumer(topic, "own", "dull IS NULL", false);
            context.createSharedDurableConsumer(topic, "shared");
            context.createConsumer(topic);
            context.createProducer().send(topic, "before");
            context.createProducer().setDeliveryMode(DeliveryMode.NON_PERSISTENT).send(topic, "fleeting");
            server.killAndResume();
        }

        assertFalse(server.mqsc("DISPLAY QLOCAL(SYSTEM.*)").contains("SYSTEM.MANAGED.NDURABLE"));
        try (Client client = new Client(server, Mode.PLAIN)) {
            JMSContext context = client.context(clientId);
            Topic topic = context.createTopic(TOPIC);
            context.createProducer().setProperty("dull", true).send(topic, "dull");
            context.createProducer().send(topic, "after");

            List<String> all = List.of("before", "dull", "after");
            assertEquals(all, client.open("DEV.QUEUE.1").drain());
            assertEquals(all, Texts.drain(context.createSharedDurableConsumer(topic, "shared")));
            assertEquals(List.of("before", "after"),
                    Texts.drain(context.createDurableConsumer(topic, "own", "dull IS NULL", false)));
        }
    }

    @Test
    void onlyPersistentRetainedPublicationsSurvive() throws Exception {
        try (Client client = new Client(server, Mode.PLAIN)) {
            JMSContext context = client.context();
            JMSProducer producer = context.createProducer().setProperty(WMQConstants.JMS_IBM_RETAIN, 1);
            producer.send(context.createTopic(TOPIC + "/a"), "replaced");
            producer.send(context.createTopic(TOPIC + "/a"), "kept");
            producer.send(context.createTopic(TOPIC + "/b"), "replaced too");
            producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT).send(context.createTopic(TOPIC + "/b"), "lost");
        }

        server.killAndResume();

        try (Client client = new Client(server, Mode.PLAIN)) {
            assertEquals(List.of("kept"), Subscriber.create(client.connect(), TOPIC + "/#", MQSO_NONE).drain());
        }
    }
}
