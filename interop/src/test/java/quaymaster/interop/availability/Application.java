package quaymaster.interop.availability;

import static com.ibm.mq.constants.CMQC.MQRC_BACKED_OUT;

import com.ibm.mq.MQException;
import com.ibm.mq.jms.MQConnectionFactory;
import com.ibm.msg.client.wmq.WMQConstants;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import javax.jms.Connection;
import javax.jms.JMSException;
import javax.jms.Session;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.Server;

/** A JMS application that repeats one kind of transaction, and records what it was told of each. */
final class Application {
    private static final long PAUSE_MILLIS = 10;
    private static final long RETRY_MILLIS = 100;

    /** What a commit's caller knows. */
    enum Outcome { COMMITTED, BACKED_OUT, UNKNOWN }

    /** A transaction on one message id. The times are those of its commit, and {@code connection} counts them. */
    record Transaction(String id, Outcome outcome, int connection, long askedAt, long answeredAt) {
    }

    /** Sets a session up for its transactions. */
    interface Job {
        Step prepare(Session session) throws JMSException;
    }

    /** Does the work of one transaction, and gives its message's id, or null if there was nothing to do. */
    interface Step {
        String take() throws JMSException;
    }

    /** To be read after {@link #join}. */
    final List<Transaction> transactions = new ArrayList<>();
    private final AtomicInteger commits = new AtomicInteger();
    private final Background<Void> thread;
    private volatile boolean isStopping;

    /** With several connection names, IBM's client reconnects by itself and must never give up. */
    Application(String connectionNames, Job job) {
        thread = Background.start(() -> {
            boolean reconnects = connectionNames.contains(",");
            for (int number = 0; !isStopping; number++) {
                try (Connection connection = connect(connectionNames, reconnects)) {
                    work(connection, job, number, reconnects);
                } catch (JMSException e) {
                    if (reconnects && commits() > 0) {
                        throw e;
                    }
                    Thread.sleep(RETRY_MILLIS);
                }
            }
            return null;
        });
    }

    static Connection connect(String connectionNames, boolean reconnects) throws JMSException {
        MQConnectionFactory factory = new MQConnectionFactory();
        factory.setTransportType(WMQConstants.WMQ_CM_CLIENT);
        factory.setConnectionNameList(connectionNames);
        factory.setChannel(Server.CHANNEL);
        factory.setQueueManager(Server.NAME);
        factory.setBooleanProperty(WMQConstants.USER_AUTHENTICATION_MQCSP, true);
        if (reconnects) {
            // The client then insists on finding the same queue manager id.
            factory.setClientReconnectOptions(WMQConstants.WMQ_CLIENT_RECONNECT_Q_MGR);
        }
        Connection connection = factory.createConnection("app", Instance.PASSWORD);
        connection.start();
        return connection;
    }

    int commits() {
        return commits.get();
    }

    /** Throws whatever has ended it early. */
    void check() throws Exception {
        if (thread.isDone()) {
            thread.result();
        }
    }

    void stop() {
        isStopping = true;
    }

    void join() throws Exception {
        thread.result();
    }

    private void work(Connection connection, Job job, int number, boolean reconnects)
            throws JMSException, InterruptedException {
        Session session = connection.createSession(Session.SESSION_TRANSACTED);
        Step step = job.prepare(session);
        while (!isStopping) {
            try {
                String id = step.take();
                if (id != null) {
                    commit(session, id, number);
                }
            } catch (JMSException e) {
                if (!reconnects) {
                    throw e;
                }
                session.rollback();
            }
            Thread.sleep(PAUSE_MILLIS);
        }
    }

    private void commit(Session session, String id, int connection) throws JMSException {
        long askedAt = System.nanoTime();
        Outcome outcome = Outcome.UNKNOWN;
        try {
            session.commit();
            outcome = Outcome.COMMITTED;
            commits.incrementAndGet();
        } catch (JMSException e) {
            if (e.getLinkedException() instanceof MQException cause && cause.getReason() == MQRC_BACKED_OUT) {
                outcome = Outcome.BACKED_OUT;
            }
            throw e;
        } finally {
            transactions.add(new Transaction(id, outcome, connection, askedAt, System.nanoTime()));
        }
    }
}
