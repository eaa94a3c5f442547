package quaymaster.interop.mqi;

import static com.ibm.mq.constants.CMQC.MQGI_NONE;
import static com.ibm.mq.constants.CMQC.MQGMO_ALL_MSGS_AVAILABLE;
import static com.ibm.mq.constants.CMQC.MQGMO_BROWSE_FIRST;
import static com.ibm.mq.constants.CMQC.MQGMO_BROWSE_NEXT;
import static com.ibm.mq.constants.CMQC.MQGMO_COMPLETE_MSG;
import static com.ibm.mq.constants.CMQC.MQGMO_LOGICAL_ORDER;
import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQGMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQGMO_WAIT;
import static com.ibm.mq.constants.CMQC.MQMF_LAST_MSG_IN_GROUP;
import static com.ibm.mq.constants.CMQC.MQMF_LAST_SEGMENT;
import static com.ibm.mq.constants.CMQC.MQMF_MSG_IN_GROUP;
import static com.ibm.mq.constants.CMQC.MQMF_NONE;
import static com.ibm.mq.constants.CMQC.MQMF_SEGMENT;
import static com.ibm.mq.constants.CMQC.MQMF_SEGMENTATION_ALLOWED;
import static com.ibm.mq.constants.CMQC.MQMO_MATCH_GROUP_ID;
import static com.ibm.mq.constants.CMQC.MQMO_MATCH_MSG_SEQ_NUMBER;
import static com.ibm.mq.constants.CMQC.MQPER_PERSISTENT;
import static com.ibm.mq.constants.CMQC.MQPMO_LOGICAL_ORDER;
import static com.ibm.mq.constants.CMQC.MQPMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQRC_INCOMPLETE_GROUP;
import static com.ibm.mq.constants.CMQC.MQRC_INCONSISTENT_PERSISTENCE;
import static com.ibm.mq.constants.CMQC.MQRC_INCONSISTENT_UOW;
import static com.ibm.mq.constants.CMQC.MQWI_UNLIMITED;
import static com.ibm.mq.constants.CMQC.MQ_GROUP_ID_LENGTH;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static quaymaster.interop.fixture.Handle.getOptions;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Handle.putOptions;
import static quaymaster.interop.fixture.Reasons.assertFails;
import static quaymaster.interop.fixture.Reasons.assertWarns;

import com.ibm.mq.MQException;
import com.ibm.mq.MQGetMessageOptions;
import com.ibm.mq.MQMessage;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;

/** Groups, segments and logical order. */
@EachMode
final class GroupTest extends InteropTest {
    private Handle handle;

    GroupTest(Mode mode) {
        super(mode);
    }

    @BeforeEach
    void open() throws MQException {
        handle = client.open(queue);
    }

    @Test
    void logicalOrderNumbersAGroupAndKeepsItTogether() throws Exception {
        MQMessage first = putInOrder("a1", MQMF_MSG_IN_GROUP);
        client.open(queue).put("single");
        MQMessage last = putInOrder("a2", MQMF_LAST_MSG_IN_GROUP);

        assertFalse(Arrays.equals(MQGI_NONE, first.groupId));
        assertArrayEquals(first.groupId, last.groupId);
        assertEquals(2, last.messageSequenceNumber);
        assertEquals(List.of("a1", "a2", "single"), handle.getAll(MQGMO_BROWSE_NEXT | MQGMO_LOGICAL_ORDER));
        assertEquals(List.of("a1", "a2", "single"), handle.getAll(MQGMO_LOGICAL_ORDER));
    }

    @Test
    void waitForAWholeGroupEndsWithItsMissingMessage() throws Exception {
        int whole = MQGMO_LOGICAL_ORDER | MQGMO_ALL_MSGS_AVAILABLE;
        handle.queue().put(member("third", 3, MQMF_LAST_MSG_IN_GROUP));
        handle.queue().put(member("first", 1, MQMF_MSG_IN_GROUP));
        Handle getter = client.open(queue);
        assertEquals(List.of(), getter.getAll(whole));
        MQGetMessageOptions options = getOptions(whole | MQGMO_WAIT);
        options.waitInterval = MQWI_UNLIMITED;
        Background<String> waiting = client.startWaiting(() -> {
            MQMessage got = new MQMessage();
            getter.queue().get(got, options);
            return Handle.text(got);
        });

        handle.queue().put(member("second", 2, MQMF_MSG_IN_GROUP));

        assertEquals("first", waiting.result());
        assertEquals(List.of("second", "third"), getter.getAll(whole));
    }

