package quaymaster.interop.endurance;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.Endpoint;

/** Carries a crowd's sockets to the server. It can cut them all, and then lets the new ones through in one instant. */
final class Floodgate implements AutoCloseable {
    private final Selector selector = Selector.open();
    private final ServerSocketChannel listener = ServerSocketChannel.open();
    private final InetSocketAddress server;
    private final int crowd;
    private final List<SocketChannel> held = new ArrayList<>();
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 16);
    private volatile CompletableFuture<Long> opened = new CompletableFuture<>();
    private volatile boolean mustCut;

    Floodgate(int serverPort, int crowd) throws IOException {
        this.crowd = crowd;
        server = new InetSocketAddress(Endpoint.HOST, serverPort);
        listener.bind(new InetSocketAddress(Endpoint.HOST, 0), crowd).configureBlocking(false);
        listener.register(selector, SelectionKey.OP_ACCEPT);
        Background.start(this::carry);
    }

    int port() {
        return listener.socket().getLocalPort();
    }

    void cut() {
        opened = new CompletableFuture<>();
        mustCut = true;
        selector.wakeup();
    }

    /** Waits until the whole crowd has come, and returns when it was let through. */
    long awaitOpening() throws Exception {
        return opened.get(2, TimeUnit.MINUTES);
    }

    @Override
    public void close() throws IOException {
        listener.close();
        selector.close();
    }

    /** Ends by throwing, when the selector closes. */
    private Void carry() throws IOException {
        while (true) {
            selector.select(this::attend);
            if (mustCut) {
                mustCut = false;
                selector.keys().stream().filter(key -> key.channel() != listener).forEach(Floodgate::hangUp);
            }
        }
    }

    private void attend(SelectionKey key) {
        try {
            if (key.channel() == listener) {
                accept();
            } else if (key.isValid()) {
                SocketChannel from = (SocketChannel) key.channel();
                SocketChannel to = (SocketChannel) key.attachment();
                if (key.isConnectable()) {
                    from.finishConnect();
                    join(from, to);
                } else if (from.read(buffer.clear()) < 0) {
                    hangUp(key);
                } else {
                    // Calls and replies are far smaller than a socket's buffer.
                    for (buffer.flip(); buffer.hasRemaining(); ) {
                        to.write(buffer);
                    }
                }
            }
        } catch (IOException e) {
            hangUp(key);
        }
    }

    private void accept() throws IOException {
        for (SocketChannel client = listener.accept(); client != null; client = listener.accept()) {
            held.add(client);
        }
        if (opened.isDone() || held.size() >= crowd) {
            opened.complete(System.nanoTime());
            for (SocketChannel client : held) {
                SocketChannel onward = SocketChannel.open();
                onward.configureBlocking(false);
                if (onward.connect(server)) {
                    join(onward, client);
                } else {
                    onward.register(selector, SelectionKey.OP_CONNECT, client);
                }
            }
            held.clear();
        }
    }

    private void join(SocketChannel onward, SocketChannel client) throws IOException {
        onward.setOption(StandardSocketOptions.TCP_NODELAY, true).register(selector, SelectionKey.OP_READ, client);
        client.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false)
                .register(selector, SelectionKey.OP_READ, onward);
    }

    private static void hangUp(SelectionKey key) {
        try {
            key.channel().close();
            if (key.attachment() instanceof SocketChannel other) {
                other.close();
            }
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
