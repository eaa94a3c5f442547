package quaymaster.interop.pubsub;

import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQRC_NO_MSG_AVAILABLE;
import static com.ibm.mq.constants.CMQC.MQSO_CREATE;
import static com.ibm.mq.constants.CMQC.MQSO_DURABLE;
import static com.ibm.mq.constants.CMQC.MQSO_MANAGED;
import static com.ibm.mq.constants.CMQC.MQTOPIC_OPEN_AS_SUBSCRIPTION;
import static quaymaster.interop.fixture.Handle.getOptions;

import com.ibm.mq.MQException;
import com.ibm.mq.MQMessage;
import com.ibm.mq.MQQueueManager;
import com.ibm.mq.MQTopic;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import quaymaster.interop.fixture.Handle;

/** A subscription made through the base classes. */
record Subscriber(MQTopic topic) {
    static final int DURABLE = MQSO_MANAGED | MQSO_DURABLE;

    /** Makes a managed subscription that is not durable. */
    static Subscriber create(MQQueueManager manager, String topic, int options) throws MQException {
        return new Subscriber(
                manager.accessTopic(topic, "", MQTOPIC_OPEN_AS_SUBSCRIPTION, MQSO_CREATE | MQSO_MANAGED | options));
    }

    static Subscriber named(MQQueueManager manager, String topic, String name, int options) throws MQException {
        return new Subscriber(manager.accessTopic(topic, "", options, null, name));
    }

    MQMessage next() throws MQException {
        MQMessage message = new MQMessage();
        topic.get(message, getOptions(MQGMO_NO_WAIT));
        return message;
    }

    List<String> drain() throws IOException, MQException {
        List<String> texts = new ArrayList<>();
        try {
            while (true) {
                texts.add(Handle.text(next()));
            }
        } catch (MQException e) {
            if (e.reasonCode != MQRC_NO_MSG_AVAILABLE) {
                throw e;
            }
            return texts;
        }
    }
}
