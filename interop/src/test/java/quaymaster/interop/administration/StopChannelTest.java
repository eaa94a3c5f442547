package quaymaster.interop.administration;

import static com.ibm.mq.constants.MQConstants.MQCACH_CHANNEL_NAME;
import static com.ibm.mq.constants.MQConstants.MQCHS_STOPPED;
import static com.ibm.mq.constants.MQConstants.MQCHS_STOPPING;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_CHANNEL_STATUS;
import static com.ibm.mq.constants.MQConstants.MQCMD_START_CHANNEL;
import static com.ibm.mq.constants.MQConstants.MQCMD_STOP_CHANNEL;
import static com.ibm.mq.constants.MQConstants.MQIACF_MODE;
import static com.ibm.mq.constants.MQConstants.MQIACH_CHANNEL_STATUS;
import static com.ibm.mq.constants.MQConstants.MQMODE_FORCE;
import static com.ibm.mq.constants.MQConstants.MQPMO_SYNCPOINT;
import static com.ibm.mq.constants.MQConstants.MQRC_CHANNEL_NOT_AVAILABLE;
import static com.ibm.mq.constants.MQConstants.MQRC_CONNECTION_BROKEN;
import static com.ibm.mq.constants.MQConstants.MQRC_CONNECTION_QUIESCING;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Reasons.assertFails;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Mode;

/** What STOP CHANNEL does to the clients that use the channel. */
@EachMode
final class StopChannelTest extends AgentTest {
    private Client user;
    private String channel;

    StopChannelTest(Mode mode) {
        super(mode);
    }

    @BeforeEach
    void defineChannel() throws Exception {
        user = new Client(server, mode, "DESCR('stopped by a test')");
        channel = user.endpoint().channel();
    }

    @AfterEach
    void closeUser() {
        user.close();
    }

    @Test
    void quiesceEndsWaitsAndLetsWorkFinish() throws Exception {
        Handle worker = user.open(queue);
        worker.put(MQPMO_SYNCPOINT, "a");
        Handle waiter = user.open(queue);
        Background<String> get = user.startWaiting(waiter::await);

        agent.send(MQCMD_STOP_CHANNEL, MQCACH_CHANNEL_NAME, channel);
        assertFails(MQRC_CONNECTION_QUIESCING, get::result);
        assertEquals(MQCHS_STOPPING, status());
        worker.manager().commit();
        worker.manager().disconnect();
        waiter.manager().disconnect();

        Await.untilEquals(MQCHS_STOPPED, this::status);
        assertEquals(1, server.depth(queue));
        assertFails(MQRC_CHANNEL_NOT_AVAILABLE, user::connect);
    }

    @Test
    void forceBreaksConnectionsAndBacksOut() throws Exception {
        Handle handle = user.open(queue);
        handle.put(MQPMO_SYNCPOINT, "a");
        Background<String> get = user.startWaiting(handle::await);

        agent.send(MQCMD_STOP_CHANNEL, MQCACH_CHANNEL_NAME, channel, MQIACF_MODE, MQMODE_FORCE);
        assertFails(MQRC_CONNECTION_BROKEN, get::result);
        Await.untilEquals(MQCHS_STOPPED, this::status);
        assertEquals(0, server.depth(queue));

        agent.send(MQCMD_START_CHANNEL, MQCACH_CHANNEL_NAME, channel);
        assertEquals(0, user.open(queue).depth());
    }

    private int status() throws Exception {
        return agent.send(MQCMD_INQUIRE_CHANNEL_STATUS, MQCACH_CHANNEL_NAME, channel).get(0)
                .getIntParameterValue(MQIACH_CHANNEL_STATUS);
    }
}
