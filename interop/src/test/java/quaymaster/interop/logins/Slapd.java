package quaymaster.interop.logins;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Ports;
import quaymaster.interop.fixture.Processes;

/** OpenLDAP's server on two loopback ports, one of them with TLS, holding the entries of directory.ldif. */
final class Slapd implements AutoCloseable {
    /** The system's own, or the package that .ci/run unpacks. */
    private static final Path ROOT = Stream.of(Path.of("/"), Path.of(System.getProperty("interop.slapd")))
            .filter(root -> Files.exists(root.resolve("usr/sbin/slapd")))
            .findFirst()
            .orElseThrow(() -> new AssertionError("The LDAP tests need Debian's slapd. Run .ci/slapd"));
    private static final String PROGRAM = ROOT.resolve("usr/sbin/slapd").toString();

    private final int plainPort = Ports.reserve();
    private final int tlsPort = Ports.reserve();
    private final Process process;

    /** With TLS, the server shows {@link Identity#SERVER}, and may demand {@link Identity#OTHER} of its clients. */
    Slapd(Path folder, boolean demandsCertificate) throws Exception {
        Files.createDirectory(folder.resolve("data"));
        Files.writeString(folder.resolve("server.pem"), Identity.SERVER.certificatePem());
        Files.writeString(folder.resolve("server.key"), Identity.SERVER.privateKeyPem());
        Files.writeString(folder.resolve("clients.pem"), Identity.OTHER.certificatePem());
        Files.writeString(folder.resolve("directory.ldif"), resource("directory.ldif"));
        Files.writeString(folder.resolve("slapd.conf"), resource("slapd.conf")
                .replace("@ROOT@", ROOT.toString())
                .replace("@FOLDER@", folder.toString())
                .replace("@VERIFY@", demandsCertificate ? "demand" : "never"));

        Path log = folder.resolve("slapd.log");
        ProcessBuilder builder =
                new ProcessBuilder().directory(folder.toFile()).redirectErrorStream(true).redirectOutput(log.toFile());
        builder.environment().put("LD_LIBRARY_PATH", ROOT.resolve("libraries").toString());
        builder.command(PROGRAM, "-T", "add", "-f", "slapd.conf", "-l", "directory.ldif");
        assertEquals(0, builder.start().waitFor(), Files.readString(log));

        String addresses = "ldap://%1$s:%2$d ldaps://%1$s:%3$d".formatted(Endpoint.HOST, plainPort, tlsPort);
        process = Processes.start(builder.command(PROGRAM, "-d", "stats", "-f", "slapd.conf", "-h", addresses));
        Await.until("slapd listens", () -> {
            assertTrue(process.isAlive(), Files.readString(log));
            return Files.readString(log).contains("slapd starting") && accepts(plainPort) && accepts(tlsPort);
        });
    }

    /** As CONNAME spells it. */
    String address() {
        return "%s(%d)".formatted(Endpoint.HOST, plainPort);
    }

    int tlsPort() {
        return tlsPort;
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private static boolean accepts(int port) {
        try (Socket socket = new Socket(Endpoint.HOST, port)) {
            return socket.isConnected();
        } catch (IOException e) {
            return false;
        }
    }

    private static String resource(String name) throws IOException {
        try (InputStream stream = Slapd.class.getResourceAsStream("/logins/" + name)) {
            return new String(stream.readAllBytes(), UTF_8);
        }
    }
}
