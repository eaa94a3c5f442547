package quaymaster.interop.tls;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Server;
import quaymaster.interop.tls.Authority.Issued;

/** OCSP and CRLs. {@code openssl ocsp} can listen only on every address, so a loopback server relays to it. */
final class RevocationTest extends TlsTest {
    private final AtomicInteger requests = new AtomicInteger();
    private final CountDownLatch slowAnswer = new CountDownLatch(1);
    private HttpServer web;

    @BeforeEach
    void startResponder() throws IOException {
        web = HttpServer.create(new InetSocketAddress(Endpoint.HOST, 0), 0);
        web.createContext("/", this::respond);
        web.start();
    }

    @AfterEach
    void stopResponder() {
        slowAnswer.countDown();
        web.stop(0);
    }

    @Test
    void theCertificatesOwnResponderIsAskedAndItsAnswerKept() throws Exception {
        Issued own = naming("/ocsp");
        assertAdmitted(client(Server.CHANNEL, "*TLS12", own));
        assertAdmitted(client(Server.CHANNEL, "*TLS13", own));
        assertEquals(1, requests.get());

        authority.revoke(own);
        server.mqsc("REFRESH SECURITY TYPE(SSL)");
        assertRefused(client(Server.CHANNEL, "*TLS12", own), "'CN=app,O=Example' was revoked at", url("/ocsp"));
        assertRefused(client(Server.CHANNEL, "*TLS13", own), "2 times");
    }

    @Test
    void anAuthinfoNamesTheResponderForOtherCertificates() throws Exception {
        Issued revoked = authority.issue("revoked");
        authority.revoke(revoked);
        assertAdmitted(client(revoked));

        server.mqsc("DEFINE AUTHINFO(RESPONDER) AUTHTYPE(OCSP) OCSPURL('%s')".formatted(url("/ocsp")),
            "DEFINE NAMELIST(REVOCATION) NAMES(RESPONDER)", "ALTER QMGR SSLCRLNL(REVOCATION)");
        assertRefused(client(revoked), "was revoked at");
        assertAdmitted(client(app));
    }

    @Test
    void noAnswerMeansNoEntryUnlessTheStanzaSaysOtherwise() throws Exception {
        Issued own = naming("/broken");
        assertRefused(client(own), "AMQ9716E", "HTTP status 500");

        configure("OCSPAuthentication=OPTIONAL");
        assertAdmitted(client(own));
        assertFalse(server.log().toString().contains("AMQ9717W"));

        configure("OCSPAuthentication=WARN");
        assertAdmitted(client(own));
        assertLogged("AMQ9717W");

        configure("OCSPAuthentication=REQUIRED", "OCSPCheckExtensions=NO");
        assertAdmitted(client(own));

        configure("OCSPCheckExtensions=YES", "OCSPTimeout=1");
        assertRefused(client(naming("/slow")), "no answer within 1s");
    }

    @Test
    void aSlowResponderDelaysOnlyItsOwnConnection() throws Exception {
        configure("OCSPTimeout=60");
        var other = client(server.defineChannel(), ANY, app);
        var patient = client(naming("/slow"));
        Background<Boolean> waiting = Background.start(() -> {
            assertAdmitted(patient);
            return true;
        });
        Await.untilEquals(1, requests::get);
        assertAdmitted(other);
        assertFalse(waiting.isDone());

        slowAnswer.countDown();
        assertEquals(true, waiting.result());
    }

    @Test
    void aDistributionPointIsFetchedOnlyIfTheStanzaSaysSo() throws Exception {
        String point = "crlDistributionPoints=URI:" + url("/crl");
        Issued revoked = authority.issue("revoked", point);
        authority.revoke(revoked);
        assertAdmitted(client(revoked));

        configure("CDPCheckExtensions=YES");
        assertRefused(client(revoked), "was revoked at", url("/crl"));
        assertAdmitted(client(authority.issue("sound", point)));
    }

    @Test
    void aChangeToTheCrlFileCountsAtOnce() throws Exception {
        Path file = Files.write(server.folder().resolve("revoked.crl"), authority.crl());
        configure("CRLFile=revoked.crl");
        assertAdmitted(client(app));

        authority.revoke(app);
        Files.write(file, authority.crl());
        assertRefused(client(app), "according to the CRL file");
    }

    private Issued naming(String path) throws Exception {
        return authority.issue("app", "authorityInfoAccess=OCSP;URI:" + url(path));
    }

    private String url(String path) {
        return "http://" + Endpoint.HOST + ":" + web.getAddress().getPort() + path;
    }

    private void respond(HttpExchange exchange) throws IOException {
        try (exchange) {
            requests.incrementAndGet();
            String path = exchange.getRequestURI().getPath();
            if ("/slow".equals(path)) {
                slowAnswer.await();
            }
            byte[] request = exchange.getRequestBody().readAllBytes();
            byte[] body = "/crl".equals(path) ? authority.crl() : authority.answer(request);
            exchange.sendResponseHeaders("/broken".equals(path) ? 500 : 200, body.length);
            exchange.getResponseBody().write(body);
        } catch (InterruptedException e) {
            throw new IOException(e);
        }
    }
}
