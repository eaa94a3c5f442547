package quaymaster.interop.messaging;

import static com.ibm.mq.constants.CMQC.MQGMO_BROWSE_FIRST;
import static com.ibm.mq.constants.CMQC.MQGMO_BROWSE_MSG_UNDER_CURSOR;
import static com.ibm.mq.constants.CMQC.MQGMO_BROWSE_NEXT;
import static com.ibm.mq.constants.CMQC.MQGMO_LOCK;
import static com.ibm.mq.constants.CMQC.MQGMO_MSG_UNDER_CURSOR;
import static com.ibm.mq.constants.CMQC.MQGMO_UNLOCK;
import static com.ibm.mq.constants.CMQC.MQGMO_WAIT;
import static com.ibm.mq.constants.CMQC.MQRC_NO_MSG_UNDER_CURSOR;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Reasons.assertFails;

import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;

/** Browse cursors and locks, through the base classes. */
@EachMode
final class BrowseTest extends InteropTest {
    private Handle handle;

    BrowseTest(Mode mode) {
        super(mode);
    }

    @BeforeEach
    void putThreeMessages() throws Exception {
        handle = client.open(queue);
        handle.put("a", "b", "c");
    }

    @Test
    void cursorMovesOnAndStartsAgain() throws Exception {
        assertEquals(List.of("a", "b", "c"), handle.getAll(MQGMO_BROWSE_NEXT | MQGMO_WAIT));
        assertEquals("a", handle.get(MQGMO_BROWSE_FIRST));
        assertEquals("a", handle.get(MQGMO_BROWSE_FIRST | MQGMO_WAIT));
        assertEquals("b", handle.get(MQGMO_BROWSE_NEXT));
        assertEquals(3, handle.depth());
    }

    @Test
    void cursorKeepsItsPlaceWhenItsMessageIsTaken() throws Exception {
        handle.get(MQGMO_BROWSE_FIRST);
        handle.get(MQGMO_BROWSE_NEXT);

        assertEquals("b", handle.get(MQGMO_BROWSE_MSG_UNDER_CURSOR));
        assertEquals("b", handle.get(MQGMO_MSG_UNDER_CURSOR));
        assertFails(MQRC_NO_MSG_UNDER_CURSOR, () -> handle.get(MQGMO_MSG_UNDER_CURSOR));

        assertEquals("c", handle.get(MQGMO_BROWSE_NEXT));
        assertEquals(List.of("a", "c"), handle.drain());
    }

    @Test
    void lockHidesAMessageFromOtherHandles() throws Exception {
        Handle other = client.open(queue);

        assertEquals("a", handle.get(MQGMO_BROWSE_FIRST | MQGMO_WAIT | MQGMO_LOCK));
        assertEquals("b", other.get(MQGMO_BROWSE_FIRST));

        handle.getMessage(MQGMO_UNLOCK);
        assertEquals("a", other.get(MQGMO_BROWSE_FIRST));
    }

    @Test
    void closingFreesALock() throws Exception {
        handle.get(MQGMO_BROWSE_FIRST | MQGMO_LOCK);

        handle.queue().close();

        assertEquals(List.of("a", "b", "c"), client.open(queue).drain());
    }
}
