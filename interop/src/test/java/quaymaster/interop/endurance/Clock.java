package quaymaster.interop.endurance;

import static com.ibm.mq.constants.MQConstants.MQFB_EXPIRATION;
import static com.ibm.mq.constants.MQConstants.MQGMO_NO_PROPERTIES;
import static com.ibm.mq.constants.MQConstants.MQGMO_NO_SYNCPOINT;
import static com.ibm.mq.constants.MQConstants.MQGMO_SYNCPOINT;
import static com.ibm.mq.constants.MQConstants.MQGMO_WAIT;
import static com.ibm.mq.constants.MQConstants.MQOO_INPUT_SHARED;
import static com.ibm.mq.constants.MQConstants.MQOO_INQUIRE;
import static com.ibm.mq.constants.MQConstants.MQOO_OUTPUT;
import static com.ibm.mq.constants.MQConstants.MQRC_NO_MSG_AVAILABLE;
import static com.ibm.mq.constants.MQConstants.MQRO_EXPIRATION;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.ibm.mq.MQException;
import com.ibm.mq.MQGetMessageOptions;
import com.ibm.mq.MQMessage;
import com.ibm.mq.MQQueueManager;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Stream;
import javax.jms.JMSContext;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Server;

/** The server's own time of day, which libfaketime lets a test set. No other process sees it. */
final class Clock {
    private static final Duration JUMP = Duration.ofHours(3);
    /** For a get's wait, a rest after a backout and the statistics. It outlasts the making of a jump. */
    private static final Duration INTERVAL = Duration.ofSeconds(5);
    private static final Duration LATENESS_MAX = Duration.ofSeconds(4);
    private static final String STATISTICS = "SYSTEM.ADMIN.STATISTICS.QUEUE";

    private final Path file;
    private Duration offset = Duration.ZERO;
    private Endpoint endpoint;
    private String plain;
    private String resting;
    private String reports;

    Clock(Path folder) throws IOException {
        file = folder.resolve("faketime");
        write();
    }

    Map<String, String> environment() throws IOException {
        try (Stream<Path> folders = Files.list(Path.of("/usr/lib"))) {
            Path library = folders.map(folder -> folder.resolve("faketime/libfaketimeMT.so.1")).filter(Files::exists)
                    .findAny().orElseThrow(() -> new AssertionError("It needs: sudo apt-get install libfaketime"));
            return Map.of("LD_PRELOAD", library.toString(), "FAKETIME_TIMESTAMP_FILE", file.toString(),
                    "FAKETIME_CACHE_DURATION", "1", "FAKETIME_DONT_FAKE_MONOTONIC", "1", "NO_FAKE_STAT", "1");
        }
    }

    void prepare(Server server) throws Exception {
        server.mqsc("ALTER QMGR STATMQI(ON) STATINT(%d)".formatted(INTERVAL.toSeconds()));
        endpoint = new Endpoint(server.endpoint().port(), server.defineChannel());
        plain = server.defineQueue();
        resting = server.defineQueue("BODELAY(%d)".formatted(INTERVAL.toMillis()));
        reports = server.defineQueue();
    }

    /** Sets it back to before the true time, forward to beyond it, and right again. */
    void jumpAbout() throws Exception {
        MQQueueManager manager = endpoint.connect(Server.NAME);
        setBack(manager, JUMP);
        setForward(manager, JUMP.multipliedBy(2));
        setBack(manager, JUMP);
        manager.disconnect();
    }

    /** Intervals keep their lengths. */
    private void setBack(MQQueueManager manager, Duration step) throws Exception {
        Handle rest = open(manager, resting);
        rest.put("again");
        rest.get(MQGMO_SYNCPOINT);
        long start = System.nanoTime();
        manager.backout();
        Task waiting = jump(manager, step.negated());
        Handle statistics = open(manager, STATISTICS);
        while (statistics.depth() > 0) {
            statistics.getMessage(MQGMO_NO_SYNCPOINT);
        }
        get(rest, INTERVAL.plus(LATENESS_MAX));
        assertTrue(System.nanoTime() - start > INTERVAL.minusMillis(100).toNanos(), "The rest was cut short");
        get(statistics, INTERVAL.plus(LATENESS_MAX));
        waiting.join();
    }

    /** What falls due by the time of day does so at once, and an expired message is reported. */
    private void setForward(MQQueueManager manager, Duration step) throws Exception {
        Handle queue = open(manager, plain);
        MQMessage expiring = Handle.message("expiring");
        expiring.expiry = (int) (JUMP.toMillis() / 100);
        expiring.report = MQRO_EXPIRATION;
        expiring.replyToQueueName = reports;
        queue.queue().put(expiring);
        try (JMSContext context = endpoint.connectionFactory().createContext()) {
            context.createProducer().setDeliveryDelay(JUMP.toMillis()).send(context.createQueue(plain), "delayed");
        }
        Task waiting = jump(manager, step);
        assertEquals("delayed", Handle.text(get(queue, LATENESS_MAX)));
        assertEquals(MQFB_EXPIRATION, get(open(manager, reports), LATENESS_MAX).feedback);
        waiting.join();
    }

    /** Once a put shows the new time, returns a get that was waiting, and that must wait neither more nor less. */
    private Task jump(MQQueueManager manager, Duration step) throws Exception {
        MQQueueManager other = endpoint.connect(Server.NAME);
        Handle empty = open(other, "SYSTEM.DEFAULT.MODEL.QUEUE");
        Task waiting = Task.start(() -> {
            long start = System.nanoTime();
            assertEquals(MQRC_NO_MSG_AVAILABLE, assertThrows(MQException.class, () -> get(empty, INTERVAL)).reasonCode);
            Duration late = Duration.ofNanos(System.nanoTime() - start).minus(INTERVAL);
            assertTrue(!late.isNegative() && late.compareTo(LATENESS_MAX) < 0, "The wait was out by " + late);
            other.disconnect();
        });
        offset = offset.plus(step);
        write();
        Handle probe = open(manager, "SYSTEM.DEFAULT.MODEL.QUEUE");
        Await.until("the server has the new time", () -> {
            probe.put("now");
            Instant put = probe.getMessage(MQGMO_NO_SYNCPOINT).putDateTime.toInstant();
            return Duration.between(put, Instant.now().plus(offset)).abs().toMinutes() == 0;
        });
        return waiting;
    }

    private void write() throws IOException {
        Path draft = Files.writeString(file.resolveSibling("faketime.new"), "%+d%n".formatted(offset.toSeconds()));
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }

    private static Handle open(MQQueueManager manager, String queue) throws MQException {
        return Handle.open(manager, queue, MQOO_OUTPUT | MQOO_INPUT_SHARED | MQOO_INQUIRE);
    }

    private static MQMessage get(Handle handle, Duration wait) throws MQException {
        MQGetMessageOptions options = Handle.getOptions(MQGMO_WAIT | MQGMO_NO_SYNCPOINT | MQGMO_NO_PROPERTIES);
        options.waitInterval = (int) wait.toMillis();
        MQMessage message = new MQMessage();
        handle.queue().get(message, options);
        return message;
    }
}
