package quaymaster.interop.endurance;

import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.jms.DeliveryMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import quaymaster.interop.fixture.Server;

/**
 * Abuses one server in rounds, while well-behaved clients and an administrator work on it. docs/reliability.md has the
 * method. It runs only when it is named.
 */
final class Soak {
    private static final int MINUTES = Integer.getInteger("soak.minutes", 30);
    private static final Duration ROUND = Duration.ofSeconds(Integer.getInteger("soak.round.seconds", 225));
    private static final int CAP_MIB = Integer.getInteger("soak.cap", 1024);
    /** The allocator keeps a little more or less from one round to the next. */
    private static final int DRIFT_MIB = 32;
    private static final int DRIFT_DESCRIPTORS = 10;
    private static final Duration REST_MIN = Duration.ofSeconds(5);
    private static final Duration WAIT_MAX = Duration.ofSeconds(5);
    /** A listing of thousands of connections is work of its own. */
    private static final Duration COMMAND_MAX = Duration.ofSeconds(15);

    @TempDir
    private Path folder;

    private final Waits giants = new Waits("The large messages of one round");
    private final List<Long> restingMib = new ArrayList<>();
    private final List<Long> restingDescriptors = new ArrayList<>();

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS) // Its length is a property.
    void serverEndures() throws Exception {
        Clock clock = new Clock(folder);
        try (Server server = start(clock); Crowd crowd = new Crowd(server, folder)) {
            try {
                endure(server, clock, crowd);
            } finally {
                Files.writeString(Path.of("soak-server.txt"), server.console());
                server.assertAlive();
            }
        }
    }

    private static Server start(Clock clock) throws Exception {
        String largest = " " + Giants.MAXMSGL;
        Server server = Server.start(clock.environment(), "ALTER QMGR" + largest,
                "ALTER CHANNEL(%s) CHLTYPE(SVRCONN)".formatted(Server.CHANNEL) + largest,
                "ALTER QMODEL(SYSTEM.NDURABLE.MODEL.QUEUE)" + largest);
        Files.writeString(server.folder().resolve("qm.ini"),
                "TuningParameters:%n  MemoryLimitMB=%d%n".formatted(CAP_MIB), StandardOpenOption.APPEND);
        server.killAndResume();
        clock.prepare(server);
        return server;
    }

    private void endure(Server server, Clock clock, Crowd crowd) throws Exception {
        crowd.callRoll();
        Sleepers sleepers = new Sleepers(server);
        Descriptors descriptors = new Descriptors(server);
        String large = server.defineQueue(Giants.MAXMSGL);
        List<Steady> steady = List.of(new Steady(server, false, DeliveryMode.PERSISTENT, 2 << 10, 20),
                new Steady(server, false, DeliveryMode.NON_PERSISTENT, 2 << 10, 20),
                new Steady(server, true, DeliveryMode.PERSISTENT, 2 << 10, 10),
                new Steady(server, false, DeliveryMode.PERSISTENT, 1 << 20, 1));
        Administrator administrator = new Administrator(server);
        System.out.printf("MEASURED before the first round: %d MiB%n", mib(server, "VmRSS"));
        long rounds = Math.max(1, Duration.ofMinutes(MINUTES).dividedBy(ROUND));
        for (int round = 0; round < rounds; round++) {
            long start = System.nanoTime();
            Task.Work passLarge = () -> giants.time(() -> passLarge(server, large));
            Task.Work stall = () -> sleepers.run(folder);
            if (round % 2 == 1) {
                Task.together(List.of(stall, passLarge));
                Task.together(List.of(crowd::reconnect, clock::jumpAbout));
            } else {
                Task.together(List.of(stall, crowd::reconnect, passLarge, clock::jumpAbout));
            }
            // The others make connections, so this one comes alone.
            descriptors.run();
            long busy = System.nanoTime() - start;
            TimeUnit.NANOSECONDS.sleep(Math.max(REST_MIN.toNanos(), ROUND.toNanos() - busy));
            restingMib.add(mib(server, "VmRSS"));
            restingDescriptors.add(Descriptors.open(server).getCount());
            System.out.printf("MEASURED round %d: %d s of hardship, then %d MiB and %d descriptors; peak %d MiB%n",
                    round + 1, busy / 1_000_000_000, restingMib.get(round), restingDescriptors.get(round),
                    mib(server, "VmHWM"));
            administrator.check();
            for (Steady pair : steady) {
                pair.check();
            }
        }
        List<Waits> messages = new ArrayList<>();
        for (Steady pair : steady) {
            messages.add(pair.finish());
        }
        judge(server, messages, administrator.finish(), crowd.storms());
    }

    private void passLarge(Server server, String queue) throws Exception {
        try (Program program = new Program(folder, Giants.class,
                server.endpoint().port(), Server.CHANNEL, queue, Giants.COUNT, Server.freshTopic())) {
            program.awaitSuccess();
        }
        assertEquals(0, server.depth(queue));
    }

    private void judge(Server server, List<Waits> messages, List<Waits> commands, Waits storms) throws Exception {
        Stream.of(messages, commands, List.of(storms, giants)).flatMap(List::stream)
                .forEach(waits -> System.out.println("MEASURED " + waits));
        System.out.println("MEASURED the server's processor time: "
                + ProcessHandle.of(server.pid()).orElseThrow().info().totalCpuDuration().orElseThrow());
        long dropped = server.console().lines().filter(line -> line.contains("it read nothing")).count();
        System.out.println("MEASURED dropped for keeping large messages: " + dropped);
        assertAll(() -> assertTrue(dropped > 0, "No consumer stalled with a large message"),
                () -> assertTrue(mib(server, "VmHWM") < CAP_MIB, "It went over the cap"),
                () -> assertFlat(restingMib, DRIFT_MIB),
                () -> assertFlat(restingDescriptors, DRIFT_DESCRIPTORS),
                () -> messages.forEach(waits -> waits.assertAllUnder(WAIT_MAX)),
                () -> commands.forEach(waits -> waits.assertAllUnder(COMMAND_MAX)),
                () -> assertEquals(0, server.depth("DEV.DEAD.LETTER.QUEUE")),
                () -> server.command("verify"));
    }

    /** The first two rounds, one of each kind, set the level. */
    private static void assertFlat(List<Long> figures, int drift) {
        long level = Collections.max(figures.subList(0, Math.min(2, figures.size())));
        assertTrue(Collections.max(figures) <= level + drift, "It grows: " + figures);
    }

    private static long mib(Server server, String field) throws IOException {
        String status = Files.readString(Path.of("/proc", String.valueOf(server.pid()), "status"));
        return Long.parseLong(status.replaceAll("(?s).*" + field + ":\\s*(\\d+).*", "$1")) >> 10;
    }
}
