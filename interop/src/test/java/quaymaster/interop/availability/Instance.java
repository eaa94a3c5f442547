package quaymaster.interop.availability;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import quaymaster.interop.fixture.Processes;
import quaymaster.interop.fixture.Server;

/** One instance of a replicated queue manager, on a host of its own. */
final class Instance implements AutoCloseable {
    static final String PASSWORD = "for the test";

    final Host host;
    private final Path data;
    private final Path script;
    private Process process;

    /** The first instance makes the {@code key}, and each runs the {@code script} when it becomes active. */
    Instance(Host host, List<Host> all, Path key, Path script) throws IOException, InterruptedException {
        this.host = host;
        this.script = script;
        data = key.resolveSibling(host.name);
        // A small log, so that checkpoints and copies take part.
        Host.run(words("crtmqm", "-lf", "256", "-lr", host.name, Server.NAME));
        Path folder = data.resolve(Path.of("qmgrs", Server.NAME));
        for (Host each : all) {
            String stanza = "NativeHAInstance:\n  Name=%s\n  ReplicationAddress=%s(9414)\n";
            Files.writeString(folder.resolve("qm.ini"), stanza.formatted(each.name, each.address), APPEND);
        }
        if (Files.notExists(key)) {
            Host.run(words("ha", "keys", key.toString()));
        }
        Files.copy(key, folder.resolve("replication.pem"));
    }

    String connectionName() {
        return host.address + "(1414)";
    }

    void start() throws IOException {
        List<String> words = words("dev", "--listen", host.address + ":1414", "--mqsc", script.toString(),
                "--web", "off", "--metrics", "off");
        ProcessBuilder builder = new ProcessBuilder(host.inside(words)).redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(data.resolve("console.txt").toFile()));
        builder.environment().put("MQ_APP_PASSWORD", PASSWORD);
        builder.environment().put("QUAYMASTER_INSECURE_LOGINS", "true");
        process = Processes.start(builder);
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    /** Sends STOP or CONT. */
    void signal(String name) throws IOException, InterruptedException {
        Host.run(List.of("sh", "-c", "kill -" + name + " " + process.pid()));
    }

    /** Whether it is active, with every instance in sync. */
    boolean leadsAll() throws IOException, InterruptedException {
        assertTrue(process.isAlive(), () -> host.name + " has ended; see " + data);
        String status = Host.run(words("dspmq", "-o", "status", "-o", "nativeha"));
        return status.contains("STATUS(Running) ROLE(Active)") && status.contains("QUORUM(3/3)");
    }

    @Override
    public void close() {
        if (process != null) {
            kill();
        }
    }

    private List<String> words(String... arguments) {
        List<String> words = new ArrayList<>(List.of(System.getProperty("interop.binary"), "--data", data.toString()));
        words.addAll(List.of(arguments));
        return words;
    }
}
