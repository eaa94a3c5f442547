package quaymaster.joram;

import com.ibm.mq.jakarta.jms.MQConnectionFactory;
import com.ibm.mq.jakarta.jms.MQQueue;
import com.ibm.mq.jakarta.jms.MQQueueConnectionFactory;
import com.ibm.mq.jakarta.jms.MQTopic;
import com.ibm.mq.jakarta.jms.MQTopicConnectionFactory;
import com.ibm.msg.client.jakarta.wmq.WMQConstants;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import javax.naming.Context;
import javax.naming.NameNotFoundException;
import org.objectweb.jtests.jms.admin.Admin;

/** Hands the suite IBM's factories and destinations. Each test makes one, by the name in provider.properties. */
public final class Provider implements Admin {
    private static final String QUEUE_MANAGER = "QM1";

    private final Map<String, Callable<Object>> bound = new HashMap<>();

    @Override
    public String getName() {
        return "Quaymaster";
    }

    @Override
    public Context createContext() {
        InvocationHandler handler = (self, method, arguments) -> switch (method.getName()) {
            case "lookup" -> lookUp(arguments[0].toString());
            case "close" -> null;
            default -> throw new UnsupportedOperationException(method.toString());
        };
        return (Context) Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {Context.class}, handler);
    }

    @Override
    public void createConnectionFactory(String name) {
        bound.put(name, () -> pointAtServer(new MQConnectionFactory()));
    }

    @Override
    public void createQueueConnectionFactory(String name) {
        bound.put(name, () -> pointAtServer(new MQQueueConnectionFactory()));
    }

    @Override
    public void createTopicConnectionFactory(String name) {
        bound.put(name, () -> pointAtServer(new MQTopicConnectionFactory()));
    }

    /** The queues are defined in objects.mqsc, so all that is left is to make one as good as new. */
    @Override
    public void createQueue(String name) {
        try {
            // A received JMSReplyTo names its queue manager, and a test compares it with this name.
            Queue queue = new MQQueue(QUEUE_MANAGER, name);
            empty(queue);
            bound.put(name, () -> queue);
        } catch (JMSException failure) {
            throw new IllegalStateException("cannot prepare " + name, failure);
        }
    }

    @Override
    public void createTopic(String name) {
        bound.put(name, () -> new MQTopic("dev/" + name));
    }

    @Override
    public void deleteConnectionFactory(String name) {
        bound.remove(name);
    }

    @Override
    public void deleteQueueConnectionFactory(String name) {
        bound.remove(name);
    }

    @Override
    public void deleteTopicConnectionFactory(String name) {
        bound.remove(name);
    }

    @Override
    public void deleteQueue(String name) {
        bound.remove(name);
    }

    @Override
    public void deleteTopic(String name) {
        bound.remove(name);
    }

    // The suite calls these four around every test, but one server, which xtask owns, serves them all.

    @Override
    public void startServer() {
    }

    @Override
    public void stopServer() {
    }

    @Override
    public void start() {
    }

    @Override
    public void stop() {
    }

    private Object lookUp(String name) throws Exception {
        if (!bound.containsKey(name)) {
            throw new NameNotFoundException(name);
        }
        return bound.get(name).call();
    }

    private static void empty(Queue queue) throws JMSException {
        try (JMSContext context = pointAtServer(new MQConnectionFactory()).createContext()) {
            JMSConsumer consumer = context.createConsumer(queue);
            while (consumer.receiveNoWait() != null) {
                continue;
            }
        }
    }

    private static MQConnectionFactory pointAtServer(MQConnectionFactory factory) throws JMSException {
        Integer port = Integer.getInteger("joram.port");
        if (port == null) {
            throw new IllegalStateException("joram.port is not set; run `cargo xtask joram`");
        }
        factory.setTransportType(WMQConstants.WMQ_CM_CLIENT);
        factory.setHostName("127.0.0.1");
        factory.setPort(port);
        factory.setChannel("DEV.APP.SVRCONN");
        factory.setQueueManager(QUEUE_MANAGER);
        return factory;
    }
}
