package quaymaster.interop.tls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static quaymaster.interop.tls.TlsTest.assertHas;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import quaymaster.interop.fixture.ClientFault;
import quaymaster.interop.fixture.Server;

/** Does what docs/tls.md says, word for word but for the port. */
final class ManualTest {
    private static final Path PAGE = Path.of(System.getProperty("interop.docs"), "tls.md");

    @TempDir
    Path folder;

    private record Outcome(int code, String output) {
    }

    @Test
    @ClientFault(version = "9.1.0.0", fault = "hangs after a TLS handshake on Java 17")
    void thePageLeadsFromNothingToMutualTls() throws Exception {
        try (Server server = Server.start()) {
            String program = blocks("java").get(0).replace("1414", String.valueOf(server.endpoint().port()));
            Files.writeString(folder.resolve("Hello.java"), program);
            Outcome followed = shell(server, String.join("", blocks("sh")));
            assertEquals(0, followed.code(), followed.output());
            assertHas(followed.output(), "Hello over TLS");

            Outcome other = shell(server, "quaymaster tls dev-ca tls --client other; java @tls/other.args Hello.java");
            assertNotEquals(0, other.code());
            assertHas(other.output(), "Kept the server's stores", "2397");
            assertHas(server.command("explain"), "its certificate is 'CN=other,");
        }
    }

    private static List<String> blocks(String language) throws Exception {
        Pattern block = Pattern.compile("(?s)```" + language + "\n(.*?)```");
        return block.matcher(Files.readString(PAGE)).results().map(found -> found.group(1)).toList();
    }

    private Outcome shell(Server server, String script) throws Exception {
        String alias = "quaymaster() { \"$BINARY\" \"$@\"; }\n";
        ProcessBuilder builder = new ProcessBuilder("sh", "-e", "-c", alias + script);
        builder.environment().putAll(Map.of(
            "BINARY", System.getProperty("interop.binary"),
            "QUAYMASTER_DATA", server.folder().getParent().getParent().toString(),
            "CLASSPATH", System.getProperty("java.class.path"),
            "PATH", Path.of(System.getProperty("java.home"), "bin") + ":" + System.getenv("PATH")));
        Process process = builder.directory(folder.toFile()).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Outcome(process.waitFor(), output);
    }
}
