package quaymaster.interop.durability;

import static com.ibm.mq.constants.CMQC.MQGMO_BROWSE_NEXT;
import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQOO_BROWSE;
import static com.ibm.mq.constants.CMQC.MQOO_INPUT_SHARED;
import static com.ibm.mq.constants.CMQC.MQOO_INQUIRE;
import static com.ibm.mq.constants.CMQC.MQRC_NO_MSG_AVAILABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.fail;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQException;
import com.ibm.mq.MQQueueManager;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Isolated;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Server;

/** Kills a busy server at random moments, and after each recovery accounts for every message. */
@Isolated
final class KillTest {
    private static final Duration DURATION = Duration.ofSeconds(Long.getLong("kill.seconds", 8));
    private static final long SEED = Long.getLong("kill.seed", new Random().nextLong());
    private static final int ROUNDS_MIN = 6;

    /** So many messages are more than the log can hold, so most of them must be in pages. */
    private static final int DEEP = 2000;

    private static final String TRANSACTED = "DEV.TRANSACTED";
    private static final String UNTRANSACTED = "DEV.UNTRANSACTED";
    private static final String CONTESTED = "DEV.CONTESTED";
    private static final List<String> QUEUES = List.of(TRANSACTED, UNTRANSACTED, CONTESTED);

    private final List<Worker> producers = List.of(
            Worker.producer("batches 1", true, QUEUES),
            Worker.producer("batches 2", true, QUEUES),
            Worker.producer("singles 1", false, QUEUES),
            Worker.producer("singles 2", false, QUEUES));
    private final List<Worker> consumers = List.of(
            Worker.consumer("transacted", true, TRANSACTED),
            Worker.consumer("untransacted", false, UNTRANSACTED),
            Worker.consumer("rival", true, CONTESTED),
            Worker.mover("mover", CONTESTED, TRANSACTED));

    private final Random random = new Random(SEED);
    private final Map<Work.Outcome, Integer> outcomes = new TreeMap<>();
    private int depthMax;

    @AutoClose
    private Server server;

    @Test
    @Timeout(value = 7, unit = TimeUnit.DAYS) // Its length is a property, and each wait within it has a limit.
    void everyCommittedMessageSurvivesOnceAndInOrder() throws Exception {
        System.out.println("Kill test: -Dkill.seed=" + SEED);
        server = new Server();
        // A log of 1 MB makes checkpoints and the reuse of segments frequent.
        server.command("crtmqm", "-lf", "64", "-lp", "2", "-ls", "2", Server.NAME);
        server.resume();
        for (String queue : QUEUES) {
            server.mqsc("DEFINE QLOCAL(" + queue + ") MAXDEPTH(999999999)");
        }

        Instant end = Instant.now().plus(DURATION);
        List<Stamp> held = List.of();
        int round = 0;
        while (round < ROUNDS_MIN || Instant.now().isBefore(end)) {
            held = liveAndDie(++round, held);
        }

        assertEquals(held, read(MQGMO_NO_WAIT), "What was browsed cannot be got");
        System.out.printf("Kill test: %d rounds, depth up to %d, work %s%n", round, depthMax, outcomes);
    }

    /** One life of the server. Returns what the queues hold after it. */
    private List<Stamp> liveAndDie(int round, List<Stamp> before) throws Exception {
        List<Background<List<Work>>> shifts = startWorkers(round, before.size());
        Thread.sleep(50 + random.nextInt(600));
        for (Background<List<Work>> shift : shifts) {
            if (shift.isDone()) {
                server.assertAlive();
                fail("A connection broke before the kill, after this much work: " + shift.result().size());
            }
        }
        server.kill();

        List<Work> history = new ArrayList<>();
        for (Background<List<Work>> shift : shifts) {
            history.addAll(shift.result());
        }
        if (random.nextInt(3) == 0) {
            server.resumeAndKillAfter(Duration.ofMillis(random.nextInt(100)));
        }
        server.resume();

        List<Stamp> after = Background.start(() -> read(MQGMO_BROWSE_NEXT)).result();
        List<String> faults = Audit.faults(before, history, after);
        assertEquals(List.of(), faults.stream().limit(20).toList(), faults.size() + " faults in round " + round);
        history.forEach(work -> outcomes.merge(work.outcome, 1, Integer::sum));
        depthMax = Math.max(depthMax, after.size());
        return after;
    }

    /** Every sixth life begins by making the queues deep. Producers rest while there is a great backlog. */
    private List<Background<List<Work>>> startWorkers(int round, int depth) throws Exception {
        List<Background<List<Work>>> shifts = new ArrayList<>();
        if (depth < DEEP) {
            start(producers, shifts);
            if (round % ROUNDS_MIN == 2) {
                Await.until("the queues are deep", () -> server.depth(CONTESTED) * QUEUES.size() > DEEP);
            }
        }
        start(consumers, shifts);
        return shifts;
    }

    private void start(List<Worker> workers, List<Background<List<Work>>> shifts) throws MQException {
        for (Worker worker : workers) {
            shifts.add(worker.start(server.endpoint(), random.nextLong()));
        }
    }

    /** Browses or gets all that the queues hold, which must be as much as their depths say. */
    private List<Stamp> read(int options) throws IOException, MQException {
        List<Stamp> stamps = new ArrayList<>();
        MQQueueManager manager = server.endpoint().connect(Server.NAME);
        for (String queue : QUEUES) {
            Handle handle = Handle.open(manager, queue, MQOO_INPUT_SHARED | MQOO_BROWSE | MQOO_INQUIRE);
            for (int left = handle.depth(); left > 0; left--) {
                stamps.add(Stamp.read(queue, handle.getMessage(options)));
            }
            assertFails(MQRC_NO_MSG_AVAILABLE, () -> handle.getMessage(options));
        }
        manager.disconnect();
        return stamps;
    }
}
