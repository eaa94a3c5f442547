package quaymaster.interop.pubsub;

import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQPMO_NONE;
import static com.ibm.mq.constants.CMQC.MQSO_NON_DURABLE;
import static com.ibm.mq.constants.CMQC.MQTOPIC_OPEN_AS_PUBLICATION;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Handle.putOptions;

import com.ibm.mq.MQException;
import com.ibm.mq.MQQueueManager;
import com.ibm.mq.MQTopic;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Server;

/** Gives each test a topic of its own, and a connection of the base classes. */
abstract class TopicTest extends InteropTest {
    protected final String topic = Server.freshTopic();
    protected MQQueueManager manager;

    TopicTest(Mode mode) {
        super(mode);
    }

    @BeforeEach
    final void connect() throws MQException {
        manager = client.connect();
    }

    protected final void publish(String topicString, String text) throws IOException, MQException {
        publish(topicString, text, MQPMO_NONE);
    }

    protected final void publish(String topicString, String text, int options) throws IOException, MQException {
        MQTopic publisher = manager.accessTopic(topicString, "", MQTOPIC_OPEN_AS_PUBLICATION, MQOO_OUTPUT);
        try {
            publisher.put(message(text), putOptions(options));
        } finally {
            publisher.close();
        }
    }

    protected final Subscriber subscribe(String topicString) throws MQException {
        return Subscriber.create(manager, topicString, MQSO_NON_DURABLE);
    }

    /** Defines a topic object on the test's topic, and returns its name. */
    protected final String defineTopic(String attributes) throws IOException, InterruptedException {
        return server.define("TOPIC", "TOPICSTR('%s') %s".formatted(topic, attributes));
    }
}
