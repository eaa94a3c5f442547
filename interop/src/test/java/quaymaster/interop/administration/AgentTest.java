package quaymaster.interop.administration;

import static com.ibm.mq.constants.MQConstants.MQBACF_CONNECTION_ID;
import static com.ibm.mq.constants.MQConstants.MQBACF_GENERIC_CONNECTION_ID;
import static com.ibm.mq.constants.MQConstants.MQCACF_OBJECT_NAME;
import static com.ibm.mq.constants.MQConstants.MQCA_Q_NAME;
import static com.ibm.mq.constants.MQConstants.MQCFOP_EQUAL;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_CONNECTION;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_Q_STATUS;
import static com.ibm.mq.constants.MQConstants.MQIACF_CONN_INFO_HANDLE;
import static com.ibm.mq.constants.MQConstants.MQIACF_CONN_INFO_TYPE;
import static com.ibm.mq.constants.MQConstants.MQIACF_Q_HANDLE;
import static com.ibm.mq.constants.MQConstants.MQIACF_Q_STATUS_TYPE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.ibm.mq.headers.pcf.PCFMessage;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;

/** Adds an {@link Agent} to what each test is given. */
abstract class AgentTest extends InteropTest {
    protected Agent agent;

    AgentTest() {
    }

    AgentTest(Mode mode) {
        super(mode);
    }

    @BeforeEach
    final void connectAgent() throws Exception {
        agent = new Agent(server);
    }

    @AfterEach
    final void disconnectAgent() {
        agent.close();
    }

    /** The status of the one handle that is open on the test's queue. */
    final PCFMessage handleStatus() throws Exception {
        return agent.one(MQCMD_INQUIRE_Q_STATUS, MQCA_Q_NAME, queue, MQIACF_Q_STATUS_TYPE, MQIACF_Q_HANDLE);
    }

    /** The id of the one connection that has the test's queue open. */
    final byte[] connectionId() throws Exception {
        PCFMessage inquiry = Agent.command(MQCMD_INQUIRE_CONNECTION,
                MQBACF_GENERIC_CONNECTION_ID, new byte[0], MQIACF_CONN_INFO_TYPE, MQIACF_CONN_INFO_HANDLE);
        inquiry.addFilterParameter(MQCACF_OBJECT_NAME, MQCFOP_EQUAL, queue);
        List<PCFMessage> handles = agent.send(inquiry);
        assertEquals(1, handles.size());
        return handles.get(0).getBytesParameterValue(MQBACF_CONNECTION_ID);
    }
}
