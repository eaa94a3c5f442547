package quaymaster.interop.flows;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import quaymaster.interop.fixture.Server;

/** A {@code quaymaster flows run} with one flow, which reaches its server as a client. */
record Runner(Process process) implements AutoCloseable {
    static Runner start(Server server, Path folder, String input, String steps) throws IOException {
        Path file = Files.writeString(folder.resolve("flows.toml"), """
                [endpoints.qm]
                host = "127.0.0.1(%d)"
                channel = "%s"

                [flows.test]
                from = { endpoint = "qm", queue = "%s" }
                steps = [%s]
                """.formatted(server.endpoint().port(), Server.CHANNEL, input, steps));
        return new Runner(server.startCommand(folder.resolve("runner.txt"), "flows", "run", file.toString()));
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
