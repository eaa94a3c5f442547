package quaymaster.interop.durability;

import static com.ibm.mq.constants.CMQC.MQGMO_NO_PROPERTIES;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.ibm.mq.jms.MQConnectionFactory;
import com.ibm.msg.client.wmq.WMQConstants;
import java.util.List;
import javax.jms.Connection;
import javax.jms.JMSException;
import javax.jms.MessageProducer;
import javax.jms.Session;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.InteropTest;

/** A transaction whose client reconnects by itself in the middle of it. */
final class BrokenTransactionTest extends InteropTest {
    @Test
    void workAfterAReconnectionIsNotCommittedWithoutTheWorkBeforeIt() throws Exception {
        MQConnectionFactory factory = client.endpoint().connectionFactory();
        factory.setClientReconnectOptions(WMQConstants.WMQ_CLIENT_RECONNECT);
        try (Connection connection = factory.createConnection()) {
            Session session = connection.createSession(true, Session.SESSION_TRANSACTED);
            MessageProducer producer = session.createProducer(session.createQueue(queue));
            producer.send(session.createTextMessage("before"));
            Await.until("the put has arrived", () -> server.depth(queue) == 1);
            client.proxy().cut();
            Await.until("the put is backed out", () -> server.depth(queue) == 0);

            assertThrows(JMSException.class, () -> {
                producer.send(session.createTextMessage("after"));
                session.commit();
            });
            session.rollback();
            producer.send(session.createTextMessage("again"));
            session.commit();
        }
        assertEquals(List.of("again"), client.open(queue).getAll(MQGMO_NO_PROPERTIES));
    }
}
