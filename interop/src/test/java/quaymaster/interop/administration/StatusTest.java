package quaymaster.interop.administration;

import static com.ibm.mq.constants.MQConstants.MQBACF_CONNECTION_ID;
import static com.ibm.mq.constants.MQConstants.MQCACF_OBJECT_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_SUB_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_USER_IDENTIFIER;
import static com.ibm.mq.constants.MQConstants.MQCACH_CHANNEL_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACH_CLIENT_ID;
import static com.ibm.mq.constants.MQConstants.MQCACH_CONNECTION_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACH_LISTENER_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACH_MCA_USER_ID;
import static com.ibm.mq.constants.MQConstants.MQCA_Q_MGR_NAME;
import static com.ibm.mq.constants.MQConstants.MQCA_Q_NAME;
import static com.ibm.mq.constants.MQConstants.MQCA_SERVICE_NAME;
import static com.ibm.mq.constants.MQConstants.MQCA_TOPIC_STRING;
import static com.ibm.mq.constants.MQConstants.MQCHS_RUNNING;
import static com.ibm.mq.constants.MQConstants.MQCHT_AMQP;
import static com.ibm.mq.constants.MQConstants.MQCHT_SVRCONN;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_CHANNEL_STATUS;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_CONNECTION;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_LISTENER_STATUS;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_PUBSUB_STATUS;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_Q_MGR_STATUS;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_Q_STATUS;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_SERVICE_STATUS;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_SUB_STATUS;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_TOPIC_STATUS;
import static com.ibm.mq.constants.MQConstants.MQCMD_RESET_Q_STATS;
import static com.ibm.mq.constants.MQConstants.MQCMD_START_CHANNEL_LISTENER;
import static com.ibm.mq.constants.MQConstants.MQCMD_START_SERVICE;
import static com.ibm.mq.constants.MQConstants.MQCMD_STOP_CHANNEL_LISTENER;
import static com.ibm.mq.constants.MQConstants.MQCMD_STOP_SERVICE;
import static com.ibm.mq.constants.MQConstants.MQHSTATE_ACTIVE;
import static com.ibm.mq.constants.MQConstants.MQHSTATE_INACTIVE;
import static com.ibm.mq.constants.MQConstants.MQIACF_CONN_INFO_ALL;
import static com.ibm.mq.constants.MQConstants.MQIACF_CONN_INFO_CONN;
import static com.ibm.mq.constants.MQConstants.MQIACF_CONN_INFO_TYPE;
import static com.ibm.mq.constants.MQConstants.MQIACF_HANDLE_STATE;
import static com.ibm.mq.constants.MQConstants.MQIACF_MESSAGE_COUNT;
import static com.ibm.mq.constants.MQConstants.MQIACF_OPEN_INPUT_TYPE;
import static com.ibm.mq.constants.MQConstants.MQIACF_OPEN_INQUIRE;
import static com.ibm.mq.constants.MQConstants.MQIACF_OPEN_OUTPUT;
import static com.ibm.mq.constants.MQConstants.MQIACF_PROCESS_ID;
import static com.ibm.mq.constants.MQConstants.MQIACF_PUBSUB_STATUS;
import static com.ibm.mq.constants.MQConstants.MQIACF_Q_MGR_STATUS;
import static com.ibm.mq.constants.MQConstants.MQIACF_UNCOMMITTED_MSGS;
import static com.ibm.mq.constants.MQConstants.MQIACF_UOW_STATE;
import static com.ibm.mq.constants.MQConstants.MQIACH_BYTES_RCVD;
import static com.ibm.mq.constants.MQConstants.MQIACH_CHANNEL_STATUS;
import static com.ibm.mq.constants.MQConstants.MQIACH_CHANNEL_TYPE;
import static com.ibm.mq.constants.MQConstants.MQIACH_CURRENT_SHARING_CONVS;
import static com.ibm.mq.constants.MQConstants.MQIACH_LISTENER_STATUS;
import static com.ibm.mq.constants.MQConstants.MQIACH_MAX_SHARING_CONVS;
import static com.ibm.mq.constants.MQConstants.MQIACH_MSGS;
import static com.ibm.mq.constants.MQConstants.MQIACH_PORT;
import static com.ibm.mq.constants.MQConstants.MQIA_CURRENT_Q_DEPTH;
import static com.ibm.mq.constants.MQConstants.MQIA_HIGH_Q_DEPTH;
import static com.ibm.mq.constants.MQConstants.MQIA_MSG_DEQ_COUNT;
import static com.ibm.mq.constants.MQConstants.MQIA_MSG_ENQ_COUNT;
import static com.ibm.mq.constants.MQConstants.MQIA_OPEN_INPUT_COUNT;
import static com.ibm.mq.constants.MQConstants.MQIA_OPEN_OUTPUT_COUNT;
import static com.ibm.mq.constants.MQConstants.MQIA_SUB_COUNT;
import static com.ibm.mq.constants.MQConstants.MQOO_INPUT_EXCLUSIVE;
import static com.ibm.mq.constants.MQConstants.MQOO_INQUIRE;
import static com.ibm.mq.constants.MQConstants.MQOO_OUTPUT;
import static com.ibm.mq.constants.MQConstants.MQPMO_SYNCPOINT;
import static com.ibm.mq.constants.MQConstants.MQPS_STATUS_ACTIVE;
import static com.ibm.mq.constants.MQConstants.MQQMSTA_RUNNING;
import static com.ibm.mq.constants.MQConstants.MQQSO_EXCLUSIVE;
import static com.ibm.mq.constants.MQConstants.MQQSO_NO;
import static com.ibm.mq.constants.MQConstants.MQQSO_YES;
import static com.ibm.mq.constants.MQConstants.MQRCCF_CHL_STATUS_NOT_FOUND;
import static com.ibm.mq.constants.MQConstants.MQRCCF_LISTENER_NOT_STARTED;
import static com.ibm.mq.constants.MQConstants.MQRCCF_LSTR_STATUS_NOT_FOUND;
import static com.ibm.mq.constants.MQConstants.MQRCCF_SERV_STATUS_NOT_FOUND;
import static com.ibm.mq.constants.MQConstants.MQSVC_STATUS_RUNNING;
import static com.ibm.mq.constants.MQConstants.MQUOWST_ACTIVE;
import static com.ibm.mq.constants.MQConstants.MQUOWST_NONE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.administration.Agent.assertHas;

