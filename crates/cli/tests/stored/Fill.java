import static java.nio.charset.StandardCharsets.UTF_8;

import com.ibm.mq.jms.MQConnectionFactory;
import com.ibm.mq.jms.MQXAConnectionFactory;
import com.ibm.msg.client.wmq.WMQConstants;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.jms.JMSContext;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.Queue;
import javax.jms.Topic;
import javax.jms.XAJMSContext;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;

/** Leaves one of everything in a queue manager, each marked with the part's name: PAGED or LOGGED. */
final class Fill {
    private static final int MESSAGES = 20;
    /** Large enough to be logged in chunks. */
    private static final int LARGE_BYTES = 4_200_000;
    private static final Duration CENTURY = Duration.ofDays(36_525);

    private final int port;
    private final String part;
    private final JMSContext context;

    private Fill(int port, String part) throws JMSException {
        this.port = port;
        this.part = part;
        context = aim(new MQConnectionFactory()).createContext(JMSContext.SESSION_TRANSACTED);
        context.setClientID("fill");
    }

    public static void main(String[] arguments) throws Exception {
        Fill fill = new Fill(Integer.parseInt(arguments[0]), arguments[1]);
        fill.messages();
        fill.publications();
        fill.delay();
        fill.branches();
        // The last put is never committed.
        fill.context.createProducer().send(fill.queue("MESSAGES"), "uncommitted");
        Runtime.getRuntime().halt(0);
    }

    /** Numbered messages, of which number 5 is got and number 6 is backed out once. */
    private void messages() throws JMSException {
        for (int number = 0; number < MESSAGES; number++) {
            Message message = context.createTextMessage(part + " " + number);
            message.setJMSCorrelationID(part + " " + number);
            context.createProducer().send(queue("MESSAGES"), message);
        }
        context.createProducer().send(queue("LARGE"), part + "x".repeat(LARGE_BYTES));
        context.createProducer().send(context.createTopic("large"), part + "y".repeat(LARGE_BYTES));
        context.commit();
        take(context, "MESSAGES", part + " 5");
        context.commit();
        take(context, "MESSAGES", part + " 6");
        context.rollback();
    }

    /** A durable subscription, and a retained publication that it has received. */
    private void publications() {
        Topic topic = context.createTopic("news/" + part);
        context.createDurableConsumer(topic, part).close();
        context.createProducer()
                .setProperty(WMQConstants.JMS_IBM_RETAIN, WMQConstants.RETAIN_PUBLICATION)
                .send(topic, part + " news");
        context.commit();
    }

    private void delay() {
        context.createProducer().setDeliveryDelay(CENTURY.toMillis()).send(queue("DELAYED"), part + " delayed");
        context.commit();
    }

    /** One branch that an administrator has committed, one that is also forgotten, and one that is prepared. */
    private void branches() throws Exception {
        prepare("forgotten");
        String forgotten = numberOfLastBranch();
        run("rsvmqtrn", "-c", forgotten);
        run("rsvmqtrn", "-f", forgotten);
        prepare("resolved");
        run("rsvmqtrn", "-c", numberOfLastBranch());
        prepare("prepared");
    }

    /** A branch that replaces one message with another. */
    private void prepare(String name) throws Exception {
        context.createProducer().setJMSCorrelationID("old").send(queue("BRANCHES"), part + " before " + name);
        context.commit();
        XAJMSContext global = aim(new MQXAConnectionFactory()).createXAContext();
        XAResource resource = global.getXAResource();
        Xid xid = new Branch(1, part.getBytes(UTF_8), name.getBytes(UTF_8));
        resource.start(xid, XAResource.TMNOFLAGS);
        take(global, "BRANCHES", "old");
        global.createProducer().send(queue("BRANCHES"), part + " after " + name);
        resource.end(xid, XAResource.TMSUCCESS);
        resource.prepare(xid);
    }

    private static void take(JMSContext from, String queue, String id) {
        try (var consumer = from.createConsumer(from.createQueue(queue), "JMSCorrelationID = '" + id + "'")) {
            Objects.requireNonNull(consumer.receiveNoWait(), id);
        }
    }

    private static String numberOfLastBranch() throws Exception {
        Matcher numbers = Pattern.compile("\\d+,(\\d+)").matcher(run("dspmqtrn"));
        return "0," + numbers.results().mapToLong(found -> Long.parseLong(found.group(1))).max().orElseThrow();
    }

    private static String run(String... words) throws Exception {
        ProcessBuilder builder = new ProcessBuilder("quaymaster").redirectErrorStream(true);
        builder.command().addAll(List.of(words));
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.waitFor() != 0) {
            throw new IllegalStateException(output);
        }
        return output;
    }

    private Queue queue(String name) {
        return context.createQueue(name);
    }

    private <T extends MQConnectionFactory> T aim(T factory) throws JMSException {
        factory.setTransportType(WMQConstants.WMQ_CM_CLIENT);
        factory.setConnectionNameList("127.0.0.1(" + port + ")");
        factory.setChannel("FILL");
        factory.setQueueManager("QM1");
        factory.setAppName("fill");
        return factory;
    }

    private record Branch(int getFormatId, byte[] getGlobalTransactionId, byte[] getBranchQualifier) implements Xid {
    }
}
