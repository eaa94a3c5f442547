package quaymaster.interop.jms;

import static com.ibm.mq.constants.CMQC.MQRC_BACKED_OUT;
import static com.ibm.mq.constants.CMQC.MQRC_Q_FULL;
import static javax.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.jms.MQConnectionFactory;
import com.ibm.msg.client.wmq.WMQConstants;
import java.util.List;
import javax.jms.CompletionListener;
import javax.jms.Connection;
import javax.jms.Destination;
import javax.jms.JMSContext;
import javax.jms.JMSException;
import javax.jms.JMSProducer;
import javax.jms.Message;
import javax.jms.MessageProducer;
import javax.jms.Session;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.EachSharingMode;
import quaymaster.interop.fixture.Inbox;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Reasons;
import quaymaster.interop.fixture.Sender;
import quaymaster.interop.fixture.Texts;

/** Sends that do not wait for the queue manager, and how their failures come to light. */
@EachSharingMode
final class AsynchronousSendTest extends InteropTest {
    AsynchronousSendTest(Mode mode) {
        super(mode);
    }

    @Test
    void completionListenerHearsOfEachSendInOrder() throws Exception {
        alterQueue("MAXDEPTH(2)");
        Inbox<String> outcomes = new Inbox<>();
        JMSContext context = client.context();
        JMSProducer producer = context.createProducer().setAsync(new CompletionListener() {
            @Override
            public void onCompletion(Message message) {
                outcomes.add("sent");
            }

            @Override
            public void onException(Message message, Exception exception) {
                outcomes.add("failed with " + Reasons.of(exception));
            }
        });

        for (String text : Texts.numbers(3)) {
            producer.send(context.createQueue(queue), text);
        }

        outcomes.expect(List.of("sent", "sent", "failed with " + MQRC_Q_FULL));
        assertEquals(Texts.numbers(2), client.open(queue).drain());
    }

    @Test
    void queueCanMakeSendsAsynchronousAndFailuresReachTheExceptionListener() throws Exception {
        alterQueue("MAXDEPTH(1) DEFPRESP(ASYNC)");
        MQConnectionFactory factory = client.endpoint().connectionFactory();
        factory.setSendCheckCount(3);
        Connection connection = client.connectJms(factory);
        Inbox<JMSException> failures = new Inbox<>();
        connection.setExceptionListener(failures::add);
        Session session = connection.createSession();
        MessageProducer producer = session.createProducer(session.createQueue(queue));

        new Sender(session, producer).nonPersistent("a", "b", "c", "d");

        assertEquals("JMSWMQ0028", failures.next().getErrorCode());
        assertEquals(List.of("a"), client.open(queue).drain());
    }

    @Test
    void commitThrowsIfAFailedSendMadeItABackout() throws Exception {
        alterQueue("MAXDEPTH(1)");
        Session session = client.connectJms().createSession(SESSION_TRANSACTED);
        Destination destination = session.createQueue("queue:///" + queue + "?putAsyncAllowed=1");
        Sender sender = new Sender(session, session.createProducer(destination));
        sender.persistent("fits", "does not");

        assertEquals(MQRC_BACKED_OUT, Reasons.of(assertThrows(JMSException.class, session::commit)));
        assertEquals(0, server.depth(queue));

        sender.persistent("next");
        session.commit();
        assertEquals(List.of("next"), client.open(queue).drain());
    }

    @Test
    void commitThrowsIfAReconnectionMadeItABackout() throws Exception {
        MQConnectionFactory factory = client.endpoint().connectionFactory();
        factory.setClientReconnectOptions(WMQConstants.WMQ_CLIENT_RECONNECT);
        Session session = client.connectJms(factory).createSession(SESSION_TRANSACTED);
        Sender sender = new Sender(session, session.createProducer(session.createQueue(queue)));
        sender.persistent("lost");

        client.proxy().cut();
        sender.awaitReconnection();

        assertFails(MQRC_BACKED_OUT, session::commit);
        sender.persistent("next");
        session.commit();
        assertEquals(List.of("next"), client.open(queue).drain());
    }
}
