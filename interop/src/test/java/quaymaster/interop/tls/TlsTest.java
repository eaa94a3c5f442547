package quaymaster.interop.tls;

import static com.ibm.mq.constants.CMQC.MQRC_JSSE_ERROR;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.jms.MQConnectionFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.jms.JMSContext;
import javax.jms.Queue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.ClientFault;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Server;
import quaymaster.interop.tls.Authority.Issued;

/** Gives each test a CA, and a server of its own whose channel demands TLS and a certificate from that CA. */
@ClientFault(version = "9.1.0.0", fault = "hangs after a TLS handshake on Java 17")
abstract class TlsTest {
    static final String ANY = "*TLS12ORHIGHER";

    @TempDir
    Path folder;
    Authority authority;
    Issued app;
    Server server;

    @BeforeEach
    final void setUp() throws Exception {
        authority = new Authority(folder.resolve("ca"), "Root");
        app = authority.issue("app");
        install("main", authority.issue("main"));
        server = Server.start("ALTER QMGR CERTLABL('main') SSLKEYR('%s')".formatted(folder.resolve("pki")),
            "ALTER CHANNEL(%s) CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS12_OR_HIGHER)".formatted(Server.CHANNEL));
    }

    @AfterEach
    final void tearDown() {
        try (Server ending = server) {
            ending.assertAlive();
        }
    }

    /** Puts a key into the server's store, and returns its file. */
    final Path install(String label, Issued issued) throws Exception {
        Path file = Files.createDirectories(folder.resolve("pki/keys/" + label)).resolve("tls.pem");
        return Files.writeString(file, authority.store(issued));
    }

    final void alterChannel(String attributes) throws Exception {
        server.mqsc("ALTER CHANNEL(%s) CHLTYPE(SVRCONN) %s".formatted(Server.CHANNEL, attributes));
    }

    /** Restarts the server with these lines in the SSL stanza of qm.ini. */
    final void configure(String... lines) throws Exception {
        Files.writeString(server.folder().resolve("qm.ini"), "\nSSL:\n" + String.join("\n", lines) + "\n", APPEND);
        server.killAndResume();
    }

    final MQConnectionFactory client(Issued own) throws Exception {
        return client(Server.CHANNEL, ANY, own);
    }

    final MQConnectionFactory client(String channel, String cipherSuite, Issued own) throws Exception {
        MQConnectionFactory factory = new Endpoint(server.endpoint().port(), channel).connectionFactory();
        factory.setSSLCipherSuite(cipherSuite);
        factory.setSSLSocketFactory(authority.sockets(own));
        return factory;
    }

    final String status() throws Exception {
        return server.mqsc("DISPLAY CHSTATUS(*) ALL");
    }

    static void assertAdmitted(MQConnectionFactory client) {
        try (JMSContext context = client.createContext()) {
            assertCarries(context, "hello");
        }
    }

    static void assertCarries(JMSContext context, String text) {
        Queue queue = context.createQueue("DEV.QUEUE.1");
        context.createProducer().send(queue, text);
        try (var consumer = context.createConsumer(queue)) {
            assertEquals(text, consumer.receiveBody(String.class, Await.PATIENCE.toMillis()));
        }
    }

    /** The client gets 2397, and {@code explain} has these words. */
    final void assertRefused(MQConnectionFactory client, String... words) throws Exception {
        assertFails(MQRC_JSSE_ERROR, client::createContext);
        assertExplained(words);
    }

    final void assertExplained(String... words) throws Exception {
        for (String expected : words) {
            Await.untilEquals(expected, () -> {
                String explanation = server.command("explain");
                return explanation.contains(expected) ? expected : explanation;
            });
        }
    }

    final void assertLogged(String words) throws Exception {
        Await.until("the log says " + words, () -> String.join("\n", server.log()).contains(words));
    }

    static void assertHas(String text, String... words) {
        for (String expected : words) {
            assertTrue(text.contains(expected), () -> expected + " is not in:\n" + text);
        }
    }
}