import com.ibm.mq.headers.pcf.PCFMessage;
import java.util.List;
import javax.jms.JMSContext;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Ports;
import quaymaster.interop.fixture.Server;

/** Status, compared with what real clients have done. */
final class StatusTest extends AgentTest {
    private static final int UNIT_MESSAGES = 1905;

    @Test
    void queueStatusAndStatisticsCountMessages() throws Exception {
        Handle handle = client.open(queue);
        handle.put("a", "b", "c");
        handle.get();

        assertHas(agent.one(MQCMD_RESET_Q_STATS, MQCA_Q_NAME, queue),
                MQIA_MSG_ENQ_COUNT, 3, MQIA_MSG_DEQ_COUNT, 1, MQIA_HIGH_Q_DEPTH, 3);
        assertHas(agent.one(MQCMD_RESET_Q_STATS, MQCA_Q_NAME, queue),
                MQIA_MSG_ENQ_COUNT, 0, MQIA_MSG_DEQ_COUNT, 0, MQIA_HIGH_Q_DEPTH, 2);
        handle.put(MQPMO_SYNCPOINT, "d");
        assertHas(agent.one(MQCMD_INQUIRE_Q_STATUS, MQCA_Q_NAME, queue), MQIA_CURRENT_Q_DEPTH, 3,
                MQIA_OPEN_INPUT_COUNT, 1, MQIA_OPEN_OUTPUT_COUNT, 1, MQIACF_UNCOMMITTED_MSGS, 1);
    }

