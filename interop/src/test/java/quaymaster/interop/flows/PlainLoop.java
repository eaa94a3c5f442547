package quaymaster.interop.flows;

import javax.jms.JMSConsumer;
import javax.jms.JMSContext;
import javax.jms.JMSException;
import javax.jms.JMSProducer;
import javax.jms.Message;
import javax.jms.Queue;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Server;

/** The program that a flow is measured against: receive, send, commit. */
public final class PlainLoop {
    private PlainLoop() {
    }

    /** Takes a port, an input queue and an output queue, and runs until it is killed. */
    public static void main(String[] arguments) throws JMSException {
        Endpoint endpoint = new Endpoint(Integer.parseInt(arguments[0]), Server.CHANNEL);
        JMSContext context = endpoint.connectionFactory().createContext(JMSContext.SESSION_TRANSACTED);
        JMSConsumer consumer = context.createConsumer(context.createQueue(arguments[1]));
        Queue output = context.createQueue(arguments[2]);
        JMSProducer producer = context.createProducer();
        while (true) {
            Message message = consumer.receive();
            producer.setDeliveryMode(message.getJMSDeliveryMode()).send(output, message);
            context.commit();
        }
    }
}
