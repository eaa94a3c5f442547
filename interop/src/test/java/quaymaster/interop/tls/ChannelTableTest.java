package quaymaster.interop.tls;

import static com.ibm.mq.constants.CMQC.MQRC_CLIENT_EXIT_LOAD_ERROR;
import static com.ibm.mq.constants.CMQC.MQRC_SSL_PEER_NAME_MISMATCH;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.APPEND;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.jms.MQConnectionFactory;
import com.ibm.msg.client.wmq.WMQConstants;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Server;

/** The layout of a binary channel table is not published, so IBM's client and the Rust client must agree on it. */
final class ChannelTableTest extends TlsTest {
    private static final int HEADER = 20;
    private static final int DEFINITION = 1940;
    private static final int TAIL = 132;
    private static final String NO_EXITS = "\1".repeat(6);

    @Test
    void bothClientsCheckThePeerName() throws Exception {
        expectConnection(record(NO_EXITS, "CN=main"));
        expectRefusal(MQRC_SSL_PEER_NAME_MISMATCH, "2398", record(NO_EXITS, "CN=other"));
    }

    @Test
    void neitherConnectsWithoutItsExit() throws Exception {
        expectRefusal(MQRC_CLIENT_EXIT_LOAD_ERROR, "exits",
                record("\1\1no.such.Exit\2\1\2\1\1\1", "CN=main"));
    }

    @Test
    void bothPassOverADeletedChannel() throws Exception {
        ByteBuffer deleted = record(NO_EXITS, "CN=main").putInt(4, 0);

        expectRefusal(MQRC_SSL_PEER_NAME_MISMATCH, "2398", deleted, record(NO_EXITS, "CN=other"));
        expectConnection(deleted, record(NO_EXITS, "CN=main"));
    }

    private void expectConnection(ByteBuffer... records) throws Exception {
        Path table = table(records);
        assertAdmitted(ibm(table));
        assertHas(rust(table), "There are no messages");
    }

    private void expectRefusal(int ibmReason, String rustWords, ByteBuffer... records) throws Exception {
        Path table = table(records);
        assertFails(ibmReason, ibm(table)::createContext);
        assertHas(rust(table), "MQCONN", rustWords);
    }

    private MQConnectionFactory ibm(Path table) throws Exception {
        MQConnectionFactory factory = new MQConnectionFactory();
        factory.setTransportType(WMQConstants.WMQ_CM_CLIENT);
        factory.setCCDTURL(table.toUri().toURL());
        factory.setQueueManager(Server.NAME);
        factory.setSSLSocketFactory(authority.sockets(app));
        return factory;
    }

    /** What the Rust client prints when it browses an empty queue. */
    private String rust(Path table) throws Exception {
        Path store = Files.writeString(folder.resolve("app.pem"), authority.store(app));
        Map<String, String> environment = Map.of("MQCCDTURL", table.toString(), "MQSSLKEYR", store.toString());
        Path output = folder.resolve("output");
        server.startCommand(environment, output, "browse", "-c", "-m", Server.NAME, "DEV.QUEUE.2").waitFor();
        return Files.readString(output);
    }

    private Path table(ByteBuffer... records) throws Exception {
        Path file = Files.writeString(Files.createTempFile(folder, "table", ".TAB"), "AMQR");
        for (ByteBuffer record : records) {
            Files.write(file, record.array(), APPEND);
        }
        return Files.write(file, new byte[4], APPEND);
    }

    private ByteBuffer record(String exits, String peerName) {
        int used = DEFINITION + TAIL + exits.length() + peerName.length();
        ByteBuffer whole = ByteBuffer.allocate(HEADER + used).order(ByteOrder.LITTLE_ENDIAN);
        whole.putInt(HEADER + used).putInt(used);
        ByteBuffer record = whole.slice(HEADER, used).order(ByteOrder.LITTLE_ENDIAN);
        Map.of(0, 20, 96, 48, 1024, 264, 1648, 32, 1696, 48, 1876, 64)
                .forEach((offset, length) -> record.put(offset, " ".repeat(length).getBytes(US_ASCII)));
        Map.of(0, Server.CHANNEL, 96, Server.NAME,
                1024, "%s(%d)".formatted(Endpoint.HOST, server.endpoint().port()),
                1648, "ECDHE_RSA_AES_128_GCM_SHA256", DEFINITION + TAIL, exits + peerName)
                .forEach((offset, text) -> record.put(offset, text.getBytes(US_ASCII)));
        // The version, the type, the transport, and the lengths of the structure and of an exit's name and data.
        Map.of(20, 11, 24, 6, 28, 2, 1492, DEFINITION, 1496, 128, 1500, 32).forEach(record::putInt);
        // MAXMSGL, HBINT, KAINT and SHARECNV.
        Map.of(844, 4 << 20, 1480, 300, 1692, -1, 1840, 10).forEach(record::putInt);
        // Each list of compressors holds NONE alone.
        record.putInt(1752, -1);
        for (int offset = 1760; offset < 1820; offset += 4) {
            record.putInt(offset, -1);
        }
        record.putInt(1684, peerName.length()).putInt(DEFINITION + 8, exits.length());
        return whole;
    }
}
