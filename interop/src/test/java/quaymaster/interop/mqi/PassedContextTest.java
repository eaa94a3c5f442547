package quaymaster.interop.mqi;

import static com.ibm.mq.constants.CMQC.MQGMO_BROWSE_FIRST;
import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQOO_ALTERNATE_USER_AUTHORITY;
import static com.ibm.mq.constants.CMQC.MQOO_BROWSE;
import static com.ibm.mq.constants.CMQC.MQOO_INPUT_SHARED;
import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQOO_PASS_ALL_CONTEXT;
import static com.ibm.mq.constants.CMQC.MQOO_SAVE_ALL_CONTEXT;
import static com.ibm.mq.constants.CMQC.MQOO_SET_ALL_CONTEXT;
import static com.ibm.mq.constants.CMQC.MQPMO_ALTERNATE_USER_AUTHORITY;
import static com.ibm.mq.constants.CMQC.MQPMO_PASS_ALL_CONTEXT;
import static com.ibm.mq.constants.CMQC.MQPMO_PASS_IDENTITY_CONTEXT;
import static com.ibm.mq.constants.CMQC.MQPMO_SET_ALL_CONTEXT;
import static com.ibm.mq.constants.CMQC.MQPMO_SET_IDENTITY_CONTEXT;
import static com.ibm.mq.constants.CMQC.MQRC_CONTEXT_HANDLE_ERROR;
import static com.ibm.mq.constants.CMQC.MQRC_CONTEXT_NOT_AVAILABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Handle.putOptions;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQException;
import com.ibm.mq.MQMessage;
import com.ibm.mq.MQPutMessageOptions;
import com.ibm.mq.MQQueueManager;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;

/** Context that an application sets, passes on from another message, or takes from an alternate user. */
@EachMode
final class PassedContextTest extends InteropTest {
    PassedContextTest(Mode mode) {
        super(mode);
    }

    @Test
    void settingAllKeepsEvenABlankDate() throws Exception {
        putAsAlice(MQPMO_SET_ALL_CONTEXT);
        putAsAlice(MQPMO_SET_IDENTITY_CONTEXT);
        Handle handle = client.open(queue);

        MQMessage all = handle.getMessage(MQGMO_NO_WAIT);
        assertEquals("alice badge billing", context(all));
        assertNull(all.putDateTime);

        MQMessage identity = handle.getMessage(MQGMO_NO_WAIT);
        assertTrue(context(identity).startsWith("alice badge "));
        assertNotEquals("billing", identity.putApplicationName.trim());
        assertNotNull(identity.putDateTime);
    }

    @Test
    void contextOfTheLastGetCanBePassedOn() throws Exception {
        putAsAlice(MQPMO_SET_ALL_CONTEXT);
        Handle input = client.open(queue, MQOO_INPUT_SHARED | MQOO_BROWSE | MQOO_SAVE_ALL_CONTEXT);
        Handle output = Handle.open(input.manager(), queue, MQOO_OUTPUT | MQOO_PASS_ALL_CONTEXT);
        input.get(MQGMO_BROWSE_FIRST);
        assertFails(MQRC_CONTEXT_NOT_AVAILABLE, () -> pass(input, output, MQPMO_PASS_ALL_CONTEXT));

        input.get();
        pass(input, output, MQPMO_PASS_ALL_CONTEXT);
        pass(input, output, MQPMO_PASS_IDENTITY_CONTEXT);

        assertEquals("alice badge billing", context(input.getMessage(MQGMO_NO_WAIT)));
        MQMessage identity = input.getMessage(MQGMO_NO_WAIT);
        assertTrue(context(identity).startsWith("alice badge "));
        assertNotEquals("billing", identity.putApplicationName.trim());
        assertFails(MQRC_CONTEXT_HANDLE_ERROR, () -> pass(output, output, MQPMO_PASS_ALL_CONTEXT));
    }

    @Test
    void alternateUserOfAnOpenOrAPut1IsTheMessagesUser() throws Exception {
        server.mqsc("SET AUTHREC OBJTYPE(QUEUE) PROFILE(%s) PRINCIPAL('bob','carol') AUTHADD(PUT)".formatted(queue));
        MQQueueManager manager = client.connect();
        manager.accessQueue(queue, MQOO_OUTPUT | MQOO_ALTERNATE_USER_AUTHORITY, null, null, "bob").put(message("a"));
        manager.put(queue, null, message("b"), putOptions(MQPMO_ALTERNATE_USER_AUTHORITY), "carol");

        Handle handle = client.open(queue);
        assertEquals("bob", handle.getMessage(MQGMO_NO_WAIT).userId.trim());
        assertEquals("carol", handle.getMessage(MQGMO_NO_WAIT).userId.trim());
    }

    private void putAsAlice(int option) throws IOException, MQException {
        MQMessage message = message("a");
        message.userId = "alice";
        message.applicationIdData = "badge";
        message.putApplicationName = "billing";
        client.open(queue, MQOO_OUTPUT | MQOO_SET_ALL_CONTEXT).queue().put(message, putOptions(option));
    }

    private static void pass(Handle from, Handle to, int option) throws IOException, MQException {
        MQPutMessageOptions options = putOptions(option);
        options.contextReference = from.queue();
        to.queue().put(message("passed"), options);
    }

    private static String context(MQMessage message) {
        return message.userId.trim() + " " + message.applicationIdData.trim() + " " + message.putApplicationName.trim();
    }
}
