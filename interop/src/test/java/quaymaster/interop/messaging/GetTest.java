package quaymaster.interop.messaging;

import static com.ibm.mq.constants.CMQC.MQGMO_ACCEPT_TRUNCATED_MSG;
import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQGMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQGMO_WAIT;
import static com.ibm.mq.constants.CMQC.MQMF_LAST_MSG_IN_GROUP;
import static com.ibm.mq.constants.CMQC.MQMF_LAST_SEGMENT;
import static com.ibm.mq.constants.CMQC.MQMF_MSG_IN_GROUP;
import static com.ibm.mq.constants.CMQC.MQMF_SEGMENT;
import static com.ibm.mq.constants.CMQC.MQMF_SEGMENTATION_ALLOWED;
import static com.ibm.mq.constants.CMQC.MQOO_INPUT_SHARED;
import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQQA_GET_ALLOWED;
import static com.ibm.mq.constants.CMQC.MQQA_GET_INHIBITED;
import static com.ibm.mq.constants.CMQC.MQRC_GET_INHIBITED;
import static com.ibm.mq.constants.CMQC.MQRC_NO_MSG_AVAILABLE;
import static com.ibm.mq.constants.CMQC.MQRC_OBJECT_CHANGED;
import static com.ibm.mq.constants.CMQC.MQRC_Q_DELETED;
import static com.ibm.mq.constants.CMQC.MQRC_TRUNCATED_MSG_ACCEPTED;
import static com.ibm.mq.constants.CMQC.MQRC_TRUNCATED_MSG_FAILED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Handle.getOptions;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Reasons.assertFails;
import static quaymaster.interop.fixture.Reasons.assertWarns;

import com.ibm.mq.MQException;
import com.ibm.mq.MQGetMessageOptions;
import com.ibm.mq.MQMessage;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;

/** MQGET through the base classes. */
@EachMode
final class GetTest extends InteropTest {
    private Handle handle;

    GetTest(Mode mode) {
        super(mode);
    }

    @BeforeEach
    void open() throws MQException {
        handle = client.open(queue);
    }

    @Test
    void matchesByMessageId() throws Exception {
        handle.put("a");
        MQMessage sent = message("b");
        handle.queue().put(sent);

        MQMessage wanted = new MQMessage();
        wanted.messageId = sent.messageId;
        assertEquals("b", handle.getMatching(wanted, MQGMO_WAIT));
        assertEquals(List.of("a"), handle.drain());
    }

    @Test
    void matchesByCorrelationId() throws Exception {
        for (int id = 1; id <= 3; id++) {
            handle.queue().put(correlated(message("reply " + id), id));
        }

        assertEquals("reply 2", handle.getMatching(correlated(new MQMessage(), 2), MQGMO_NO_WAIT));
        assertFails(MQRC_NO_MSG_AVAILABLE, () -> handle.getMatching(correlated(new MQMessage(), 2), MQGMO_WAIT));
        assertEquals(List.of("reply 1", "reply 3"), handle.drain());
    }

    @Test
    void waitingGetTakesOnlyTheMessageThatItMatches() throws Exception {
        MQMessage wanted = correlated(new MQMessage(), 2);
        Background<String> waiting = client.startWaiting(() -> handle.awaitMatching(wanted));

        Handle replier = client.open(queue);
        replier.queue().put(correlated(message("another's"), 1));
        replier.queue().put(correlated(message("mine"), 2));

        assertEquals("mine", waiting.result());
        assertEquals(List.of("another's"), handle.drain());
    }

    @Test
    void messageTooLongForTheBufferStays() throws Exception {
        String text = "x".repeat(5000);
        handle.put(text);

        MQMessage cut = new MQMessage();
        assertWarns(MQRC_TRUNCATED_MSG_FAILED, () -> handle.queue().get(cut, getOptions(MQGMO_WAIT), 100));

        assertEquals(100, cut.getMessageLength());
        assertEquals(5000, cut.getTotalMessageLength());
        assertEquals(List.of(text), handle.drain());
    }

