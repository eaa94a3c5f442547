package quaymaster.interop.clusters;

import static com.ibm.mq.constants.CMQC.MQRC_BACKED_OUT;
import static com.ibm.mq.constants.CMQC.MQRC_CALL_INTERRUPTED;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.ibm.mq.jms.MQConnectionFactory;
import com.ibm.msg.client.wmq.WMQConstants;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.jms.Connection;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.Session;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.ClientFault;
import quaymaster.interop.fixture.Estate;
import quaymaster.interop.fixture.Reasons;

/** Twelve JMS applications in {@code dev --cluster 3}, which work through every move. */
@Order(1)
@ClientFault(version = "9.1.0.0", fault = "is older than uniform clusters")
final class UniformClusterTest {
    private static final int APPLICATIONS = 12;
    private static final String QUEUE = "DEV.CLUSTER.QUEUE";
    private static final Pattern COUNT = Pattern.compile("\\sCOUNT\\((\\d+)\\)");

    private final Queue<Integer> received = new ConcurrentLinkedQueue<>();
    private final Queue<Exception> failures = new ConcurrentLinkedQueue<>();
    private final AtomicInteger sent = new AtomicInteger();
    private Session feeder;
    private MessageProducer producer;

    @Test
    void applicationsFollowTheMembersAndLoseNothing(@TempDir Path data) throws Exception {
        List<Connection> connections = new ArrayList<>();
        try (Estate estate = new Estate(data)) {
            Path table = estate.startCluster(3);
            try {
                MQConnectionFactory fixed = factory(table, "feeder", WMQConstants.WMQ_CLIENT_RECONNECT_DISABLED);
                connections.add(fixed.createConnection());
                feeder = connections.get(0).createSession(false, Session.AUTO_ACKNOWLEDGE);
                producer = feeder.createProducer(feeder.createQueue(QUEUE));
                MQConnectionFactory factory = factory(table, "worker", WMQConstants.WMQ_CLIENT_RECONNECT);
                for (int number = 0; number < APPLICATIONS; number++) {
                    connections.add(factory.createConnection());
                    work(connections.get(number + 1), number);
                }

                feedUntil(estate, List.of(4, 4, 4));
                estate.command("endmqm", "-i", "-r", "QM3");
                feedUntil(estate, List.of(6, 6, 0));
                estate.start("QM3");
                feedUntil(estate, List.of(4, 4, 4));

                List<Integer> all = IntStream.range(0, sent.get()).boxed().toList();
                Await.untilEquals(all, () -> received.stream().distinct().sorted().toList());
                assertEquals(List.of(), failures.stream().filter(failure -> !isOfTheStop(failure)).toList());
            } finally {
                for (Connection connection : connections) {
                    connection.close();
                }
            }
        }
    }

    /** A commit that the end of a member cuts off is backed out, or has no known outcome. */
    private static boolean isOfTheStop(Exception failure) {
        return List.of(MQRC_BACKED_OUT, MQRC_CALL_INTERRUPTED).contains(Reasons.of(failure));
    }

    private static MQConnectionFactory factory(Path table, String application, int reconnect) throws Exception {
        MQConnectionFactory factory = new MQConnectionFactory();
        factory.setTransportType(WMQConstants.WMQ_CM_CLIENT);
        factory.setCCDTURL(table.toUri().toURL());
        factory.setQueueManager("QM1");
        factory.setAppName(application);
        factory.setClientReconnectOptions(reconnect);
        factory.setStringProperty(WMQConstants.WMQ_TEMPORARY_MODEL, "DEV.APP.MODEL.QUEUE");
        return factory;
    }

    /** Half of them use transactions, and a third have a temporary queue that must go with them. */
    private void work(Connection connection, int number) throws JMSException {
        Session session = connection.createSession(number % 2 == 0, Session.AUTO_ACKNOWLEDGE);
        if (number % 3 == 0) {
            session.createConsumer(session.createTemporaryQueue());
        }
        MessageConsumer consumer = session.createConsumer(session.createQueue(QUEUE));
        consumer.setMessageListener(message -> take(session, message));
        connection.start();
    }

    private void take(Session session, Message message) {
        try {
            int number = message.getIntProperty("number");
            if (!session.getTransacted() || mayHaveCommitted(session)) {
                received.add(number);
            }
        } catch (JMSException e) {
            failures.add(e);
        }
    }

    private boolean mayHaveCommitted(Session session) {
        try {
            session.commit();
            return true;
        } catch (JMSException e) {
            failures.add(e);
            return Reasons.of(e) == MQRC_CALL_INTERRUPTED;
        }
    }

    private void feedUntil(Estate estate, List<Integer> counts) throws Exception {
        long start = System.nanoTime();
        Await.untilEquals(counts, () -> {
            for (int index = 0; index < 3; index++) {
                Message message = feeder.createMessage();
                message.setIntProperty("number", sent.getAndIncrement());
                producer.send(message);
            }
            String report = estate.mqsc("QM1", "DISPLAY APSTATUS('worker') TYPE(QMGR)");
            return COUNT.matcher(report).results().map(count -> Integer.parseInt(count.group(1))).toList();
        });
        System.out.printf("The instances were %s after %.1f s%n", counts, (System.nanoTime() - start) / 1e9);
    }
}
