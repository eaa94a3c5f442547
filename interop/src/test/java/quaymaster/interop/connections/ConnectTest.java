package quaymaster.interop.connections;

import static com.ibm.mq.constants.CMQC.MQCA_Q_MGR_NAME;
import static com.ibm.mq.constants.CMQC.MQRC_Q_MGR_NAME_ERROR;
import static com.ibm.mq.constants.CMQC.MQRC_UNKNOWN_CHANNEL_NAME;
import static com.ibm.mq.constants.CMQC.MQ_Q_MGR_NAME_LENGTH;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQQueueManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Server;

/** The names that a client must get right. */
@EachMode
final class ConnectTest extends InteropTest {
    ConnectTest(Mode mode) {
        super(mode);
    }

    @ParameterizedTest
    @ValueSource(strings = {"QM2", "qm1"})
    void wrongQueueManagerNameIsRefused(String name) {
        assertFails(MQRC_Q_MGR_NAME_ERROR, () -> client.endpoint().connect(name));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "*", "*ANY"})
    void blankOrGroupNameAcceptsThisQueueManager(String name) throws Exception {
        MQQueueManager manager = client.endpoint().connect(name);

        assertEquals(Server.NAME, manager.getAttributeString(MQCA_Q_MGR_NAME, MQ_Q_MGR_NAME_LENGTH).trim());
        manager.disconnect();
    }

    @Test
    void unknownChannelIsRefused() {
        Endpoint unknown = new Endpoint(client.endpoint().port(), Server.freshName());

        assertFails(MQRC_UNKNOWN_CHANNEL_NAME, () -> unknown.connect(Server.NAME));
        assertFails(MQRC_UNKNOWN_CHANNEL_NAME, () -> unknown.connectionFactory().createConnection());
    }
}
