package quaymaster.interop.tls;

import static com.ibm.mq.constants.CMQC.MQRC_NOT_AUTHORIZED;
import static com.ibm.mq.constants.CMQC.MQRC_SSL_PEER_NAME_MISMATCH;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.jms.MQConnectionFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.jms.JMSContext;
import javax.jms.JMSRuntimeException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Server;
import quaymaster.interop.tls.Authority.Issued;

/** The certificates of both ends, and the store that holds the server's. */
final class CertificateTest extends TlsTest {
    @ParameterizedTest
    @ValueSource(strings = {"*TLS12", "*TLS13"})
    void aClientNeedsACertificateUnlessTheChannelSaysOtherwise(String suite) throws Exception {
        assertRefused(client(Server.CHANNEL, suite, null), "it sent no certificate", "SSLCAUTH(OPTIONAL)");
        Issued stranger = new Authority(folder.resolve("other"), "Other").issue("app");
        assertRefused(client(Server.CHANNEL, suite, stranger), "2 times");

        alterChannel("SSLCAUTH(OPTIONAL)");
        assertAdmitted(client(Server.CHANNEL, suite, null));

        alterChannel("SSLPEER('CN=app')");
        assertRefused(client(Server.CHANNEL, suite, null), "no certificate, and the channel has an SSLPEER");
    }

    @ParameterizedTest
    @ValueSource(strings = {"*TLS12", "*TLS13"})
    void anUnsoundCertificateIsRefusedEvenWhereNoneIsNeeded(String suite) throws Exception {
        alterChannel("SSLCAUTH(OPTIONAL)");
        // Under TLS 1.3 the client has finished its handshake by then, so its reason code varies.
        assertThrows(JMSRuntimeException.class,
            client(Server.CHANNEL, suite, authority.issueExpired("old"))::createContext);
        assertExplained("'CN=old,O=Example' expired at 2020-01-02");

        Issued impostor = new Authority(folder.resolve("other"), "Root").issue("impostor");
        assertThrows(JMSRuntimeException.class, client(Server.CHANNEL, suite, impostor)::createContext);
        assertExplained("AMQ9633E", "'CN=impostor,O=Example' is ");
    }

    @Test
    void thePeerNameMustMatch() throws Exception {
        alterChannel("SSLPEER('CN=ap*, O=Example')");
        assertAdmitted(client(app));
        assertRefused(client(authority.issue("other")), "its certificate is 'CN=other,O=Example'");
    }

    @Test
    void channelRulesSeeTheCertificate() throws Exception {
        server.mqsc("SET CHLAUTH(%s) TYPE(SSLPEERMAP) SSLPEER('CN=barred') SSLCERTI('CN=Root') USERSRC(NOACCESS)"
            .formatted(Server.CHANNEL));
        assertAdmitted(client(app));
        assertFails(MQRC_NOT_AUTHORIZED, client(authority.issue("barred"))::createContext);
    }

    @Test
    void aSmallKeyIsRefused() throws Exception {
        configure("MinimumRSAKeySize=3072");
        assertRefused(client(app), "fewer than the 3072 bits");
        assertAdmitted(client(authority.issue("app", Authority.ELLIPTIC, "")));
    }

    @Test
    void eachChannelShowsItsOwnCertificate() throws Exception {
        install("sales", authority.issue("sales"));
        String sales = server.defineChannel("CERTLABL('sales')");
        assertAdmitted(expecting(sales, "CN=sales"));
        assertAdmitted(expecting(Server.CHANNEL, "CN=main"));
        assertFails(MQRC_SSL_PEER_NAME_MISMATCH, expecting(sales, "CN=main")::createContext);

        assertRefused(client(server.defineChannel("CERTLABL('lost')"), ANY, app),
            "no private key labelled \"lost\". Its labels are [\"main\", \"sales\"]");
    }

    @Test
    void aRenewedCertificateIsShownAtOnceAndEndsNoConnection() throws Exception {
        String other = server.defineChannel();
        try (JMSContext running = client(app).createContext()) {
            Path file = install("main", authority.issue("renewed", Authority.RSA, "-days 5"));
            assertAdmitted(expecting(other, "CN=renewed"));
            assertLogged("The certificate labelled \"main\" expires at");

            Files.writeString(file, "half written");
            assertAdmitted(expecting(server.defineChannel(), "CN=renewed"));
            assertLogged("The keys that were read before stay in use");
            assertThrows(AssertionError.class, () -> server.mqsc("REFRESH SECURITY TYPE(SSL)"));
            server.mqsc("REFRESH SECURITY");
            assertCarries(running, "still here");
        }
    }

    @Test
    void aRefreshEndsTheConnectionsUnderTlsOnly() throws Exception {
        String channel = server.defineChannel("SSLCIPH(' ')");
        MQConnectionFactory plain = server.endpoint().connectionFactory();
        plain.setChannel(channel);
        JMSContext secure = client(app).createContext();
        try (JMSContext staying = plain.createContext()) {
            server.mqsc("REFRESH SECURITY TYPE(SSL)");
            Await.until("the socket is closed", () -> !status().contains(Server.CHANNEL));
            assertThrows(JMSRuntimeException.class, () -> assertCarries(secure, "gone"));
            assertCarries(staying, "still here");
        }
        assertAdmitted(client(app));
    }

    @Test
    void anExpiredOrUntrustedServerIsExplainedOnTheServer() throws Exception {
        MQConnectionFactory doubter = client(Server.CHANNEL, "*TLS12", app);
        doubter.setSSLSocketFactory(new Authority(folder.resolve("other"), "Other").sockets(null));
        assertRefused(doubter, "It may not trust 'CN=Root'");

        install("main", authority.issueExpired("main"));
        assertRefused(client(Server.CHANNEL, "*TLS12", app), "\"main\", which expired at 2020-01-02");
    }

    @Test
    void aPkcs12StoreNeedsItsPasswordAndAKdbMustBeConverted() throws Exception {
        Path stem = folder.resolve("key");
        Files.write(folder.resolve("key.kdb"), new byte[] {0x37, 0x48});
        server.mqsc("ALTER QMGR SSLKEYR('%s')".formatted(stem));
        assertRefused(client(app), "runmqakm -keydb -convert");

        Files.writeString(folder.resolve("ca/secret"), "open sesame");
        authority.openssl("pkcs12 -export -name main -passout file:secret",
            "-in", install("main", authority.issue("packed")).toString(), "-out", stem + ".p12");
        assertRefused(client(app), "KEYRPWD");

        server.mqsc("ALTER QMGR KEYRPWD('open sesame')");
        assertAdmitted(expecting(Server.CHANNEL, "CN=packed"));
    }

    private MQConnectionFactory expecting(String channel, String serverName) throws Exception {
        MQConnectionFactory client = client(channel, ANY, app);
        client.setSSLPeerName(serverName);
        return client;
    }
}
