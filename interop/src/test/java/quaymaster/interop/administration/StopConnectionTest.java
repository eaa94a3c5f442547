package quaymaster.interop.administration;

import static com.ibm.mq.constants.MQConstants.MQBACF_CONNECTION_ID;
import static com.ibm.mq.constants.MQConstants.MQCA_Q_NAME;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_Q_STATUS;
import static com.ibm.mq.constants.MQConstants.MQCMD_STOP_CONNECTION;
import static com.ibm.mq.constants.MQConstants.MQHSTATE_ACTIVE;
import static com.ibm.mq.constants.MQConstants.MQIACF_HANDLE_STATE;
import static com.ibm.mq.constants.MQConstants.MQIA_OPEN_INPUT_COUNT;
import static com.ibm.mq.constants.MQConstants.MQPMO_SYNCPOINT;
import static com.ibm.mq.constants.MQConstants.MQRC_CONNECTION_BROKEN;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.administration.Agent.assertHas;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.jms.MQConnectionFactory;
import com.ibm.msg.client.wmq.WMQConstants;
import javax.jms.Session;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.EachSharingMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Inbox;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Receiver;

/** What STOP CONN does to a connection, and to the others on its socket. */
@EachSharingMode
final class StopConnectionTest extends AgentTest {
    StopConnectionTest(Mode mode) {
        super(mode);
    }

    @Test
    void workIsBackedOutAndTheNeighbourGoesOn() throws Exception {
        Handle neighbour = client.open(server.defineQueue());
        neighbour.put(MQPMO_SYNCPOINT, "kept");
        Handle handle = client.open(queue);
        handle.put(MQPMO_SYNCPOINT, "lost");

        stop();
        Await.untilEquals(0, () -> server.depth(queue));
        assertFails(MQRC_CONNECTION_BROKEN, () -> handle.put("late"));
        neighbour.manager().commit();
        assertEquals("kept", neighbour.get());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void waitingGetFails(boolean isShared) throws Exception {
        if (isShared) {
            client.connect();
        }
        Background<String> get = client.startWaiting(client.open(queue)::await);

        stop();
        assertFails(MQRC_CONNECTION_BROKEN, get::result);
    }

    @Test
    void listenerIsToldAndGetsNoMore() throws Exception {
        Receiver receiver = client.receiver(queue);
        Inbox<Integer> reasons = receiver.listenForReasons();
        Inbox<String> texts = receiver.listen();
        agent.manager().put(queue, Handle.message("before"));
        assertEquals("before", texts.next());
        Await.until("the listener is idle", () -> server.depth(queue) == 0
                && handleStatus().getIntParameterValue(MQIACF_HANDLE_STATE) == MQHSTATE_ACTIVE);

        stop();
        assertEquals(MQRC_CONNECTION_BROKEN, reasons.next());
        agent.manager().put(queue, Handle.message("after"));
        texts.expectNothing();
        assertEquals(1, server.depth(queue));
    }

    @Test
    void reconnectableClientStaysAway() throws Exception {
        MQConnectionFactory factory = client.endpoint().connectionFactory();
        factory.setClientReconnectOptions(WMQConstants.WMQ_CLIENT_RECONNECT);
        Receiver receiver = Receiver.open(client.connectJms(factory), Session.AUTO_ACKNOWLEDGE, queue);
        Background<String> get = client.startWaiting(() -> receiver.receive(0));

        stop();
        assertFails(MQRC_CONNECTION_BROKEN, get::result);
        assertHas(agent.one(MQCMD_INQUIRE_Q_STATUS, MQCA_Q_NAME, queue), MQIA_OPEN_INPUT_COUNT, 0);
    }

    private void stop() throws Exception {
        agent.send(MQCMD_STOP_CONNECTION, MQBACF_CONNECTION_ID, connectionId());
    }
}