    @Test
    void handleShowsItsOwnerItsOptionsAndItsWait() throws Exception {
        Handle handle = client.open(queue, MQOO_INPUT_EXCLUSIVE | MQOO_INQUIRE);
        assertHas(handleStatus(), MQCACH_CHANNEL_NAME, Server.CHANNEL, MQCACH_CONNECTION_NAME, Endpoint.HOST,
                MQCACF_USER_IDENTIFIER, "app", MQIACF_OPEN_INPUT_TYPE, MQQSO_EXCLUSIVE, MQIACF_OPEN_INQUIRE, MQQSO_YES,
                MQIACF_OPEN_OUTPUT, MQQSO_NO, MQIACF_HANDLE_STATE, MQHSTATE_INACTIVE);

        Background<String> get = client.startWaiting(handle::await);
        Await.untilEquals(MQHSTATE_ACTIVE, () -> handleStatus().getParameterValue(MQIACF_HANDLE_STATE));
        client.open(queue, MQOO_OUTPUT).put("a");
        assertEquals("a", get.result());
    }

    @Test
    void connectionShowsItsUnitOfWorkAndItsHandles() throws Exception {
        Handle handle = client.open(queue, MQOO_OUTPUT);
        handle.put(MQPMO_SYNCPOINT, "a", "b");
        byte[] id = connectionId();

        List<PCFMessage> all = agent.send(MQCMD_INQUIRE_CONNECTION,
                MQBACF_CONNECTION_ID, id, MQIACF_CONN_INFO_TYPE, MQIACF_CONN_INFO_ALL);
        assertHas(all.get(0), MQIACF_CONN_INFO_TYPE, MQIACF_CONN_INFO_CONN, MQCACH_CHANNEL_NAME, Server.CHANNEL,
                MQIACF_UOW_STATE, MQUOWST_ACTIVE, UNIT_MESSAGES, 2);
        assertTrue(Agent.texts(all.subList(1, all.size()), MQCACF_OBJECT_NAME).contains(queue));

        handle.manager().commit();
        assertHas(agent.one(MQCMD_INQUIRE_CONNECTION, MQBACF_CONNECTION_ID, id),
                MQIACF_UOW_STATE, MQUOWST_NONE, UNIT_MESSAGES, 0);
    }

    @Test
    void channelShowsItsConversationsAndItsTraffic() throws Exception {
        try (Client own = new Client(server, mode, "SHARECNV(5)")) {
            Object[] named = {MQCACH_CHANNEL_NAME, own.endpoint().channel()};
            assertEquals(MQRCCF_CHL_STATUS_NOT_FOUND, agent.reason(MQCMD_INQUIRE_CHANNEL_STATUS, named));

            Handle handle = own.open(queue);
            own.connect();
            Await.untilEquals(2, () -> channelTotal(named, MQIACH_CURRENT_SHARING_CONVS));
            for (PCFMessage instance : agent.send(MQCMD_INQUIRE_CHANNEL_STATUS, named)) {
                assertHas(instance, MQIACH_CHANNEL_STATUS, MQCHS_RUNNING, MQIACH_CHANNEL_TYPE, MQCHT_SVRCONN,
                        MQIACH_MAX_SHARING_CONVS, 5, MQCACH_CONNECTION_NAME, Endpoint.HOST, MQCACH_MCA_USER_ID, "app");
            }

            int calls = channelTotal(named, MQIACH_MSGS);
            int bytes = channelTotal(named, MQIACH_BYTES_RCVD);
            handle.put("x".repeat(10_000), "y".repeat(10_000));
            Await.untilEquals(calls + 2, () -> channelTotal(named, MQIACH_MSGS));
            int received = channelTotal(named, MQIACH_BYTES_RCVD) - bytes;
            assertTrue(received > 20_000 && received < 22_000, "Bytes received: " + received);
        }
    }

