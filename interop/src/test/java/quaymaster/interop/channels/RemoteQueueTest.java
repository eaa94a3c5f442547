package quaymaster.interop.channels;

import static com.ibm.mq.constants.CMQC.MQFB_COA;
import static com.ibm.mq.constants.CMQC.MQFB_COD;
import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQOO_INPUT_SHARED;
import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQPER_PERSISTENT;
import static com.ibm.mq.constants.CMQC.MQRC_UNKNOWN_OBJECT_NAME;
import static com.ibm.mq.constants.CMQC.MQRO_COA;
import static com.ibm.mq.constants.CMQC.MQRO_COD_WITH_FULL_DATA;
import static com.ibm.mq.constants.CMQC.MQRO_EXCEPTION;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Handle.text;

import com.ibm.mq.MQMessage;
import com.ibm.mq.MQQueue;
import com.ibm.mq.headers.MQDLH;
import com.ibm.mq.headers.MQXQH;
import com.ibm.mq.jms.MQConnectionFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.jms.JMSContext;
import javax.jms.Message;
import javax.jms.Queue;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Server;

/** Applications on two queue managers, with a channel each way between them. */
final class RemoteQueueTest {
    private static final String FAR = "QM2";
    private static final String DEAD_LETTERS = "DEV.DEAD.LETTER.QUEUE";

    private static Server near;
    private static Process farProcess;
    private static Endpoint far;

    @BeforeAll
    static void joinTwoQueueManagers() throws Exception {
        near = Server.start();
        Path console = Files.createFile(near.folder().resolve("far.txt"));
        farProcess = near.startCommand(console, "dev", "--name", FAR, "--listen", "127.0.0.1:0",
                "--web", "off", "--metrics", "off");
        Matcher line = Pattern.compile("Listening on 127\\.0\\.0\\.1:(\\d+)\\n").matcher("");
        Await.until("the far end listens", () -> line.reset(Files.readString(console)).find());
        far = new Endpoint(Integer.parseInt(line.group(1)), Server.CHANNEL);
        near.mqsc(channels(Server.NAME, FAR, far.port()));
        onFar(channels(FAR, Server.NAME, near.endpoint().port()),
                "ALTER QMGR DEADQ(%s)".formatted(DEAD_LETTERS),
                "SET AUTHREC OBJTYPE(QUEUE) PROFILE(%s) PRINCIPAL('app') AUTHADD(PUT,INQ)".formatted(Server.NAME));
    }

    @AfterAll
    static void endBoth() {
        farProcess.destroyForcibly().onExit().join();
        near.close();
    }

    @Test
    void jmsRequestCrossesWithItsPropertiesAndIsAnsweredOnATemporaryQueue() throws Exception {
        String requests = farQueue();
        MQConnectionFactory factory = far.connectionFactory();
        factory.setQueueManager(FAR);
        try (Client client = new Client(near, Mode.PLAIN);
             JMSContext responder = factory.createContext()) {
            JMSContext requester = client.context();
            Queue replies = requester.createTemporaryQueue();
            Message sent = requester.createTextMessage("Grüße");
            requester.createProducer().setJMSReplyTo(replies).setProperty("colour", "red")
                    .send(requester.createQueue(remote(requests)), sent);

            Message request = responder.createConsumer(responder.createQueue(requests), "colour = 'red'")
                    .receive(Await.PATIENCE.toMillis());
            assertEquals(sent.getJMSMessageID(), request.getJMSMessageID());
            responder.createProducer().setJMSCorrelationID(request.getJMSMessageID())
                    .send(request.getJMSReplyTo(), request.getBody(String.class) + " zurück");

            Message reply = requester.createConsumer(replies).receive(Await.PATIENCE.toMillis());
            assertEquals("Grüße zurück", reply.getBody(String.class));
            assertEquals(sent.getJMSMessageID(), reply.getJMSCorrelationID());
        }
    }

