package quaymaster.interop.logins;

import static com.ibm.mq.constants.CMQC.MQRC_NOT_AUTHORIZED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.Key;
import java.security.KeyPair;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.Endpoint;

/** JSON Web Tokens, which JMS sends as the password of an empty user. */
final class TokenTest {
    private static final String SECRET = "a secret that the issuer and the queue manager share, and nobody else";
    private static final Key SECRET_KEY = new SecretKeySpec(SECRET.getBytes(UTF_8), "HMAC");
    private static final Duration HOUR = Duration.ofHours(1);

    private final AtomicInteger fetches = new AtomicInteger();
    private volatile String webKeys;
    private HttpsServer endpoint;
    private Site site;

    /** On each method, since a skipped class is not announced. */
    @Test
    @Retention(RetentionPolicy.RUNTIME)
    @DisabledIfSystemProperty(named = "interop.client", matches = "9\\.[13]\\.0\\.0",
            disabledReason = "this client is older than tokens")
    private @interface TestWithTokens {
    }

    @BeforeEach
    void start() throws Exception {
        site = new Site();
        site.write("secret", SECRET + "\n");
    }

    @AfterEach
    void close() {
        site.close();
        if (endpoint != null) {
            endpoint.stop(0);
        }
    }

    @TestWithTokens
    void everyAlgorithmLogsIn() throws Exception {
        Map<String, Key> keys = new TreeMap<>();
        StringBuilder pem = new StringBuilder(Identity.SERVER.certificatePem());
        for (String bits : new String[] {"256", "384", "512"}) {
            KeyPair elliptic = Tokens.ellipticPair("secp%sr1".formatted(bits.replace("512", "521")));
            pem.append(Identity.pem("PUBLIC KEY", elliptic.getPublic().getEncoded()));
            keys.putAll(Map.of("HS" + bits, SECRET_KEY, "ES" + bits, elliptic.getPrivate(),
                    "RS" + bits, Identity.SERVER.privateKey(), "PS" + bits, Identity.SERVER.privateKey()));
        }
        site.write("issuer.pem", pem.toString());
        site.configure("AuthToken:", "KeyStore=issuer.pem", "SecretFile=secret", "UserClaim=name");
        site.allow("PRINCIPAL('ann')");

        for (Map.Entry<String, Key> key : keys.entrySet()) {
            assertEquals("ann", site.logIn("", Tokens.sign(key.getKey(), "any", key.getValue())), key.getKey());
        }
    }

    @TestWithTokens
    void badTokensAreRefusedAndNoneIsShown() throws Exception {
        site.configure("AuthToken:", "SecretFile=secret", "UserClaim=name", "Audience=QM1",
                "IssuerName=" + Tokens.ISSUER);
        site.allow("PRINCIPAL('ann')");
        String claims = Tokens.claims("ann", HOUR);
        String good = withSecret(claims);
        String expired = withSecret(Tokens.claims("ann", HOUR.negated()));
        assertEquals("ann", site.logIn("", good));

        site.assertRefused("", expired, "The token expired");
        site.assertRefused("", withSecret(claims.replace("\"exp\"", "\"iat\"")), "no exp claim");
        site.assertRefused("", withSecret(claims.replace("QM1", "QM2")), "aud claim lacks 'QM1'");
        site.assertRefused("", withSecret(claims.replace("issuer", "other")), "is not trusted");
        site.assertRefused("", Tokens.sign("none", "any", null), "the algorithm 'none'");
        site.assertRefused("", Tokens.sign("RS256", "any", Identity.OTHER.privateKey()), "signature");
        assertFails(MQRC_NOT_AUTHORIZED, () -> site.logIn("", ""));
        assertFails(MQRC_NOT_AUTHORIZED, () -> site.logIn("", withSecret(Tokens.claims("*)(uid=*", HOUR))));
        site.assertNeverShown(SECRET, good.split("\\.")[2], expired.split("\\.")[2]);
    }

