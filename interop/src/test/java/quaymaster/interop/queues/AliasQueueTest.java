package quaymaster.interop.queues;

import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQOO_INQUIRE;
import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQPER_PERSISTENT;
import static com.ibm.mq.constants.CMQC.MQPMO_NONE;
import static com.ibm.mq.constants.CMQC.MQRC_ALIAS_BASE_Q_TYPE_ERROR;
import static com.ibm.mq.constants.CMQC.MQRC_GET_INHIBITED;
import static com.ibm.mq.constants.CMQC.MQRC_PUT_INHIBITED;
import static com.ibm.mq.constants.CMQC.MQRC_SELECTOR_NOT_FOR_TYPE;
import static com.ibm.mq.constants.CMQC.MQRC_UNKNOWN_ALIAS_BASE_Q;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Handle.putOptions;
import static quaymaster.interop.fixture.Reasons.assertFails;
import static quaymaster.interop.fixture.Reasons.assertWarns;

import com.ibm.mq.MQMessage;
import com.ibm.mq.MQPutMessageOptions;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Server;

/** Alias queues, which give another name and other defaults to a local queue. */
final class AliasQueueTest extends InteropTest {
    @Test
    void putsAndGetsReachTheTarget() throws Exception {
        Handle alias = client.open(defineAlias(queue, ""));
        MQPutMessageOptions returned = putOptions(MQPMO_NONE);

        alias.queue().put(message("a"), returned);

        assertEquals(queue, returned.resolvedQueueName.trim());
        assertEquals(1, server.depth(queue));
        assertEquals("a", alias.get());
    }

    @Test
    void defaultsComeFromTheAlias() throws Exception {
        client.open(defineAlias(queue, "DEFPSIST(YES) DEFPRTY(6)")).put("a");

        MQMessage got = client.open(queue).getMessage(MQGMO_NO_WAIT);
        assertEquals(MQPER_PERSISTENT, got.persistence);
        assertEquals(6, got.priority);
    }

    @Test
    void inhibitOnEitherDefinitionApplies() throws Exception {
        Handle alias = client.open(defineAlias(queue, "PUT(DISABLED)"));
        alterQueue("GET(DISABLED)");

        assertFails(MQRC_PUT_INHIBITED, () -> alias.put("a"));
        assertFails(MQRC_GET_INHIBITED, alias::get);
    }

    @Test
    void aliasHasNoDepth() throws Exception {
        Handle alias = client.open(defineAlias(queue, ""), MQOO_INQUIRE);

        assertWarns(MQRC_SELECTOR_NOT_FOR_TYPE, alias::depth);
    }

    @Test
    void targetMustExistAndNotBeAnAlias() throws Exception {
        String dangling = defineAlias(Server.freshName(), "");
        String aliasOfAlias = defineAlias(defineAlias(queue, ""), "");

        assertFails(MQRC_UNKNOWN_ALIAS_BASE_Q, () -> client.open(dangling, MQOO_OUTPUT));
        assertFails(MQRC_ALIAS_BASE_Q_TYPE_ERROR, () -> client.open(aliasOfAlias, MQOO_OUTPUT));
    }

    private String defineAlias(String target, String attributes) throws Exception {
        return server.define("QALIAS", "TARGET(%s) %s".formatted(target, attributes));
    }
}
