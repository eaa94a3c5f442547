package quaymaster.interop.tls;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.ibm.mq.jms.MQConnectionFactory;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import javax.jms.JMSContext;
import javax.jms.Queue;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.ClientFault;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Server;

/** A client that renews its keys after a count of bytes. */
final class KeyResetTest extends TlsTest {
    private static final int RESET_BYTES = 32_768;
    private static final int MESSAGES = 20;

    @Test
    void tls12Renegotiates() throws Exception {
        assertResets("*TLS12");
    }

    @Test
    void tls12RenegotiatesOnAnUnsharedSocket() throws Exception {
        alterChannel("SHARECNV(0)");
        MQConnectionFactory client = client(Server.CHANNEL, "*TLS12", app);
        client.setSSLResetCount(RESET_BYTES);
        try (var connection = client.createConnection()) {
            var session = connection.createSession(false, JMSContext.AUTO_ACKNOWLEDGE);
            var producer = session.createProducer(session.createQueue("DEV.QUEUE.1"));
            for (int count = 0; count < MESSAGES; count++) {
                producer.send(session.createTextMessage("x".repeat(count * 5_000)));
            }
            assertHas(server.mqsc("DISPLAY QLOCAL(DEV.QUEUE.1) CURDEPTH"), "CURDEPTH(" + MESSAGES + ")");
            assertHas(server.mqsc("DISPLAY CHSTATUS(*) WHERE(SSLRKEYS GT 0)"), Server.CHANNEL);
        }
    }

    @Test
    @ClientFault(version = "9.3.0.0", fault = "cannot reset its keys under TLS 1.3")
    void tls13UpdatesItsKeys() throws Exception {
        assertResets("*TLS13");
    }

    @Test
    void aRenegotiationThatWasNotAnnouncedEndsTheConnection() throws Exception {
        var sockets = authority.sockets(app);
        try (SSLSocket socket = (SSLSocket) sockets.createSocket(Endpoint.HOST, server.endpoint().port())) {
            AtomicInteger handshakes = new AtomicInteger();
            socket.addHandshakeCompletedListener(event -> handshakes.incrementAndGet());
            socket.setEnabledProtocols(new String[] {"TLSv1.2"});
            socket.startHandshake();
            assertThrows(IOException.class, () -> {
                socket.startHandshake();
                socket.getInputStream().read();
            });
            Await.quiet();
            assertEquals(1, handshakes.get());
        }
    }

    /** Messages flow both ways on one socket meanwhile, and some are larger than the count. */
    private void assertResets(String suite) throws Exception {
        MQConnectionFactory client = client(Server.CHANNEL, suite, app);
        client.setSSLResetCount(RESET_BYTES);
        try (JMSContext sending = client.createContext(); JMSContext listening = client.createContext()) {
            Queue queue = sending.createQueue("DEV.QUEUE.2");
            AtomicInteger received = new AtomicInteger();
            listening.createConsumer(queue).setMessageListener(message -> received.incrementAndGet());
            for (int count = 0; count < MESSAGES; count++) {
                sending.createProducer().send(queue, "x".repeat(count * 5_000));
            }
            Await.untilEquals(MESSAGES, received::get);
            assertCarries(sending, "y".repeat(1 << 20));
            String status = status();
            assertHas(status, "CN=app", "SSLKEYDA(20");
            assertFalse(status.contains("SSLRKEYS(0)"), status);
        }
    }
}
