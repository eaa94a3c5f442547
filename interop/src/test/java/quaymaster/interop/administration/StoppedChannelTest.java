package quaymaster.interop.administration;

import static com.ibm.mq.constants.MQConstants.MQRC_CHANNEL_NOT_AVAILABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Reasons.assertFails;

import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Server;

/** A channel stays stopped until it is started. */
final class StoppedChannelTest {
    @Test
    void stopSurvivesAKill() throws Exception {
        try (Server server = Server.start("STOP CHANNEL(%s)".formatted(Server.CHANNEL))) {
            server.killAndResume();
            assertFails(MQRC_CHANNEL_NOT_AVAILABLE, () -> server.endpoint().connect(Server.NAME));

            server.mqsc("START CHANNEL(%s)".formatted(Server.CHANNEL));
            server.killAndResume();
            assertEquals(0, server.depth("DEV.QUEUE.1"));
        }
    }
}
