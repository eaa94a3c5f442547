package quaymaster.interop.tls;

import static org.junit.jupiter.api.Assertions.assertThrows;

import javax.jms.JMSContext;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Server;

/** CipherSpecs and protocols, and the settings that rule them out. */
final class CipherTest extends TlsTest {
    /** A channel's SSLCIPH, the client's cipher suite, and the protocol that results. */
    private static final String PAIRS = """
        TLS_AES_128_GCM_SHA256          TLS_AES_128_GCM_SHA256                  TLSV13
        TLS_AES_256_GCM_SHA384          TLS_AES_256_GCM_SHA384                  TLSV13
        TLS_CHACHA20_POLY1305_SHA256    TLS_CHACHA20_POLY1305_SHA256            TLSV13
        ECDHE_RSA_AES_256_GCM_SHA384    TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384   TLSV12
        ECDHE_RSA_AES_128_CBC_SHA256    TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256   TLSV12
        ECDHE_ECDSA_AES_128_GCM_SHA256  TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256 TLSV12
        ECDHE_ECDSA_AES_256_CBC_SHA384  TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA384 TLSV12
        TLS_RSA_WITH_AES_256_GCM_SHA384 TLS_RSA_WITH_AES_256_GCM_SHA384         TLSV12
        TLS_RSA_WITH_AES_128_CBC_SHA256 TLS_RSA_WITH_AES_128_CBC_SHA256         TLSV12
        ANY                             *ANY                                    TLSV13
        ANY_TLS12                       *TLS12                                  TLSV12
        ANY_TLS12_OR_HIGHER             *TLS12                                  TLSV12
        ANY_TLS13                       *TLS13                                  TLSV13
        ANY_TLS13_OR_HIGHER             *TLS12ORHIGHER                          TLSV13
        """;

    @Test
    void eachFamilyCarriesMessagesAndShowsInTheStatus() throws Exception {
        install("elliptic", authority.issue("elliptic", Authority.ELLIPTIC, ""));
        for (String line : PAIRS.lines().toList()) {
            String[] pair = line.split(" +");
            String label = line.contains("ECDSA") ? "CERTLABL('elliptic')" : "";
            String channel = server.defineChannel("SSLCIPH(" + pair[0] + ")", label);
            try (JMSContext context = client(channel, pair[1], app).createContext()) {
                assertCarries(context, line);
                assertHas(server.mqsc("DISPLAY CHSTATUS(" + channel + ") ALL"), "SECPROT(" + pair[2] + ")",
                    "SSLCIPH(" + (line.startsWith("ANY") ? "" : pair[0]), "SSLCERTI(CN=Root)",
                    "SSLPEER(SERIALNUMBER=", ",CN=app,O=Example)", "SSLRKEYS(0)");
            }
        }
    }

    @Test
    void theEndsMustAgreeOnTlsAndOnTheCipher() throws Exception {
        assertRefused(server.endpoint().connectionFactory(), "it did not use TLS", "cipher suite *TLS12ORHIGHER");
        assertRefused(client(Server.CHANNEL, "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", app),
            "it offered TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", "has an RSA key");

        alterChannel("SSLCIPH(ANY_TLS13)");
        assertRefused(client(Server.CHANNEL, "*TLS12", app), "of TLS 1.2, and the channel has SSLCIPH(ANY_TLS13)");

        alterChannel("SSLCIPH(' ')");
        assertRefused(client(app), "it used TLS, and the channel has no SSLCIPH");
        assertAdmitted(server.endpoint().connectionFactory());

        alterChannel("SSLPEER('CN=app')");
        assertRefused(server.endpoint().connectionFactory(), "an SSLPEER, but no SSLCIPH");
    }

    @Test
    void aBrokenCipherCannotBeDefined() {
        AssertionError failure = assertThrows(AssertionError.class, () -> alterChannel("SSLCIPH(TRIPLE_DES_SHA_US)"));
        assertHas(failure.getMessage(), "AMQ8242E", "triple DES is broken");
    }

    @Test
    void theStanzaNarrowsTheHandshake() throws Exception {
        configure("AllowedCipherSpecs=ECDHE_RSA_AES_128_GCM_SHA256,ANY_TLS13", "AllowTLSV13=NO");
        assertRefused(client(Server.CHANNEL, "*TLS13", app), "no allowed version of TLS");
        assertRefused(client(Server.CHANNEL, "TLS_RSA_WITH_AES_128_CBC_SHA256", app), "no cipher that is allowed");
        try (JMSContext context = client(app).createContext()) {
            assertCarries(context, "narrow");
            assertHas(status(), "SSLCIPH(ECDHE_RSA_AES_128_GCM_SHA256)");
        }
    }

    @Test
    void aProtectionThatCannotBeHonouredStopsTls() throws Exception {
        assertHas(server.mqsc("ALTER QMGR SSLFIPS(YES)"), "cannot honour SSLFIPS");
        assertRefused(client(app), "ALTER QMGR SSLFIPS(NO)");

        server.mqsc("ALTER QMGR SSLFIPS(NO) SUITEB(128_BIT)");
        assertRefused(client(app), "ALTER QMGR SUITEB(NONE)");

        server.mqsc("ALTER QMGR SUITEB(NONE) SSLCRLNL(LISTS)");
        assertRefused(client(app), "the namelist 'LISTS', which does not exist");

        server.mqsc("DEFINE NAMELIST(LISTS) NAMES(DIRECTORY)",
            "DEFINE AUTHINFO(DIRECTORY) AUTHTYPE(CRLLDAP) CONNAME('ldap.invalid')");
        assertRefused(client(app), "only AUTHTYPE(OCSP) is supported");

        server.mqsc("ALTER QMGR SSLCRLNL(' ')");
        assertAdmitted(client(app));
    }
}
