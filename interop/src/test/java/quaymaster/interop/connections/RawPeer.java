package quaymaster.interop.connections;

import static com.ibm.mq.constants.CMQC.MQENC_NATIVE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Segment;
import quaymaster.interop.fixture.Server;

/** A bare socket to a test's server, for sending what no real client would. */
final class RawPeer implements AutoCloseable {
    static final int HEADER_LENGTH = 28;
    static final int TRANSMISSION_SIZE = 4096;
    static final int FIRST = 0x10;
    static final int WHOLE = 0x30;

    private static final int BIG_ENDIAN = 1;
    private static final int CCSID = 819;
    private static final int CONFIRM = 0x01;

    private final Socket socket;

    RawPeer(Server server) throws IOException {
        socket = new Socket(Endpoint.HOST, server.endpoint().port());
    }

    /** The header of a segment on a socket without sharing. The length need not be true. */
    static byte[] header(int length, int type, int flags) {
        return ByteBuffer.allocate(HEADER_LENGTH)
                .put("TSH ".getBytes(US_ASCII)).putInt(length)
                .put((byte) BIG_ENDIAN).put((byte) type).put((byte) flags)
                .putInt(20, MQENC_NATIVE).putShort(24, (short) CCSID)
                .array();
    }

    void send(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    void sendSegment(int type, int flags, byte[] body) throws IOException {
        int length = HEADER_LENGTH + body.length;
        send(ByteBuffer.allocate(length).put(header(length, type, flags)).put(body).array());
    }

    /** Offers what the developer's channel accepts at once, as a client that does not share its socket. */
    void negotiate() throws IOException {
        byte[] offer = ByteBuffer.allocate(240)
                .put("ID  ".getBytes(US_ASCII))
                .put(4, (byte) 12) // a protocol level that needs no counter-offer
                .put(5, (byte) 0x26) // the capabilities of a client
                .putInt(12, TRANSMISSION_SIZE)
                .putInt(16, 4 << 20) // message size
                .put(24, "%-20s".formatted(Server.CHANNEL).getBytes(US_ASCII))
                .putShort(46, (short) CCSID)
                .put(48, "%-48s".formatted(Server.NAME).getBytes(US_ASCII))
                .putInt(96, 300) // heartbeat interval
                .putShort(100, (short) 138) // length of the rest
                .array();
        sendSegment(Segment.INITIAL_DATA, WHOLE | CONFIRM, offer);

        Segment answer = Segment.read(new DataInputStream(socket.getInputStream()));
        assertEquals(List.of(Segment.INITIAL_DATA, 0), List.of(answer.type(), answer.flags()), "Not an acceptance");
    }

    void stopSending() throws IOException {
        socket.shutdownOutput();
    }

    /** Waits for the server to close the socket, whatever it says first. */
    void awaitDropped(Duration limit) throws IOException {
        socket.setSoTimeout((int) limit.toMillis());
        try {
            socket.getInputStream().readAllBytes();
        } catch (SocketTimeoutException e) {
            fail("The server kept the connection for " + limit.toSeconds() + " s");
        } catch (SocketException reset) {
            // Closing a socket with input unread resets it, which is a drop too.
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
