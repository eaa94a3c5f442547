import com.ibm.mq.jms.MQConnectionFactory;
import com.ibm.msg.client.wmq.WMQConstants;
import javax.jms.JMSContext;
import javax.jms.JMSException;
import javax.jms.Queue;

/** Sends a message to {@code quaymaster dev} and receives it again, with IBM's own JMS client. */
public final class Hello {
    private static final long WAIT_MILLIS = 5000;

    private Hello() {
    }

    public static void main(String[] args) throws JMSException {
        MQConnectionFactory factory = new MQConnectionFactory();
        factory.setTransportType(WMQConstants.WMQ_CM_CLIENT);
        factory.setHostName("127.0.0.1");
        factory.setPort(Integer.getInteger("port", 1414));
        factory.setChannel("DEV.APP.SVRCONN");
        factory.setQueueManager("QM1");

        try (JMSContext context = factory.createContext(JMSContext.SESSION_TRANSACTED)) {
            Queue queue = context.createQueue("DEV.QUEUE.1");

            String text = "Hello, Quaymaster";
            context.createProducer().send(queue, text);
            context.commit();
            System.out.println("Sent: " + text);

            String received = context.createConsumer(queue).receiveBody(String.class, WAIT_MILLIS);
            context.commit();
            System.out.println("Received: " + received);
        }
    }
}
