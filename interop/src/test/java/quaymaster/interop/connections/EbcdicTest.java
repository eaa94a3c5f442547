package quaymaster.interop.connections;

import static com.ibm.mq.constants.CMQC.MQFMT_STRING;
import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Handle.message;

import com.ibm.mq.MQMessage;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;
import quaymaster.interop.fixture.Segment;

/** A client whose names and structures are in EBCDIC, beside one that speaks ASCII. */
@EachMode
final class EbcdicTest extends InteropTest {
    EbcdicTest(Mode mode) {
        super(mode);
    }

    @ParameterizedTest
    @ValueSource(ints = {37, 500, 1047})
    void descriptorTextIsTranslatedAndBytesAreNot(int ccsid) throws Exception {
        Handle ascii = client.open(queue);
        byte[] correlationId = "twenty-four bytes, as is".getBytes(US_ASCII);
        try (Client ebcdic = ebcdicClient(ccsid)) {
            Handle handle = ebcdic.open(queue);
            for (List<Handle> route : List.of(List.of(handle, ascii), List.of(ascii, handle))) {
                MQMessage sent = message("body");
                sent.replyToQueueName = "DEV.Reply/to_%";
                sent.correlationId = correlationId;
                route.get(0).queue().put(sent);

                MQMessage got = route.get(1).getMessage(MQGMO_NO_WAIT);
                assertEquals(MQFMT_STRING, got.format);
                assertEquals("DEV.Reply/to_%", got.replyToQueueName.trim());
                assertArrayEquals(correlationId, got.correlationId);
                assertEquals("body", Handle.text(got));
            }
            assertEquals(ccsid, ebcdic.proxy().seen(segment -> segment.is(Segment.MQPUT)).get(0).ccsid());
        }
    }

    /** These are the characters on which the three code pages disagree. */
    @ParameterizedTest
    @ValueSource(ints = {37, 500, 1047})
    void attributesAreTranslatedByTheClientsOwnCodePage(int ccsid) throws Exception {
        alterQueue("DESCR('[a|b]^!')");
        try (Client ebcdic = ebcdicClient(ccsid)) {
            assertEquals("[a|b]^!", ebcdic.open(queue).queue().getDescription().trim());
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {37, 500, 1047})
    void jmsSendsReceivesAndListens(int ccsid) throws Exception {
        try (Client ebcdic = ebcdicClient(ccsid)) {
            ebcdic.sender(queue).persistent("a", "b");
            Receiver receiver = ebcdic.receiver(queue);

            assertEquals("a", receiver.receive());
            assertEquals("b", receiver.listen().next());
        }
    }

    private Client ebcdicClient(int ccsid) throws Exception {
        Client ebcdic = new Client(server, mode);
        ebcdic.useCcsid(ccsid);
        return ebcdic;
    }
}
