package quaymaster.interop.monitoring;

import static com.ibm.mq.constants.MQConstants.MQCACF_COMMAND_MQSC;
import static com.ibm.mq.constants.MQConstants.MQCACF_EVENT_USER_ID;
import static com.ibm.mq.constants.MQConstants.MQCACF_USER_IDENTIFIER;
import static com.ibm.mq.constants.MQConstants.MQCACH_CHANNEL_NAME;
import static com.ibm.mq.constants.MQConstants.MQCA_BASE_OBJECT_NAME;
import static com.ibm.mq.constants.MQConstants.MQCMD_REFRESH_Q_MGR;
import static com.ibm.mq.constants.MQConstants.MQIACF_OBJECT_TYPE;
import static com.ibm.mq.constants.MQConstants.MQIACF_REFRESH_TYPE;
import static com.ibm.mq.constants.MQConstants.MQIA_HIGH_Q_DEPTH;
import static com.ibm.mq.constants.MQConstants.MQIA_MAX_HANDLES;
import static com.ibm.mq.constants.MQConstants.MQOO_OUTPUT;
import static com.ibm.mq.constants.MQConstants.MQOT_Q_MGR;
import static com.ibm.mq.constants.MQConstants.MQRC_CHANNEL_BLOCKED;
import static com.ibm.mq.constants.MQConstants.MQRC_CONFIG_REFRESH_OBJECT;
import static com.ibm.mq.constants.MQConstants.MQRC_NOT_AUTHORIZED;
import static com.ibm.mq.constants.MQConstants.MQRC_Q_DEPTH_HIGH;
import static com.ibm.mq.constants.MQConstants.MQRC_Q_MGR_ACTIVE;
import static com.ibm.mq.constants.MQConstants.MQRT_CONFIGURATION;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQException;
import com.ibm.mq.headers.pcf.MQCFGR;
import com.ibm.mq.headers.pcf.PCFMessage;
import com.ibm.mq.headers.pcf.PCFMessageAgent;
import java.util.List;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Server;

/** Event messages, read by IBM's PCF classes. */
final class EventTest {
    @Test
    void queueManagerAndDepthEventsNameTheirCause() throws Exception {
        try (Server server = Server.start("ALTER QMGR AUTHOREV(ENABLED) PERFMEV(ENABLED)");
                Client client = new Client(server, Mode.PLAIN, "MCAUSER('app')")) {
            String queue = server.defineQueue("MAXDEPTH(2) QDPHIEV(ENABLED)");
            assertFails(MQRC_NOT_AUTHORIZED, () -> client.open("SYSTEM.ADMIN.COMMAND.QUEUE", MQOO_OUTPUT));
            client.open(queue).put("a", "b");

            assertEquals(MQRC_Q_MGR_ACTIVE, Pcf.next(client, "QMGR.EVENT").getReason());
            PCFMessage refusal = Pcf.next(client, "QMGR.EVENT");
            assertEquals(MQRC_NOT_AUTHORIZED, refusal.getReason());
            assertEquals("app", refusal.getStringParameterValue(MQCACF_USER_IDENTIFIER).trim());
            PCFMessage high = Pcf.next(client, "PERFM.EVENT");
            assertEquals(MQRC_Q_DEPTH_HIGH, high.getReason());
            assertEquals(queue, high.getStringParameterValue(MQCA_BASE_OBJECT_NAME).trim());
            assertEquals(2, high.getIntParameterValue(MQIA_HIGH_Q_DEPTH));
        }
    }

    @Test
    void refreshGivesConfigurationAndCommandEvents() throws Exception {
        try (Server server = Server.start();
                Client client = new Client(server, Mode.PLAIN, "MCAUSER('mqm')")) {
            server.mqsc("ALTER QMGR CONFIGEV(ENABLED) MAXHANDS(77)", "CLEAR QLOCAL(SYSTEM.ADMIN.CONFIG.EVENT)");
            PCFMessageAgent agent = new PCFMessageAgent(client.connect());
            PCFMessage refresh = new PCFMessage(MQCMD_REFRESH_Q_MGR);
            refresh.addParameter(MQIACF_REFRESH_TYPE, MQRT_CONFIGURATION);
            refresh.addParameter(MQIACF_OBJECT_TYPE, MQOT_Q_MGR);
            agent.send(refresh);
            server.mqsc("ALTER QMGR CMDEV(NODISPLAY)");

            PCFMessage event = Pcf.next(client, "CONFIG.EVENT");
            assertEquals(MQRC_CONFIG_REFRESH_OBJECT, event.getReason());
            assertEquals(77, event.getIntParameterValue(MQIA_MAX_HANDLES));
            List<MQCFGR> command = Pcf.groups(Pcf.next(client, "COMMAND.EVENT"));
            assertEquals("mqm", command.get(0).getStringParameterValue(MQCACF_EVENT_USER_ID).trim());
            assertEquals("ALTER QMGR CMDEV(NODISPLAY)", command.get(1).getStringParameterValue(MQCACF_COMMAND_MQSC));
        }
    }

    @Test
    void channelThatRefusesEverybodyReportsThemAsBlocked() throws Exception {
        try (Server server = Server.start("ALTER QMGR CHLEV(EXCEPTION)");
                Client refused = new Client(server, Mode.PLAIN, "SCYEXIT('check(entry)')");
                Client client = new Client(server, Mode.PLAIN)) {
            assertThrows(MQException.class, refused::connect);

            PCFMessage event = Pcf.next(client, "CHANNEL.EVENT");
            assertEquals(MQRC_CHANNEL_BLOCKED, event.getReason());
            assertEquals(refused.endpoint().channel(), event.getStringParameterValue(MQCACH_CHANNEL_NAME).trim());
        }
    }
}
