package quaymaster.interop.messaging;

import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.ibm.mq.MQMessage;
import java.io.IOException;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Server;

/** Messages from nothing to 100 MB, which travel in many segments. */
@EachMode
final class MessageSizeTest {
    private static final int MB = 1 << 20;
    private static final String LARGEST = "MAXMSGL(" + 100 * MB + ")";

    @AutoClose
    private static Server server;

    private final Mode mode;
    private String queue;

    @AutoClose
    private Client client;

    MessageSizeTest(Mode mode) {
        this.mode = mode;
    }

    @BeforeAll
    static void startServer() throws Exception {
        server = Server.start("ALTER QMGR " + LARGEST);
    }

    @BeforeEach
    void connect() throws Exception {
        queue = server.defineQueue(LARGEST, "DEFPSIST(YES)");
        client = new Client(server, mode, LARGEST);
    }

    /** The largest size takes seconds and tries the server more than the client, so one client is enough. */
    static IntStream sizes() {
        return IntStream.of(0, 40_001, MB, 4 * MB, Client.IS_NEWEST ? 100 * MB : 5 * MB + 1);
    }

    @ParameterizedTest
    @MethodSource("sizes")
    @ResourceLock("heap")
    void putPut1AndGetCarryEveryByte(int size) throws Exception {
        byte[] data = new byte[size];
        new Random(size).nextBytes(data);
        Handle handle = client.open(queue);

        handle.queue().put(messageOf(data));
        assertArrayEquals(data, Handle.data(handle.getMessage(MQGMO_NO_WAIT)));

        handle.manager().put(queue, messageOf(data));
        assertArrayEquals(data, Handle.data(handle.getMessage(MQGMO_NO_WAIT)));
    }

    @Test
    void listenerHearsEveryByte() throws Exception {
        String text = "0123456789abcdef".repeat(4 * MB / 16);
        client.sender(queue).persistent(text);

        assertTrue(text.equals(client.receiver(queue).listen().next()), "The text differs");
    }

    private static MQMessage messageOf(byte[] data) throws IOException {
        MQMessage message = new MQMessage();
        message.write(data);
        return message;
    }
}
