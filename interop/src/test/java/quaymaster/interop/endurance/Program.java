package quaymaster.interop.endurance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import quaymaster.interop.fixture.Processes;

/** An application in a JVM of its own, whose threads, heap and pauses are not those of the well-behaved clients. */
final class Program implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(5);
    private static final long POLL_MILLIS = 50;

    private final Process process;
    private final Path output;

    Program(Path folder, Class<?> main, Object... arguments) throws IOException {
        List<String> words = new ArrayList<>(List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx6g", "-Xss512k", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
                "-cp", System.getProperty("java.class.path"), main.getName()));
        Stream.of(arguments).map(String::valueOf).forEach(words::add);
        output = Files.createTempFile(folder, main.getSimpleName(), ".txt");
        process = Processes.start(new ProcessBuilder(words).directory(folder.toFile())
                .redirectErrorStream(true).redirectOutput(output.toFile()));
    }

    /** For a main method. IBM's client leaves threads behind that would keep the JVM from ending. */
    static void runAndExit(Task.Work work) {
        try {
            work.run();
        } catch (Exception | AssertionError e) {
            e.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }

    /** Runs a tool of the system, which must succeed. */
    static void tool(String... words) throws IOException, InterruptedException {
        Process tool = new ProcessBuilder(words).redirectErrorStream(true).start();
        String said = new String(tool.getInputStream().readAllBytes());
        assertEquals(0, tool.waitFor(), said);
    }

    void awaitLine(String line) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!Files.readAllLines(output).contains(line)) {
            assertAlive();
            assertTrue(System.nanoTime() < deadline, "It never said " + line);
            Thread.sleep(POLL_MILLIS);
        }
    }

    void signal(String name) throws IOException, InterruptedException {
        tool("sh", "-c", "kill -%s %d".formatted(name, process.pid()));
    }

    void assertAlive() throws IOException {
        if (!process.isAlive()) {
            fail(Files.readString(output));
        }
    }

    void awaitSuccess() throws IOException, InterruptedException {
        boolean hasEnded = process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        assertTrue(hasEnded && process.exitValue() == 0, output.getFileName() + ": " + Files.readString(output));
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
