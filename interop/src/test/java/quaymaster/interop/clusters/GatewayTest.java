package quaymaster.interop.clusters;

import static com.ibm.mq.constants.CMQC.MQOO_INPUT_SHARED;
import static com.ibm.mq.constants.CMQC.MQOO_INQUIRE;
import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQRC_UNKNOWN_OBJECT_NAME;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQQueueManager;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Estate;
import quaymaster.interop.fixture.Handle;

/** A gateway that has no queue of its own, in front of two members that each have an alias of one. */
final class GatewayTest {
    private static final String SERVICE = "DEV.SERVICE";
    private static final String QUEUE = "DEV.QUEUE.1";

    @Test
    void putsAlternateAndGoOnWhenAMemberIsKilled(@TempDir Path data) throws Exception {
        try (Estate estate = new Estate(data)) {
            for (String name : List.of("ONE", "TWO", "GATE")) {
                estate.start(name);
            }
            String service = "DEFINE QALIAS(%s) TARGET(%s) CLUSTER(SHOP) DEFBIND(NOTFIXED) DEFPSIST(YES)";
            for (String name : List.of("ONE", "TWO")) {
                estate.mqsc(name, "ALTER QMGR REPOS(SHOP)", service.formatted(SERVICE, QUEUE));
            }
            join(estate, "ONE", "TWO");
            join(estate, "TWO", "ONE");
            Await.until("ONE knows both", () -> estate.mqsc("ONE", "DISPLAY QCLUSTER(*) ALL").contains("(TWO)"));
            join(estate, "GATE", "ONE");
            MQQueueManager gateway = estate.endpoint("GATE").connect("GATE");
            Handle handle = Handle.open(gateway, SERVICE, MQOO_OUTPUT);
            assertFails(MQRC_UNKNOWN_OBJECT_NAME, () -> Handle.open(gateway, "DEV.NOWHERE", MQOO_OUTPUT));

            handle.put("1", "2", "3", "4");
            assertEquals(List.of("1", "3"), take(estate, "ONE", 2));
            assertEquals(List.of("2", "4"), take(estate, "TWO", 2));

            estate.kill("TWO");
            awaitSender(estate, "STATUS(RETRYING)");
            handle.put("5", "6", "7");
            assertEquals(List.of("5", "6", "7"), take(estate, "ONE", 3));

            estate.start("TWO");
            awaitSender(estate, "STATUS(RUNNING)");
            handle.put("8", "8");
            assertEquals(List.of("8"), take(estate, "ONE", 1));
            assertEquals(List.of("8"), take(estate, "TWO", 1));
            gateway.disconnect();
        }
    }

    private static void join(Estate estate, String name, String repository) throws Exception {
        String channel = "DEFINE CHANNEL(TO.%s) CHLTYPE(%s) CONNAME('127.0.0.1(%d)') CLUSTER(SHOP) SHORTTMR(1) "
            + "SHORTRTY(100)";
        estate.mqsc(name,
            "SET CHLAUTH('TO.*') TYPE(ADDRESSMAP) ADDRESS('127.0.0.1') USERSRC(CHANNEL)",
            channel.formatted(name, "CLUSRCVR", estate.endpoint(name).port()),
            channel.formatted(repository, "CLUSSDR", estate.endpoint(repository).port()));
    }

    private static void awaitSender(Estate estate, String status) throws Exception {
        Await.until("TWO has " + status, () -> estate.mqsc("GATE", "DISPLAY CLUSQMGR(TWO) STATUS").contains(status));
    }

    private static List<String> take(Estate estate, String member, int count) throws Exception {
        MQQueueManager manager = estate.endpoint(member).connect(member);
        Handle handle = Handle.open(manager, QUEUE, MQOO_INPUT_SHARED | MQOO_INQUIRE);
        Await.untilEquals(count, handle::depth);
        List<String> texts = new ArrayList<>();
        while (texts.size() < count) {
            texts.add(handle.await());
        }
        manager.disconnect();
        return texts;
    }
}
