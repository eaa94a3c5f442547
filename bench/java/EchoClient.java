import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.ByteBuffer;

/** A blocking connection to the echo server, whose source describes a call. Odd mailboxes are for replies. */
final class EchoClient implements AutoCloseable {
    // The bytes that IBM's JMS client sends and gets for a message of 2 KB: a request, and then a reply.
    private static final Exchange[] PUT = {new Exchange(2832, 532), new Exchange(2796, 532)};
    private static final Exchange[] GET = {new Exchange(520, 2820), new Exchange(520, 2784)};
    private static final Exchange COMMIT = new Exchange(52, 52);

    // The least that a log could hold: a body with its descriptor, or a message's number.
    private static final int LOGGED_PUT_BYTES = 2048 + 364;
    private static final int LOGGED_GET_BYTES = 16;
    private static final int NO_MAILBOX = -1;

    private final Socket socket;
    private final DataInputStream input;
    private final OutputStream output;
    private final Pace pace;
    private final ByteBuffer buffer = ByteBuffer.allocate(4096);

    /** The sizes of a call and of its answer. */
    private record Exchange(int callBytes, int answerBytes) {
    }

    EchoClient(String host, int port, Pace pace) throws IOException {
        socket = new Socket(host, port);
        socket.setTcpNoDelay(true);
        input = new DataInputStream(socket.getInputStream());
        output = socket.getOutputStream();
        this.pace = pace;
    }

    /** A put, and for a persistent message the commit that makes it available. */
    void send(int mailbox, boolean persistent) throws IOException {
        call(PUT[mailbox % 2], NO_MAILBOX, persistent ? NO_MAILBOX : mailbox, 0);
        if (persistent) {
            call(COMMIT, NO_MAILBOX, mailbox, LOGGED_PUT_BYTES);
        }
    }

    void receive(int mailbox) throws IOException {
        call(GET[mailbox % 2], mailbox, NO_MAILBOX, 0);
    }

    void commitGet() throws IOException {
        call(COMMIT, NO_MAILBOX, NO_MAILBOX, LOGGED_GET_BYTES);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private void call(Exchange exchange, int takeFrom, int postTo, int loggedBytes) throws IOException {
        pace.beforeCall();
        buffer.clear().putInt(exchange.callBytes).putInt(exchange.answerBytes);
        buffer.putInt(takeFrom).putInt(postTo).putInt(loggedBytes);
        output.write(buffer.array(), 0, exchange.callBytes);
        input.readFully(buffer.array(), 0, exchange.answerBytes);
    }
}
