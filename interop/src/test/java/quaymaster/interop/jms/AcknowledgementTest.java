package quaymaster.interop.jms;

import static javax.jms.Session.AUTO_ACKNOWLEDGE;
import static javax.jms.Session.CLIENT_ACKNOWLEDGE;
import static javax.jms.Session.DUPS_OK_ACKNOWLEDGE;
import static javax.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import javax.jms.Message;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;

/** When each kind of session makes a receipt final. */
@EachMode
final class AcknowledgementTest extends InteropTest {
    AcknowledgementTest(Mode mode) {
        super(mode);
    }

    @ParameterizedTest
    @ValueSource(ints = {AUTO_ACKNOWLEDGE, DUPS_OK_ACKNOWLEDGE})
    void automaticModesLeaveNothingBehind(int sessionMode) throws Exception {
        client.sender(queue).persistent("a", "b", "c");
        Receiver receiver = client.receiver(queue, sessionMode);
        assertEquals("a", receiver.receive());
        assertEquals("b", receiver.receive());

        receiver.connection().close();

        assertEquals(List.of("c"), client.open(queue).drain());
    }

    @ParameterizedTest
    @ValueSource(ints = {CLIENT_ACKNOWLEDGE, SESSION_TRANSACTED})
    void whatWasNotConfirmedIsRedeliveredAfterABreak(int sessionMode) throws Exception {
        client.sender(queue).persistent("a", "b", "c");
        Receiver receiver = client.receiver(queue, sessionMode);
        Message first = receiver.receiveMessage();
        receiver.receiveMessage();
        if (sessionMode == SESSION_TRANSACTED) {
            receiver.session().commit();
        } else {
            first.acknowledge();
        }
        assertEquals("c", receiver.receive());

        client.proxy().cut();

        try (Client successor = new Client(server, mode)) {
            Message again = successor.receiver(queue).receiveMessage();
            assertEquals("c", Receiver.text(again));
            assertTrue(again.getJMSRedelivered());
            assertEquals(2, Receiver.deliveryCount(again));
        }
    }
}
