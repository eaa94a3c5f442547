package quaymaster.interop.transactions;

import static javax.transaction.xa.XAResource.TMNOFLAGS;
import static javax.transaction.xa.XAResource.TMSUCCESS;
import static javax.transaction.xa.XAResource.XA_OK;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import javax.jms.JMSException;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.XAConnection;
import javax.jms.XASession;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import org.junit.jupiter.api.function.Executable;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Receiver;

/** An XA session on a connection of its own. */
record Participant(XAConnection connection, XASession session, XAResource resource) {
    static Participant join(Client client) throws JMSException {
        XAConnection connection = client.connectXa();
        XASession session = connection.createXASession();
        return new Participant(connection, session, session.getXAResource());
    }

    static void assertXa(int code, Executable call) {
        assertEquals(code, assertThrows(XAException.class, call).errorCode);
    }

    void send(String queue, String text) throws JMSException {
        try (MessageProducer producer = session.createProducer(session.createQueue(queue))) {
            producer.send(session.createTextMessage(text));
        }
    }

    String receive(String queue) throws JMSException {
        try (MessageConsumer consumer = session.createConsumer(session.createQueue(queue))) {
            return Receiver.text(consumer.receiveNoWait());
        }
    }

    /** Sends a message in a new branch, and ends the branch. */
    Branch sendInBranch(String queue, String text) throws JMSException, XAException {
        Branch branch = Branch.fresh();
        resource.start(branch, TMNOFLAGS);
        send(queue, text);
        resource.end(branch, TMSUCCESS);
        return branch;
    }

    /** Moves a message in a new branch, and prepares the branch. */
    Branch prepareMove(String from, String to) throws JMSException, XAException {
        Branch branch = Branch.fresh();
        resource.start(branch, TMNOFLAGS);
        send(to, receive(from));
        resource.end(branch, TMSUCCESS);
        assertEquals(XA_OK, resource.prepare(branch));
        return branch;
    }
}
