package quaymaster.interop.messaging;

import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQPMO_ASYNC_RESPONSE;
import static com.ibm.mq.constants.CMQC.MQPMO_NEW_MSG_ID;
import static com.ibm.mq.constants.CMQC.MQPMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQQA_PUT_INHIBITED;
import static com.ibm.mq.constants.CMQC.MQRC_BACKED_OUT;
import static com.ibm.mq.constants.CMQC.MQRC_PUT_INHIBITED;
import static com.ibm.mq.constants.CMQC.MQRC_UNKNOWN_OBJECT_NAME;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Handle.putOptions;
import static quaymaster.interop.fixture.Reasons.assertFails;
import static quaymaster.interop.fixture.Reasons.assertWarns;

import com.ibm.mq.MQAsyncStatus;
import com.ibm.mq.MQException;
import com.ibm.mq.MQMessage;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Server;
import quaymaster.interop.fixture.Texts;

/** MQPUT1 and asynchronous puts, through the base classes. */
@EachMode
final class PutTest extends InteropTest {
    private Handle handle;

    PutTest(Mode mode) {
        super(mode);
    }

    @BeforeEach
    void open() throws MQException {
        handle = client.open(queue);
    }

    @Test
    void put1ReturnsTheMessageId() throws Exception {
        MQMessage sent = message("a");
        handle.manager().put(queue, sent);

        assertEquals("AMQ QM1         ", new String(sent.messageId, 0, 16, US_ASCII));
        assertArrayEquals(sent.messageId, handle.getMessage(MQGMO_NO_WAIT).messageId);
    }

    @Test
    void put1NeedsAQueue() {
        assertFails(MQRC_UNKNOWN_OBJECT_NAME, () -> handle.manager().put(Server.freshName(), message("a")));
    }

    @Test
    void asynchronousPutsArriveUnderTheIdsThatTheClientChose() throws Exception {
        List<String> ids = new ArrayList<>();
        for (String text : Texts.numbers(300)) {
            MQMessage message = message(text);
            handle.queue().put(message, putOptions(MQPMO_ASYNC_RESPONSE | MQPMO_NEW_MSG_ID));
            ids.add(HexFormat.of().formatHex(message.messageId));
        }

        assertEquals(300, Set.copyOf(ids).size());
        for (String id : ids) {
            assertEquals(id, HexFormat.of().formatHex(handle.getMessage(MQGMO_NO_WAIT).messageId));
        }
    }

    @Test
    void statusCountsAsynchronousPutsAndNamesTheFirstFailure() throws Exception {
        handle.put(MQPMO_ASYNC_RESPONSE, "a", "b", "c");
        handle.queue().setInhibitPut(MQQA_PUT_INHIBITED);
        handle.put(MQPMO_ASYNC_RESPONSE, "d");

        MQAsyncStatus status = handle.manager().getAsyncStatus();
        assertEquals(3, status.putSuccessCount);
        assertEquals(1, status.putFailureCount);
        assertEquals(MQRC_PUT_INHIBITED, status.reasonCode);
        assertEquals(queue, status.objectName.trim());

        MQAsyncStatus afterwards = handle.manager().getAsyncStatus();
        assertEquals(0, afterwards.putSuccessCount + afterwards.putFailureCount);
        assertEquals(List.of("a", "b", "c"), handle.drain());
    }

    @Test
    void failedAsynchronousPersistentPutSpoilsTheCommit() throws Exception {
        alterQueue("MAXDEPTH(1) DEFPSIST(YES)");
        Handle putter = client.open(queue);

        putter.put(MQPMO_ASYNC_RESPONSE | MQPMO_SYNCPOINT, "fits", "does not");

        assertWarns(MQRC_BACKED_OUT, putter.manager()::commit);
        assertEquals(0, putter.depth());
    }
}
