package quaymaster.interop.queues;

import static com.ibm.mq.constants.CMQC.MQCO_DELETE;
import static com.ibm.mq.constants.CMQC.MQCO_DELETE_PURGE;
import static com.ibm.mq.constants.CMQC.MQCO_NONE;
import static com.ibm.mq.constants.CMQC.MQOO_INQUIRE;
import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQPER_PERSISTENT;
import static com.ibm.mq.constants.CMQC.MQQDT_TEMPORARY_DYNAMIC;
import static com.ibm.mq.constants.CMQC.MQQT_LOCAL;
import static com.ibm.mq.constants.CMQC.MQRC_DYNAMIC_Q_NAME_ERROR;
import static com.ibm.mq.constants.CMQC.MQRC_OBJECT_ALREADY_EXISTS;
import static com.ibm.mq.constants.CMQC.MQRC_OPTION_NOT_VALID_FOR_TYPE;
import static com.ibm.mq.constants.CMQC.MQRC_PERSISTENT_NOT_ALLOWED;
import static com.ibm.mq.constants.CMQC.MQRC_Q_DELETED;
import static com.ibm.mq.constants.CMQC.MQRC_Q_NOT_EMPTY;
import static com.ibm.mq.constants.CMQC.MQRC_UNKNOWN_OBJECT_NAME;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQException;
import com.ibm.mq.MQMessage;
import com.ibm.mq.MQQueueManager;
import com.ibm.mq.jms.MQConnectionFactory;
import javax.jms.DeliveryMode;
import javax.jms.Destination;
import javax.jms.JMSContext;
import javax.jms.TemporaryQueue;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Receiver;

/** Temporary and permanent dynamic queues, made by opening a model queue. */
final class DynamicQueueTest extends InteropTest {
    @Test
    void takesItsAttributesFromTheModelAndItsNameFromTheCaller() throws Exception {
        Handle created = create(defineModel("TEMPDYN"), "DEV.REPLY.*");

        assertTrue(created.name().matches("DEV\\.REPLY\\.[0-9A-F]{16}"), created.name());
        assertEquals(MQQT_LOCAL, created.queue().getQueueType());
        assertEquals(MQQDT_TEMPORARY_DYNAMIC, created.queue().getDefinitionType());
        assertEquals(17, created.queue().getMaximumDepth());
    }

    @Test
    void nameMustBeValidAndFree() throws Exception {
        String model = defineModel("TEMPDYN");

        assertFails(MQRC_DYNAMIC_Q_NAME_ERROR, () -> create(model, "DEV.*.REPLY"));
        assertFails(MQRC_OBJECT_ALREADY_EXISTS, () -> create(model, queue));
    }

    @Test
    void temporaryQueueEndsWithTheHandleThatMadeIt() throws Exception {
        Handle created = create("TEMPDYN");
        String name = created.name();
        Handle other = client.open(name);
        other.put("a");

        created.queue().close();

        assertFails(MQRC_Q_DELETED, () -> other.put("b"));
        other.queue().close();
        assertGone(name);
    }

    @Test
    void temporaryQueueRefusesPersistentMessages() throws Exception {
        Handle created = create("TEMPDYN");
        MQMessage message = message("a");
        message.persistence = MQPER_PERSISTENT;

        assertFails(MQRC_PERSISTENT_NOT_ALLOWED, () -> created.queue().put(message));
    }

    @Test
    void permanentQueueOutlivesItsConnection() throws Exception {
        Handle created = create("PERMDYN");
        String name = created.name();
        created.put("a");

        created.manager().disconnect();

        assertEquals("a", client.open(name).get());
    }

    @Test
    void permanentQueueWithMessagesIsDeletedOnlyByPurging() throws Exception {
        Handle created = create("PERMDYN");
        String name = created.name();
        created.put("a");

        assertFails(MQRC_Q_NOT_EMPTY, () -> close(created, MQCO_DELETE));
        close(client.open(name), MQCO_DELETE_PURGE);

        assertGone(name);
    }

    @Test
    void predefinedQueueCannotBeDeletedByClosing() throws Exception {
        Handle handle = client.open(queue);

        assertFails(MQRC_OPTION_NOT_VALID_FOR_TYPE, () -> close(handle, MQCO_DELETE));
    }

    @Test
    void jmsRequestIsAnsweredOnATemporaryQueue() throws Exception {
        MQConnectionFactory factory = client.endpoint().connectionFactory();
        factory.setTemporaryModel(defineModel("TEMPDYN"));
        factory.setTempQPrefix("DEV.REPLY.*");
        String name;
        try (JMSContext requester = factory.createContext(); JMSContext replier = factory.createContext()) {
            TemporaryQueue replies = requester.createTemporaryQueue();
            name = replies.getQueueName().replaceFirst("^queue://[^/]*/([^?]*).*", "$1");
            requester.createProducer().setJMSReplyTo(replies).send(requester.createQueue(queue), "ping");

            Destination replyTo = replier.createConsumer(replier.createQueue(queue)).receive().getJMSReplyTo();
            replier.createProducer().setDeliveryMode(DeliveryMode.NON_PERSISTENT).send(replyTo, "pong");

            assertEquals("pong", Receiver.text(requester.createConsumer(replies).receive()));
            assertEquals(0, server.depth(name));
        }
        assertGone(name);
    }

    private String defineModel(String definitionType) throws Exception {
        return server.define("QMODEL", "DEFTYPE(" + definitionType + ") SHARE DEFSOPT(SHARED) MAXDEPTH(17)");
    }

    private Handle create(String definitionType) throws Exception {
        return create(defineModel(definitionType), "DEV.DYNAMIC.*");
    }

    private Handle create(String model, String name) throws MQException {
        MQQueueManager manager = client.connect();
        return new Handle(manager, manager.accessQueue(model, MQOO_OUTPUT | MQOO_INQUIRE, null, name, null));
    }

    private static void close(Handle handle, int options) throws MQException {
        handle.queue().setCloseOptions(options);
        try {
            handle.queue().close();
        } finally {
            // A handle that stays open is closed again when its connection ends.
            handle.queue().setCloseOptions(MQCO_NONE);
        }
    }

    private void assertGone(String name) {
        assertFails(MQRC_UNKNOWN_OBJECT_NAME, () -> client.open(name));
    }
}
