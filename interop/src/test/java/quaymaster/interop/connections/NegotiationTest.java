package quaymaster.interop.connections;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;
import quaymaster.interop.fixture.Segment;

/** What the two ends agree on when a socket opens. */
final class NegotiationTest extends InteropTest {
    /** The other tests would pass in vain if a mode did not make the client behave as it says. */
    @ParameterizedTest
    @CsvSource({"PLAIN, true, false", "PUSH, true, true", "NOSHARE, false, false"})
    void modeDecidesHowAGetTravels(Mode chosen, boolean shared, boolean pushed) throws Exception {
        try (Client inMode = new Client(server, chosen)) {
            Handle handle = inMode.open(queue);
            handle.put("a");
            assertEquals("a", handle.get());

            Segment get = inMode.proxy().seen(Segment::isGet).get(0);
            assertEquals(shared, get.isShared());
            assertEquals(pushed ? Segment.REQUEST_MSGS : Segment.MQGET, get.type());
        }
    }

    static Stream<Arguments> levelsAndModes() {
        return IntStream.rangeClosed(10, 17).boxed()
                .flatMap(level -> Stream.of(Mode.PLAIN, Mode.PUSH).map(mode -> Arguments.of(level, mode)));
    }

    @ParameterizedTest
    @MethodSource("levelsAndModes")
    void jmsWorksAtOlderProtocolLevels(int level, Mode chosen) throws Exception {
        try (Client older = new Client(server, chosen)) {
            older.proxy().limitFapLevel(level);

            older.sender(queue).persistent("a", "b");
            Receiver receiver = older.receiver(queue);
            assertEquals("a", receiver.receive());
            assertEquals("b", receiver.listen().next());

            for (Segment id : older.proxy().seen(segment -> segment.is(Segment.INITIAL_DATA))) {
                assertTrue(id.bodyByte(Segment.ID_FAP_LEVEL) <= level);
            }
        }
    }
}
