package quaymaster.interop.connections;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.EachSharingMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Segment;
import quaymaster.interop.fixture.Texts;

/** Many conversations on one socket. */
@EachSharingMode
@Isolated("A reconnection anywhere in the JVM makes the client open new sockets while old ones have room")
final class SharedSocketTest extends InteropTest {
    SharedSocketTest(Mode mode) {
        super(mode);
    }

    @ParameterizedTest
    @CsvSource({"1, 12", "5, 3", "20, 1"})
    void channelLimitsTheConversationsOnASocket(int conversations, int sockets) throws Exception {
        try (Client sharing = new Client(server, mode, "SHARECNV(" + conversations + ")")) {
            for (String text : Texts.numbers(6)) {
                // A JMS connection and its session are a conversation each.
                sharing.sender(queue).nonPersistent(text);
            }

            assertEquals(6, server.depth(queue));
            assertEquals(sockets, sharing.proxy().count(segment -> segment.is(Segment.USER_ID)));
        }
    }

    /** When segments arrive together, the client can misread one that does not begin on a multiple of four. */
    @Test
    void everySegmentIsPadded() throws Exception {
        List<String> sent = List.of("a", "ab", "abc", "x".repeat(40_001));
        Handle handle = client.open(queue);
        handle.put(sent.toArray(String[]::new));
        assertEquals(sent, handle.drain());

        assertEquals(0, client.proxy().count(segment -> segment.length() % 4 != 0));
    }
}
