package quaymaster.interop.monitoring;

import static com.ibm.mq.constants.MQConstants.MQCAMO_MONITOR_DESC;
import static com.ibm.mq.constants.MQConstants.MQCA_TOPIC_STRING;
import static com.ibm.mq.constants.MQConstants.MQIAMO_MONITOR_ELEMENT;
import static com.ibm.mq.constants.MQConstants.MQOO_OUTPUT;
import static com.ibm.mq.constants.MQConstants.MQRC_ADMIN_TOPIC_STRING_ERROR;
import static com.ibm.mq.constants.MQConstants.MQSO_CREATE;
import static com.ibm.mq.constants.MQConstants.MQSO_MANAGED;
import static com.ibm.mq.constants.MQConstants.MQTOPIC_OPEN_AS_PUBLICATION;
import static com.ibm.mq.constants.MQConstants.MQTOPIC_OPEN_AS_SUBSCRIPTION;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQException;
import com.ibm.mq.MQQueueManager;
import com.ibm.mq.MQTopic;
import com.ibm.mq.headers.pcf.MQCFGR;
import com.ibm.mq.headers.pcf.PCFMessage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.InteropTest;

/** The monitoring topics, found through their metadata as a collector finds them. */
final class SystemTopicTest extends InteropTest {
    private static final String CLASSES = "$SYS/MQ/INFO/QMGR/QM1/Monitor/METADATA/CLASSES";

    @Test
    void everyTypeIsPublishedWithTrueValues() throws Exception {
        MQQueueManager manager = client.connect();
        Map<MQTopic, List<MQCFGR>> subscriptions = new HashMap<>();
        client.open(queue).put("a", "b");
        for (MQCFGR ofClass : Pcf.groups(Pcf.next(subscribe(manager, CLASSES)))) {
            for (MQCFGR type : Pcf.groups(described(manager, ofClass))) {
                PCFMessage elements = described(manager, type);
                String topic = elements.getStringParameterValue(MQCA_TOPIC_STRING).replace("%s", queue);
                subscriptions.put(subscribe(manager, topic), Pcf.groups(elements));
            }
        }

        Map<String, Object> values = new HashMap<>();
        for (var subscription : subscriptions.entrySet()) {
            PCFMessage publication = Pcf.next(subscription.getKey());
            for (MQCFGR element : subscription.getValue()) {
                values.put(
                        element.getStringParameterValue(MQCAMO_MONITOR_DESC),
                        publication.getParameterValue(element.getIntParameterValue(MQIAMO_MONITOR_ELEMENT)));
            }
        }
        assertEquals(1L, values.get("open input count"));
        assertEquals(2L, values.get("Queue depth"));
        assertTrue((long) values.get("RAM total bytes") > 0);
        assertTrue((long) values.get("Log - bytes max") > (long) values.get("Log - bytes in use"));
    }

    @Test
    void applicationCannotPublishThere() {
        assertFails(
                MQRC_ADMIN_TOPIC_STRING_ERROR,
                () -> client.connect().accessTopic(CLASSES, "", MQTOPIC_OPEN_AS_PUBLICATION, MQOO_OUTPUT));
    }

    private static PCFMessage described(MQQueueManager manager, MQCFGR entry) throws Exception {
        return Pcf.next(subscribe(manager, entry.getStringParameterValue(MQCA_TOPIC_STRING)));
    }

    private static MQTopic subscribe(MQQueueManager manager, String topic) throws MQException {
        return manager.accessTopic(topic, "", MQTOPIC_OPEN_AS_SUBSCRIPTION, MQSO_CREATE | MQSO_MANAGED);
    }
}
