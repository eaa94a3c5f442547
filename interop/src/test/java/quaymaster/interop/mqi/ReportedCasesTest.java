package quaymaster.interop.mqi;

import static com.ibm.mq.constants.CMQC.MQGMO_BROWSE_FIRST;
import static com.ibm.mq.constants.CMQC.MQGMO_BROWSE_NEXT;
import static com.ibm.mq.constants.CMQC.MQGMO_NONE;
import static com.ibm.mq.constants.CMQC.MQGMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQRC_DATA_LENGTH_ERROR;
import static com.ibm.mq.constants.CMQC.MQRC_NOT_AUTHORIZED;
import static com.ibm.mq.constants.CMQC.MQRC_NO_MSG_AVAILABLE;
import static com.ibm.mq.constants.CMQC.MQRC_OPTIONS_ERROR;
import static com.ibm.mq.constants.CMQC.MQRC_Q_MGR_NAME_ERROR;
import static com.ibm.mq.constants.CMQC.MQRC_TRUNCATED_MSG_FAILED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Handle.getOptions;
import static quaymaster.interop.fixture.Reasons.assertFails;
import static quaymaster.interop.fixture.Reasons.assertWarns;

import com.ibm.mq.MQMessage;
import com.ibm.mq.MQQueue;
import java.util.List;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;

/** Situations that users of IBM MQ have asked about in public, where no test of a feature has them. */
final class ReportedCasesTest extends InteropTest {
    @Test
    void oneCommitCoversTwoGets() throws Exception {
        Handle handle = client.open(queue);
        handle.put("a", "b");
        assertEquals(List.of("a", "b"), handle.getAll(MQGMO_SYNCPOINT));

        handle.manager().commit();
        handle.manager().backout();

        assertEquals(0, handle.depth());
    }

    @Test
    void getWithNoSyncpointOptionIsNotBackedOut() throws Exception {
        Handle handle = client.open(queue);
        handle.put("a");
        handle.get(MQGMO_NONE);

        handle.manager().backout();

        assertFails(MQRC_NO_MSG_AVAILABLE, handle::get);
    }

    @Test
    void browseCannotBeBothFirstAndNext() {
        assertFails(MQRC_OPTIONS_ERROR, () -> client.open(queue).get(MQGMO_BROWSE_FIRST | MQGMO_BROWSE_NEXT));
    }

    @Test
    void messageTooLongForTheChannelStaysOnTheQueue() throws Exception {
        Handle handle = client.open(queue);
        handle.put("x".repeat(100_000));

        try (Client narrow = new Client(server, mode, "MAXMSGL(50000)")) {
            MQQueue limited = narrow.open(queue).queue();
            assertFails(MQRC_DATA_LENGTH_ERROR, () -> limited.get(new MQMessage(), getOptions(MQGMO_NONE), 200_000));
            MQMessage start = new MQMessage();
            assertWarns(MQRC_TRUNCATED_MSG_FAILED, () -> limited.get(start, getOptions(MQGMO_NONE), 100));
            assertEquals(100_000, start.getTotalMessageLength());
        }
        assertEquals(100_000, handle.get().length());
    }

    @Test
    void queueManagersNameIsCaseSensitive() {
        assertFails(MQRC_Q_MGR_NAME_ERROR, () -> client.endpoint().connect("qm1"));
    }

    @Test
    void applicationCannotOpenTheCommandQueue() {
        assertFails(MQRC_NOT_AUTHORIZED, () -> client.open("SYSTEM.ADMIN.COMMAND.QUEUE", MQOO_OUTPUT));
    }
}
