package quaymaster.interop.connections;

import static com.ibm.mq.constants.CMQC.MQPMO_SYNCPOINT;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Named.named;
import static quaymaster.interop.connections.RawPeer.FIRST;
import static quaymaster.interop.connections.RawPeer.HEADER_LENGTH;
import static quaymaster.interop.connections.RawPeer.TRANSMISSION_SIZE;
import static quaymaster.interop.connections.RawPeer.WHOLE;
import static quaymaster.interop.connections.RawPeer.header;

import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Segment;
import quaymaster.interop.fixture.Server;

/** Bad input ends its own connection with one line in the log, and nothing else notices. */
@Order(1)
final class BadInputTest {
    /** Well short of the time allowed to a silent peer, so that only the input can have caused the drop. */
    private static final Duration AT_ONCE = Duration.ofSeconds(7);
    private static final Duration SILENCE_ALLOWED = Duration.ofSeconds(10);
    private static final int UNKNOWN_TYPE = 0x7F;

    /** What a peer does on its socket. */
    interface Conduct {
        void of(RawPeer peer) throws IOException;
    }

    static Stream<Named<Conduct>> offences() {
        byte[] longHeader = header(268, Segment.INITIAL_DATA, WHOLE);
        byte[] noByteOrder = header(HEADER_LENGTH, Segment.HEARTBEAT, WHOLE);
        noByteOrder[8] = 9;
        return Stream.of(
                named("another protocol", sending("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(US_ASCII))),
                named("half a header", thenClosing(sending(Arrays.copyOf(longHeader, 14)))),
                named("half a segment", thenClosing(sending(Arrays.copyOf(longHeader, 100)))),
                named("a length of 2 GB", sending(header(Integer.MAX_VALUE, Segment.INITIAL_DATA, WHOLE))),
                named("a length of 4 GB", sending(header(-1, Segment.INITIAL_DATA, WHOLE))),
                named("a length shorter than the header", sending(header(9, Segment.INITIAL_DATA, WHOLE))),
                named("an unknown byte order", sending(noByteOrder)),
                named("an unknown type", segment(UNKNOWN_TYPE, 16)),
                named("an offer too short to read", segment(Segment.INITIAL_DATA, 6)),
                named("an offer of zeros", segment(Segment.INITIAL_DATA, 240)),
                named("a call before the offer", segment(Segment.MQCONN, 488)),
                named("more than the agreed size", negotiated(segment(Segment.MQCONN, TRANSMISSION_SIZE))),
                named("an unknown type after the offer", negotiated(segment(UNKNOWN_TYPE, 16))),
                named("a call too short to read", negotiated(segment(Segment.MQCONN, 20))),
                named("half a call", negotiated(thenClosing(sending(header(500, Segment.MQCONN, WHOLE))))),
                named("a call that never ends", negotiated(BadInputTest::sendEndlessCall)));
    }

    @ParameterizedTest
    @MethodSource("offences")
    void offenderIsDroppedAtOnce(Conduct conduct) throws Exception {
        check(conduct, Duration.ZERO, AT_ONCE);
    }

    static Stream<Named<Conduct>> silences() {
        return Stream.of(
                named("from the start", peer -> { }),
                named("within a segment", sending(header(268, Segment.INITIAL_DATA, WHOLE))),
                named("after the offer", RawPeer::negotiate));
    }

    @ParameterizedTest
    @MethodSource("silences")
    void silentPeerIsDroppedAfterTenSeconds(Conduct conduct) throws Exception {
        check(conduct, SILENCE_ALLOWED, SILENCE_ALLOWED.plus(AT_ONCE));
    }

    /** Each case has a server to itself, so that every line in the log is its own. */
    private static void check(Conduct conduct, Duration soonest, Duration latest) throws Exception {
        try (Server server = Server.start(); Client client = new Client(server, Mode.PLAIN)) {
            Handle bystander = client.open("DEV.QUEUE.1");
            bystander.put(MQPMO_SYNCPOINT, "before");
            int linesBefore = server.log().size();

            long start = System.nanoTime();
            try (RawPeer peer = new RawPeer(server)) {
                conduct.of(peer);
                bystander.put(MQPMO_SYNCPOINT, "during");
                peer.awaitDropped(latest);
            }
            Duration lasted = Duration.ofNanos(System.nanoTime() - start);
            assertTrue(lasted.compareTo(soonest) >= 0, "Dropped after only " + lasted);

            Await.until("the log has a line", () -> server.log().size() > linesBefore);
            bystander.manager().commit();
            assertEquals(List.of("before", "during"), bystander.drain());
            List<String> added = server.log().stream().skip(linesBefore).toList();
            assertEquals(1, added.size(), () -> String.join("\n", added));
            assertEquals(0, server.depth("DEV.QUEUE.1"), "A new connection works too");
        }
    }

    private static Conduct sending(byte[] bytes) {
        return peer -> peer.send(bytes);
    }

    /** A well-framed segment whose body is zeros. */
    private static Conduct segment(int type, int bodyLength) {
        return peer -> peer.sendSegment(type, WHOLE, new byte[bodyLength]);
    }

    private static Conduct negotiated(Conduct next) {
        return peer -> {
            peer.negotiate();
            next.of(peer);
        };
    }

    private static Conduct thenClosing(Conduct first) {
        return peer -> {
            first.of(peer);
            peer.stopSending();
        };
    }

    /** The server must hang up long before it has taken all this from a peer that has not even connected. */
    private static void sendEndlessCall(RawPeer peer) {
        byte[] body = new byte[TRANSMISSION_SIZE - HEADER_LENGTH];
        assertThrows(SocketException.class, () -> {
            for (int sent = 0; sent < 64 << 20; sent += body.length) {
                peer.sendSegment(Segment.MQCONN, sent == 0 ? FIRST : 0, body);
            }
        });
    }
}
