package quaymaster.interop.jms;

import static com.ibm.mq.constants.CMQC.MQFMT_DEAD_LETTER_HEADER;
import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQGMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQOO_SET_ALL_CONTEXT;
import static com.ibm.mq.constants.CMQC.MQPMO_SET_ALL_CONTEXT;
import static com.ibm.mq.constants.CMQC.MQRC_BACKOUT_THRESHOLD_REACHED;
import static javax.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Handle.putOptions;

import com.ibm.mq.MQMessage;
import com.ibm.mq.headers.MQDLH;
import java.util.List;
import javax.jms.Connection;
import javax.jms.JMSException;
import javax.jms.MessageConsumer;
import javax.jms.Session;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Receiver;
import quaymaster.interop.fixture.Server;

/** Messages that are backed out again and again: what JMS does about them, and what the server can do. */
final class PoisonMessageTest extends InteropTest {
    private static final String DEAD_LETTERS = "DEV.DEAD.LETTER.QUEUE";

    @Test
    void clientsMoveKeepsTheMessageAndItsContext() throws Exception {
        String backoutQueue = server.defineQueue();
        alterQueue("BOTHRESH(1) BOQNAME(%s)".formatted(backoutQueue));
        MQMessage sent = message("bad");
        sent.userId = "alice";
        sent.putApplicationName = "billing";
        client.open(queue, MQOO_OUTPUT | MQOO_SET_ALL_CONTEXT).queue().put(sent, putOptions(MQPMO_SET_ALL_CONTEXT));

        rejectOnce(client.receiver(queue, SESSION_TRANSACTED));

        MQMessage moved = client.open(backoutQueue).getMessage(MQGMO_NO_WAIT);
        assertEquals("bad", Handle.text(moved));
        assertArrayEquals(sent.messageId, moved.messageId);
        assertEquals("alice billing", moved.userId.trim() + " " + moved.putApplicationName.trim());
    }

    @Test
    void clientMovesAPublicationAsTheModelOfItsManagedQueueSays() throws Exception {
        String topic = Server.freshTopic();
        String model = server.define("QMODEL", "DEFTYPE(PERMDYN) BOTHRESH(1) BOQNAME(%s)".formatted(queue));
        server.define("TOPIC", "TOPICSTR('%s') MNDURMDL(%s)".formatted(topic, model));
        Connection connection = client.connectJms();
        Session session = connection.createSession(SESSION_TRANSACTED);
        MessageConsumer consumer = session.createConsumer(session.createTopic(topic));
        client.context().createProducer().send(session.createTopic(topic), "bad");

        rejectOnce(new Receiver(connection, session, consumer));

        assertEquals("bad", client.receiver(queue).receiveNoWait());
    }

    @Test
    void withNoBackoutQueueClientAndServerBothDeadLetter() throws Exception {
        try (Server own = Server.start("ALTER QMGR DEADQ(" + DEAD_LETTERS + ")",
                "ALTER QLOCAL(DEV.QUEUE.1) BOTHRESH(1)", "ALTER QLOCAL(DEV.QUEUE.2) BOTHRESH(1) BOMOVE(YES)");
                Client application = new Client(own, mode)) {
            for (String source : List.of("DEV.QUEUE.1", "DEV.QUEUE.2")) {
                application.open(source).put("bad");
                rejectOnce(application.receiver(source, SESSION_TRANSACTED));

                MQMessage dead = application.open(DEAD_LETTERS).getMessage(MQGMO_NO_WAIT);
                assertEquals(MQFMT_DEAD_LETTER_HEADER, dead.format);
                MQDLH header = new MQDLH(dead);
                assertEquals(MQRC_BACKOUT_THRESHOLD_REACHED, header.getReason());
                assertEquals(source, header.getDestQName().trim());
            }
        }
    }

    @Test
    void serverMovesForAClientThatWouldNot() throws Exception {
        String backoutQueue = server.defineQueue();
        alterQueue("BOTHRESH(2) BOQNAME(%s) BOMOVE(YES)".formatted(backoutQueue));
        Handle handle = client.open(queue);
        handle.put("bad", "good");

        for (int attempt = 0; attempt < 2; attempt++) {
            assertEquals("bad", handle.get(MQGMO_SYNCPOINT));
            handle.manager().backout();
        }

        assertEquals(List.of("good"), handle.drain());
        assertEquals(List.of("bad"), client.open(backoutQueue).drain());
    }

    @Test
    void redeliveryWaitsLongerEachTime() throws Exception {
        alterQueue("BODELAY(200)");
        client.sender(queue).persistent("a");
        Receiver receiver = client.receiver(queue, SESSION_TRANSACTED);
        receiver.receive();

        for (long delay : new long[] {200, 400, 800}) {
            long before = System.currentTimeMillis();
            receiver.session().rollback();
            assertEquals("a", receiver.receive());
            long waited = System.currentTimeMillis() - before;
            assertTrue(waited >= delay, "Redelivered after " + waited + " ms");
        }
    }

    @Test
    void laterMessagesOvertakeOneThatWaitsForRedelivery() throws Exception {
        alterQueue("BODELAY(60000)");
        Handle handle = client.open(queue);
        handle.put("bad", "good");
        handle.get(MQGMO_SYNCPOINT);
        handle.manager().backout();

        assertEquals(List.of("good"), handle.drain());
        assertEquals(1, handle.depth());
    }

    private static void rejectOnce(Receiver receiver) throws JMSException {
        assertEquals("bad", receiver.receive());
        receiver.session().rollback();
        assertNull(receiver.receiveNoWait());
        receiver.session().commit();
    }
}
