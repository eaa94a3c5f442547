package quaymaster.interop.messaging;

import static com.ibm.mq.constants.CMQC.MQRC_GET_ENABLED;
import static com.ibm.mq.constants.CMQC.MQRC_GET_INHIBITED;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.ClientFault;
import quaymaster.interop.fixture.EachSharingMode;
import quaymaster.interop.fixture.Inbox;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;

/** Listeners whose state changes while they run. In its migration mode JMS only polls, and has none of this. */
@EachSharingMode
final class ListenerControlTest extends InteropTest {
    ListenerControlTest(Mode mode) {
        super(mode);
    }

    @Test
    void isToldWhenGetsAreInhibitedAndAllowed() throws Exception {
        client.sender(queue).persistent("a", "b");
        Receiver receiver = client.receiver(queue);
        Inbox<Integer> reasons = receiver.listenForReasons();

        alterQueue("GET(DISABLED)");
        Inbox<String> heard = receiver.listen();
        reasons.expect(List.of(MQRC_GET_INHIBITED));

        alterQueue("GET(ENABLED)");
        heard.expect(List.of("a", "b"));
        reasons.expect(List.of(MQRC_GET_ENABLED));
    }

    @Test
    @ClientFault(version = "9.1.0.0", fault = "often hangs a session after a consumer closes itself in onMessage")
    void closesItsOwnConsumerWhileAnotherGoesOn() throws Exception {
        String otherQueue = server.defineQueue();
        client.sender(queue).persistent("a", "b");
        Receiver receiver = client.receiver(queue);
        receiver.connection().stop();
        Inbox<String> closer = receiver.listen(message -> receiver.consumer().close());
        Inbox<String> other = receiver.sibling(otherQueue).listen();

        receiver.connection().start();
        closer.expect(List.of("a"));

        client.sender(otherQueue).persistent("x", "y");
        other.expect(List.of("x", "y"));
        assertEquals(1, server.depth(queue));
    }
}