    @Test
    void acceptingTruncationRemovesTheMessage() throws Exception {
        handle.put("x".repeat(5000));

        MQMessage cut = new MQMessage();
        MQGetMessageOptions accept = getOptions(MQGMO_ACCEPT_TRUNCATED_MSG);
        assertWarns(MQRC_TRUNCATED_MSG_ACCEPTED, () -> handle.queue().get(cut, accept, 100));

        assertEquals("x".repeat(100), Handle.text(cut));
        assertEquals(0, handle.depth());
    }

    @Test
    void inhibitedGetFailsUntilItIsAllowed() throws Exception {
        handle.put("a");

        handle.queue().setInhibitGet(MQQA_GET_INHIBITED);
        assertFails(MQRC_GET_INHIBITED, handle::get);
        assertFails(MQRC_GET_INHIBITED, handle::await);

        handle.queue().setInhibitGet(MQQA_GET_ALLOWED);
        assertEquals("a", handle.get());
    }

    @Test
    void inhibitingEndsAWait() throws Exception {
        Background<String> waiting = client.startWaiting(handle::await);

        alterQueue("GET(DISABLED)");

        assertFails(MQRC_GET_INHIBITED, waiting::result);
    }

    @Test
    void deletedQueueFailsAWaitAndLaterGets() throws Exception {
        Handle creator = client.open(server.define("QMODEL", "DEFTYPE(TEMPDYN) SHARE"), MQOO_OUTPUT);
        Handle getter = client.open(creator.name());
        Background<String> waiting = client.startWaiting(getter::await);

        creator.queue().close();

        assertFails(MQRC_Q_DELETED, waiting::result);
        assertFails(MQRC_Q_DELETED, getter::get);
        assertFails(MQRC_Q_DELETED, getter::await);
    }

    @Test
    void forcedChangeFailsGetsOnOldHandles() throws Exception {
        String alias = server.define("QALIAS", "TARGET(" + queue + ")");
        Handle getter = client.open(alias, MQOO_INPUT_SHARED);

        server.mqsc("ALTER QALIAS(" + alias + ") TARGET(DEV.QUEUE.1) FORCE");

        assertFails(MQRC_OBJECT_CHANGED, getter::get);
        assertFails(MQRC_OBJECT_CHANGED, getter::await);
    }

    @Test
    void reportsGroupAndSegmentStatus() throws Exception {
        assertEquals("GS ", statusOf(MQMF_MSG_IN_GROUP | MQMF_SEGMENT));
        assertEquals("LLA", statusOf(MQMF_LAST_MSG_IN_GROUP | MQMF_LAST_SEGMENT | MQMF_SEGMENTATION_ALLOWED));
    }

    @Test
    void backoutReturnsAMessageAndCommitRemovesIt() throws Exception {
        handle.put("a");
        assertEquals(0, handle.getMessage(MQGMO_SYNCPOINT).backoutCount);

        handle.manager().backout();
        assertEquals(1, handle.getMessage(MQGMO_SYNCPOINT).backoutCount);

        handle.manager().commit();
        handle.manager().backout();
        assertFails(MQRC_NO_MSG_AVAILABLE, handle::get);
    }

    /** The three status characters that a get returns for a message put with these flags. */
    private String statusOf(int messageFlags) throws Exception {
        MQMessage message = message("a");
        message.messageFlags = messageFlags;
        handle.queue().put(message);

        MQGetMessageOptions returned = getOptions(MQGMO_NO_WAIT);
        handle.queue().get(new MQMessage(), returned);
        return "" + returned.groupStatus + returned.segmentStatus + returned.segmentation;
    }

    private static MQMessage correlated(MQMessage message, int id) {
        message.correlationId = new byte[] {(byte) id};
        return message;
    }
}
