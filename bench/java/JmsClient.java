import java.util.HashMap;
import java.util.Map;
import javax.jms.BytesMessage;
import javax.jms.Connection;
import javax.jms.ConnectionFactory;
import javax.jms.DeliveryMode;
import javax.jms.JMSException;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.Queue;
import javax.jms.Session;

/** A client of any JMS provider. */
final class JmsClient implements Client {
    private final boolean persistent;
    private final Connection connection;
    private final Session session;
    private final Map<String, MessageProducer> producers = new HashMap<>();
    private Queue replyQueue;
    private MessageConsumer consumer;

    JmsClient(ConnectionFactory factory, boolean persistent) throws JMSException {
        this.persistent = persistent;
        connection = factory.createConnection();
        int mode = persistent ? Session.SESSION_TRANSACTED : Session.AUTO_ACKNOWLEDGE;
        session = connection.createSession(persistent, mode);
        connection.start();
    }

    @Override
    public void listen(String queue) throws JMSException {
        consumer = session.createConsumer(session.createQueue(queue));
    }

    @Override
    public String listenForReplies(int requester, String correlationId) throws JMSException {
        replyQueue = session.createQueue(RequestReply.REPLY + requester % RequestReply.QUEUE_PAIRS);
        consumer = session.createConsumer(replyQueue, "JMSCorrelationID='" + correlationId + "'");
        return replyQueue.getQueueName();
    }

    @Override
    public void send(String queue, Message message) throws JMSException {
        MessageProducer producer = producers.get(queue);
        if (producer == null) {
            producer = session.createProducer(session.createQueue(queue));
            producer.setDeliveryMode(persistent ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT);
            producer.setDisableMessageID(true);
            producer.setDisableMessageTimestamp(true);
            producers.put(queue, producer);
        }
        BytesMessage bytes = session.createBytesMessage();
        bytes.writeBytes(message.body());
        if (message.correlationId() != null) {
            bytes.setJMSCorrelationID(message.correlationId());
        }
        if (message.replyTo() != null) {
            bytes.setJMSReplyTo(replyQueue);
        }
        producer.send(bytes);
    }

    @Override
    public Message receive(long timeoutMs) throws JMSException {
        BytesMessage bytes = (BytesMessage) consumer.receive(timeoutMs);
        if (bytes == null) {
            return null;
        }
        byte[] body = new byte[(int) bytes.getBodyLength()];
        bytes.readBytes(body);
        Queue replyTo = (Queue) bytes.getJMSReplyTo();
        return new Message(bytes.getJMSCorrelationID(), replyTo == null ? null : replyTo.getQueueName(), body);
    }

    @Override
    public void commit() throws JMSException {
        if (persistent) {
            session.commit();
        }
    }

    @Override
    public void close() throws JMSException {
        connection.close();
    }
}