    @TestWithTokens
    void localGroupsCountOnlyIfAllowed() throws Exception {
        site.addUser("ann", "unused", "apps");
        site.allow("GROUP('apps')");
        site.configure("AuthToken:", "SecretFile=secret", "UserClaim=name");
        String token = withSecret(Tokens.claims("ann", HOUR));
        assertFails(MQRC_NOT_AUTHORIZED, () -> site.logIn("", token));

        site.configure("AllowOSGroups=YES");
        assertEquals("ann", site.logIn("", token));
    }

    @TestWithTokens
    void keysComeFromAnEndpointOnceAndAgainAfterARefresh() throws Exception {
        webKeys = Tokens.webKey("old", Identity.OTHER.publicKey());
        useEndpoint(startEndpoint(), Identity.SERVER);
        String old = Tokens.sign("RS256", "old", Identity.OTHER.privateKey());
        assertEquals("ann", site.logIn("", old));
        site.assertRefused("", Tokens.sign("PS256", "old", Identity.OTHER.privateKey()), "signature");
        assertEquals(1, fetches.get());

        KeyPair next = Tokens.ellipticPair("secp256r1");
        webKeys = Tokens.webKey("next", next.getPublic());
        site.server().mqsc("REFRESH SECURITY TYPE(CONNAUTH)");
        assertEquals("ann", site.logIn("", Tokens.sign("ES256", "next", next.getPrivate())));
        assertFails(MQRC_NOT_AUTHORIZED, () -> site.logIn("", old));
    }

    @TestWithTokens
    void endpointWithAnUntrustedCertificateGivesNoKeys() throws Exception {
        webKeys = Tokens.webKey("key", Identity.OTHER.publicKey());
        useEndpoint(startEndpoint(), Identity.OTHER);

        site.assertRefused("", Tokens.sign("RS256", "key", Identity.OTHER.privateKey()), "certificate is not trusted");
    }

    @TestWithTokens
    void silentEndpointDelaysOnlyItsOwnTokens() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 8, InetAddress.getByName(Endpoint.HOST))) {
            site.addUser("ann", "a password", "apps");
            useEndpoint(silent.getLocalPort(), Identity.SERVER);
            Background<Void> stuck = Background.start(() -> {
                site.assertRefused("", Tokens.sign("HS256", "key", SECRET_KEY), "no answer in 5 seconds");
                return null;
            });
            try (Socket held = silent.accept()) {
                assertEquals(0x16, held.getInputStream().read());
                assertEquals("ann", site.logIn("ann", "a password"));
                assertFalse(stuck.isDone());
                stuck.result();
            }
        }
    }

    private static String withSecret(String claims) throws Exception {
        return Tokens.sign("HS256", "any", SECRET_KEY, claims);
    }

    private int startEndpoint() throws Exception {
        endpoint = HttpsServer.create(new InetSocketAddress(Endpoint.HOST, 0), 0);
        endpoint.setHttpsConfigurator(new HttpsConfigurator(Identity.SERVER.serverContext()));
        endpoint.createContext("/keys", exchange -> {
            try (exchange) {
                fetches.incrementAndGet();
                exchange.sendResponseHeaders(200, 0);
                exchange.getResponseBody().write("{\"keys\":[%s]}".formatted(webKeys).getBytes(UTF_8));
            }
        });
        endpoint.start();
        return endpoint.getAddress().getPort();
    }

    private void useEndpoint(int port, Identity trusted) throws Exception {
        site.write("https.pem", trusted.certificatePem());
        site.configure("SSL:", "HTTPSKeyStore=https.pem", "JWKS:", "IssuerName=" + Tokens.ISSUER, "UserClaim=name",
                "Endpoint=https://%s:%d/keys".formatted(Endpoint.HOST, port));
        site.allow("PRINCIPAL('ann')");
    }
}