    @Test
    void reportsComeBackFromTheFarEndOnly() throws Exception {
        String target = farQueue();
        try (Client client = new Client(near, Mode.PLAIN)) {
            Handle reports = client.open(near.defineQueue());
            MQMessage sent = asking(reports, MQRO_COA | MQRO_COD_WITH_FULL_DATA);
            MQQueue queue = client.open(remote(target), MQOO_OUTPUT).queue();
            assertEquals(target, queue.getResolvedQName().trim());
            queue.put(sent);

            MQMessage arrival = next(reports);
            assertEquals(MQFB_COA, arrival.feedback);
            assertEquals(FAR, arrival.putApplicationName.trim());
            assertArrayEquals(sent.messageId, arrival.correlationId);

            assertEquals("app", takeFromFar(target).userId.trim());
            MQMessage delivery = next(reports);
            assertEquals(MQFB_COD, delivery.feedback);
            assertEquals("request", text(delivery));
        }
    }

    @Test
    void messageForAMissingQueueBecomesADeadLetterAndIsReported() throws Exception {
        try (Client client = new Client(near, Mode.PLAIN)) {
            Handle reports = client.open(near.defineQueue());
            client.connect().put("MISSING", FAR, asking(reports, MQRO_EXCEPTION));

            assertEquals(MQRC_UNKNOWN_OBJECT_NAME, next(reports).feedback);
            MQDLH header = new MQDLH(takeFromFar(DEAD_LETTERS));
            assertEquals(MQRC_UNKNOWN_OBJECT_NAME, header.getReason());
            assertEquals("MISSING", header.getDestQName().trim());
        }
    }

    @Test
    void transmissionHeaderIsAsIbmsClassesReadIt() throws Exception {
        String holder = near.defineQueue("USAGE(XMITQ)");
        try (Client client = new Client(near, Mode.PLAIN)) {
            MQMessage sent = message("waiting");
            client.connect().put("TARGET", holder, sent);

            MQMessage held = client.open(holder).getMessage(MQGMO_NO_WAIT);
            MQXQH header = new MQXQH(held);
            assertEquals("TARGET", header.getRemoteQName().trim());
            assertEquals(holder, header.getRemoteQMgrName().trim());
            assertArrayEquals(sent.messageId, header.getMsgDesc().getMsgId());
            assertEquals("waiting", held.readStringOfByteLength(held.getDataLength()));
        }
    }

    private static String channels(String own, String other, int port) {
        return """
                DEFINE CHANNEL(TO.%1$s) CHLTYPE(RCVR)
                SET CHLAUTH(TO.%1$s) TYPE(QMGRMAP) QMNAME(%2$s) ADDRESS('127.0.0.1') USERSRC(CHANNEL)
                DEFINE QLOCAL(%2$s) USAGE(XMITQ) TRIGGER INITQ(SYSTEM.CHANNEL.INITQ)
                DEFINE CHANNEL(TO.%2$s) CHLTYPE(SDR) XMITQ(%2$s) CONNAME('127.0.0.1(%3$d)')
                """.formatted(own, other, port);
    }

    private static void onFar(String... commands) throws Exception {
        near.feed(String.join("\n", commands) + "\n", "runmqsc", FAR);
    }

    private static String farQueue() throws Exception {
        String name = Server.freshName();
        onFar("DEFINE QLOCAL(%s)".formatted(name));
        return name;
    }

    private static String remote(String target) throws Exception {
        return near.define("QREMOTE", "RNAME(%s) RQMNAME(%s)".formatted(target, FAR));
    }

    private static MQMessage asking(Handle reports, int options) throws Exception {
        MQMessage message = message("request");
        message.persistence = MQPER_PERSISTENT;
        message.report = options;
        message.replyToQueueName = reports.name();
        return message;
    }

    private static MQMessage next(Handle handle) throws Exception {
        MQMessage[] found = new MQMessage[1];
        Await.until("a message comes", () -> {
            found[0] = handle.poll(MQGMO_NO_WAIT).orElse(null);
            return found[0] != null;
        });
        return found[0];
    }

    private static MQMessage takeFromFar(String queue) throws Exception {
        Handle handle = Handle.open(far.connect(FAR), queue, MQOO_INPUT_SHARED);
        try {
            return next(handle);
        } finally {
            handle.manager().disconnect();
        }
    }
}