    /** Now and then the client opens a second socket where it could have shared the first. */
    private int channelTotal(Object[] named, int parameter) throws Exception {
        int total = 0;
        for (PCFMessage instance : agent.send(MQCMD_INQUIRE_CHANNEL_STATUS, named)) {
            total += instance.getIntParameterValue(parameter);
        }
        return total;
    }

    @Test
    void monitorsFindNoAmqpChannels() throws Exception {
        assertEquals(MQRCCF_CHL_STATUS_NOT_FOUND, agent.reason(MQCMD_INQUIRE_CHANNEL_STATUS,
                MQCACH_CHANNEL_NAME, "*", MQIACH_CHANNEL_TYPE, MQCHT_AMQP, MQCACH_CLIENT_ID, "*"));
    }

    @Test
    void topicAndSubscriptionCountPublications() throws Exception {
        String topic = Server.freshTopic();
        String subscription = server.define("SUB", "TOPICSTR('%s') DEST(%s)".formatted(topic, queue));
        JMSContext context = client.context();
        context.createProducer().send(context.createTopic(topic), "a");

        assertHas(agent.one(MQCMD_INQUIRE_TOPIC_STATUS, MQCA_TOPIC_STRING, topic), MQIA_SUB_COUNT, 1);
        assertHas(agent.one(MQCMD_INQUIRE_SUB_STATUS, MQCACF_SUB_NAME, subscription), MQIACF_MESSAGE_COUNT, 1);
        assertHas(agent.one(MQCMD_INQUIRE_PUBSUB_STATUS), MQIACF_PUBSUB_STATUS, MQPS_STATUS_ACTIVE);
    }

    @Test
    void queueManagerIsRunning() throws Exception {
        assertHas(agent.one(MQCMD_INQUIRE_Q_MGR_STATUS),
                MQCA_Q_MGR_NAME, Server.NAME, MQIACF_Q_MGR_STATUS, MQQMSTA_RUNNING);
    }

    @Test
    void listenerHasAStatusWhileItRuns() throws Exception {
        int port = Ports.reserve();
        String attributes = "TRPTYPE(TCP) IPADDR('%s') PORT(%d)".formatted(Endpoint.HOST, port);
        Object[] named = {MQCACH_LISTENER_NAME, server.define("LISTENER", attributes)};

        agent.send(MQCMD_START_CHANNEL_LISTENER, named);
        assertHas(agent.one(MQCMD_INQUIRE_LISTENER_STATUS, named),
                MQIACH_LISTENER_STATUS, MQSVC_STATUS_RUNNING, MQIACH_PORT, port);
        new Endpoint(port, Server.CHANNEL).connect(Server.NAME).disconnect();

        agent.send(MQCMD_STOP_CHANNEL_LISTENER, named);
        assertEquals(MQRCCF_LSTR_STATUS_NOT_FOUND, agent.reason(MQCMD_INQUIRE_LISTENER_STATUS, named));
    }

    @Test
    void listenerOfAnotherTransportDoesNotStart() throws Exception {
        String listener = server.define("LISTENER", "TRPTYPE(SPX) IPADDR('%s')".formatted(Endpoint.HOST));

        assertEquals(MQRCCF_LISTENER_NOT_STARTED,
                agent.reason(MQCMD_START_CHANNEL_LISTENER, MQCACH_LISTENER_NAME, listener));
    }

    @Test
    void serviceHasAStatusWhileItRuns() throws Exception {
        String service = server.define("SERVICE", "SERVTYPE(SERVER) STARTCMD('/bin/sleep') STARTARG('60')");
        Object[] named = {MQCA_SERVICE_NAME, service};

        agent.send(MQCMD_START_SERVICE, named);
        int process = agent.one(MQCMD_INQUIRE_SERVICE_STATUS, named).getIntParameterValue(MQIACF_PROCESS_ID);
        assertTrue(ProcessHandle.of(process).isPresent());

        agent.send(MQCMD_STOP_SERVICE, named);
        Await.untilEquals(MQRCCF_SERV_STATUS_NOT_FOUND, () -> agent.reason(MQCMD_INQUIRE_SERVICE_STATUS, named));
    }
}