    @Test
    void groupIdAndSequenceNumberCanBeMatched() throws Exception {
        handle.put("single");
        handle.queue().put(member("first", 1, MQMF_MSG_IN_GROUP));
        handle.queue().put(member("second", 2, MQMF_LAST_MSG_IN_GROUP));
        MQMessage wanted = member("", 2, MQMF_NONE);
        MQGetMessageOptions options = getOptions(MQGMO_NO_WAIT);
        options.matchOptions = MQMO_MATCH_GROUP_ID | MQMO_MATCH_MSG_SEQ_NUMBER;

        handle.queue().get(wanted, options);

        assertEquals("second", Handle.text(wanted));
    }

    @Test
    void backoutRestoresThePlaceInAGroup() throws Exception {
        putInOrder("first", MQMF_MSG_IN_GROUP);
        putInOrder("second", MQMF_LAST_MSG_IN_GROUP);
        assertEquals("first", handle.get(MQGMO_LOGICAL_ORDER | MQGMO_SYNCPOINT));

        handle.manager().backout();

        assertEquals(List.of("first", "second"), handle.getAll(MQGMO_LOGICAL_ORDER | MQGMO_SYNCPOINT));
    }

    @Test
    void openGroupMustBeContinuedInKind() throws Exception {
        putInOrder("first", MQMF_MSG_IN_GROUP);

        assertFails(MQRC_INCOMPLETE_GROUP, () -> putInOrder("stranger", MQMF_NONE));
        MQMessage next = member("second", 2, MQMF_MSG_IN_GROUP);
        assertFails(MQRC_INCONSISTENT_UOW,
                () -> handle.queue().put(next, putOptions(MQPMO_LOGICAL_ORDER | MQPMO_SYNCPOINT)));
        next.persistence = MQPER_PERSISTENT;
        assertFails(MQRC_INCONSISTENT_PERSISTENCE, () -> handle.queue().put(next, putOptions(MQPMO_LOGICAL_ORDER)));
        assertWarns(MQRC_INCOMPLETE_GROUP, handle.queue()::close);
    }

    @Test
    void segmentsAreJoinedOnceAllAreThere() throws Exception {
        putInOrder("one ", MQMF_SEGMENT);
        assertEquals(4, putInOrder("two ", MQMF_SEGMENT).offset);
        assertEquals(List.of(), client.open(queue).getAll(MQGMO_COMPLETE_MSG));

        putInOrder("three", MQMF_LAST_SEGMENT);

        assertEquals(List.of("one two three"), handle.getAll(MQGMO_COMPLETE_MSG));
        assertEquals(0, handle.depth());
    }

    @Test
    void queueManagerCutsAMessageThatIsTooLongForTheQueue() throws Exception {
        alterQueue("MAXMSGL(4100)");
        String text = "0123456789".repeat(1000);
        MQMessage whole = message(text);
        whole.messageFlags = MQMF_SEGMENTATION_ALLOWED;
        handle.queue().put(whole);

        assertEquals(3, handle.depth());
        assertEquals(text.substring(0, 4096), handle.get(MQGMO_BROWSE_FIRST));
        assertEquals(text, handle.get(MQGMO_COMPLETE_MSG));
    }

    private MQMessage putInOrder(String text, int flags) throws IOException, MQException {
        MQMessage message = message(text);
        message.messageFlags = flags;
        handle.queue().put(message, putOptions(MQPMO_LOGICAL_ORDER));
        return message;
    }

    private static MQMessage member(String text, int number, int flags) throws IOException {
        MQMessage message = message(text);
        message.groupId = Arrays.copyOf("group".getBytes(US_ASCII), MQ_GROUP_ID_LENGTH);
        message.messageSequenceNumber = number;
        message.messageFlags = flags;
        return message;
    }
}
