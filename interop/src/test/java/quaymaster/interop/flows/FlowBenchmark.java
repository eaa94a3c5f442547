package quaymaster.interop.flows;

import static com.ibm.mq.constants.CMQC.MQOO_INQUIRE;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.ibm.mq.MQQueue;
import com.ibm.mq.MQQueueManager;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import javax.jms.DeliveryMode;
import javax.jms.JMSContext;
import javax.jms.JMSProducer;
import javax.jms.Queue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import quaymaster.interop.fixture.Processes;
import quaymaster.interop.fixture.Server;

/**
 * A queue-to-queue flow beside {@link PlainLoop}, each in a process of its own with one commit to a message. Only the
 * second half of the messages is timed, so that the JVM is warm. It runs only when it is named.
 */
final class FlowBenchmark {
    private static final int MESSAGES = Integer.getInteger("flow.messages", 40_000);
    private static final int ROUNDS = Integer.getInteger("flow.rounds", 3);
    private static final int BATCH = 500;
    private static final long POLL_MILLIS = 50;

    @TempDir
    private Path folder;

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS) // Its length is a property.
    void measure() throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            for (int mode : new int[] {DeliveryMode.PERSISTENT, DeliveryMode.NON_PERSISTENT}) {
                measure(mode, true);
                measure(mode, false);
            }
        }
    }

    private void measure(int mode, boolean isFlow) throws Exception {
        try (Server server = Server.start()) {
            String input = server.defineQueue("MAXDEPTH(999999999)");
            String output = server.defineQueue("MAXDEPTH(999999999)");
            fill(server, input, mode);
            Process mover = isFlow
                    ? Runner.start(server, folder, input, "{ put = '%s' }".formatted(output)).process()
                    : startLoop(server, input, output);
            try {
                double rate = rate(server, output, mover);
                System.out.printf("MEASURED %-8s %-14s %6.0f messages/s, %s%n", isFlow ? "flow" : "JMS loop",
                        mode == DeliveryMode.PERSISTENT ? "persistent" : "non-persistent", rate, peakMemory(mover));
            } finally {
                mover.destroyForcibly().onExit().join();
            }
        }
    }

    private static void fill(Server server, String name, int mode) throws Exception {
        try (JMSContext context = server.endpoint().connectionFactory().createContext(JMSContext.SESSION_TRANSACTED)) {
            JMSProducer producer = context.createProducer().setDeliveryMode(mode);
            Queue queue = context.createQueue(name);
            for (int number = 1; number <= MESSAGES; number++) {
                producer.send(queue, "x".repeat(1024));
                if (number % BATCH == 0 || number == MESSAGES) {
                    context.commit();
                }
            }
        }
    }

    /** The tests' own JVM has its optimising compiler off. */
    private Process startLoop(Server server, String input, String output) throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        return Processes.start(new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"),
                PlainLoop.class.getName(), String.valueOf(server.endpoint().port()), input, output)
                .redirectErrorStream(true).redirectOutput(folder.resolve("loop.txt").toFile()));
    }

    private static double rate(Server server, String output, Process mover) throws Exception {
        MQQueueManager manager = server.endpoint().connect(Server.NAME);
        MQQueue queue = manager.accessQueue(output, MQOO_INQUIRE);
        int first = awaitDepth(queue, MESSAGES / 2, mover);
        long start = System.nanoTime();
        int last = awaitDepth(queue, MESSAGES, mover);
        double rate = (last - first) * 1e9 / (System.nanoTime() - start);
        manager.disconnect();
        return rate;
    }

    private static int awaitDepth(MQQueue queue, int wanted, Process mover) throws Exception {
        int depth = queue.getCurrentDepth();
        for (; depth < wanted; depth = queue.getCurrentDepth()) {
            assertTrue(mover.isAlive(), "The mover has ended");
            Thread.sleep(POLL_MILLIS);
        }
        return depth;
    }

    private static String peakMemory(Process process) throws Exception {
        String status = Files.readString(Path.of("/proc", String.valueOf(process.pid()), "status"));
        return "peak " + Long.parseLong(status.replaceAll("(?s).*VmHWM:\\s*(\\d+).*", "$1")) / 1024 + " MiB";
    }
}
