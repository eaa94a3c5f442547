package quaymaster.interop.mqi;

import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQPMO_NONE;
import static com.ibm.mq.constants.CMQC.MQPMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQPMRF_CORREL_ID;
import static com.ibm.mq.constants.CMQC.MQPMRF_MSG_ID;
import static com.ibm.mq.constants.CMQC.MQRC_MULTIPLE_REASONS;
import static com.ibm.mq.constants.CMQC.MQRC_NONE;
import static com.ibm.mq.constants.CMQC.MQRC_OPEN_FAILED;
import static com.ibm.mq.constants.CMQC.MQRC_Q_FULL;
import static com.ibm.mq.constants.CMQC.MQRC_UNKNOWN_OBJECT_NAME;
import static com.ibm.mq.constants.CMQC.MQ_CORREL_ID_LENGTH;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Handle.putOptions;
import static quaymaster.interop.fixture.Reasons.assertWarns;

import com.ibm.mq.MQDistributionList;
import com.ibm.mq.MQDistributionListItem;
import com.ibm.mq.MQMessage;
import com.ibm.mq.MQPutMessageOptions;
import com.ibm.mq.MQQueueManager;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Server;

/** One put to several queues. */
@EachMode
final class DistributionListTest extends InteropTest {
    DistributionListTest(Mode mode) {
        super(mode);
    }

    @Test
    void eachQueueGetsACopyWithTheIdsOfItsItem() throws Exception {
        MQDistributionListItem[] items = items(queue, server.defineQueue());
        items[1].correlationId = Arrays.copyOf(new byte[] {7}, MQ_CORREL_ID_LENGTH);
        MQQueueManager manager = client.connect();
        assertTrue(manager.getDistributionListCapable());
        MQDistributionList list = manager.accessDistributionList(items, MQOO_OUTPUT);
        MQPutMessageOptions options = putOptions(MQPMO_SYNCPOINT);
        options.recordFields = MQPMRF_MSG_ID | MQPMRF_CORREL_ID;

        list.put(message("undone"), putOptions(MQPMO_SYNCPOINT));
        manager.backout();
        list.put(message("a"), options);
        manager.commit();
        list.close();

        assertFalse(Arrays.equals(items[0].messageId, items[1].messageId));
        for (MQDistributionListItem item : items) {
            Handle handle = client.open(item.queueName);
            MQMessage got = handle.getMessage(MQGMO_NO_WAIT);
            assertEquals("a", Handle.text(got));
            assertArrayEquals(item.messageId, got.messageId);
            assertEquals(item == items[1] ? 7 : 0, got.correlationId[0]);
            assertEquals(1, handle.queue().getOpenOutputCount());
        }
    }

    @Test
    void eachItemHasAnOutcomeOfItsOwn() throws Exception {
        MQDistributionListItem[] items = items(Server.freshName(), queue, server.defineQueue("MAXDEPTH(0)"));
        MQDistributionList list = client.connect().accessDistributionList(items, MQOO_OUTPUT);
        assertEquals(MQRC_UNKNOWN_OBJECT_NAME, items[0].reasonCode);
        assertEquals(1, list.getInvalidDestinationCount());

        assertWarns(MQRC_MULTIPLE_REASONS, () -> list.put(message("a"), putOptions(MQPMO_NONE)));

        assertEquals(List.of(MQRC_OPEN_FAILED, MQRC_NONE, MQRC_Q_FULL),
                Stream.of(items).map(item -> item.reasonCode).toList());
        assertEquals(List.of("a"), client.open(queue).drain());
    }

    @Test
    void listMayFillASegmentAndBeSpokenInEbcdic() throws Exception {
        try (Server own = Server.start("ALTER QMGR MAXHANDS(1000)"); Client foreign = new Client(own, mode)) {
            foreign.useCcsid(500);
            MQDistributionListItem[] items = items(Collections.nCopies(300, "DEV.QUEUE.1").toArray(String[]::new));

            foreign.connect().accessDistributionList(items, MQOO_OUTPUT).put(message("a"), putOptions(MQPMO_NONE));

            assertEquals(300, own.depth("DEV.QUEUE.1"));
        }
    }

    private static MQDistributionListItem[] items(String... queues) {
        return Stream.of(queues).map(name -> {
            MQDistributionListItem item = new MQDistributionListItem();
            item.queueName = name;
            return item;
        }).toArray(MQDistributionListItem[]::new);
    }
}
