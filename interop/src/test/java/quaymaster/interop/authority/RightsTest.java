package quaymaster.interop.authority;

import static com.ibm.mq.constants.CMQC.MQRC_NOT_AUTHORIZED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import com.ibm.mq.MQException;
import com.ibm.mq.MQGetMessageOptions;
import com.ibm.mq.MQMessage;
import com.ibm.mq.MQQueue;
import com.ibm.mq.MQQueueManager;
import com.ibm.mq.constants.CMQC;
import com.ibm.mq.constants.CMQCFC;
import com.ibm.mq.headers.pcf.PCFMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.jms.Connection;
import javax.jms.JMSContext;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Reasons;
import quaymaster.interop.fixture.Receiver;
import quaymaster.interop.fixture.Sender;
import quaymaster.interop.fixture.Server;

/**
 * Each right against each call. A call succeeds with only the rights in its row, and fails when one of them is
 * missing although every other right is held.
 */
@Execution(ExecutionMode.SAME_THREAD)
final class RightsTest {
    private static final String CHANNEL = "RIGHTS";
    private static final String USER = "PRINCIPAL('ann')";
    /** The records that a row may name. A profile of {@code @class} holds the right to create. */
    private static final Map<String, String> RECORDS = Map.of(
            "qmgr", "OBJTYPE(QMGR)",
            "queue", "OBJTYPE(QUEUE) PROFILE('Q.**')",
            "alias", "OBJTYPE(QUEUE) PROFILE('ALIAS.*')",
            "queues", "OBJTYPE(QUEUE) PROFILE('@class')",
            "topic", "OBJTYPE(TOPIC) PROFILE(NEWS)",
            "process", "OBJTYPE(PROCESS) PROFILE(P)",
            "channel", "OBJTYPE(CHANNEL) PROFILE(C)");
    /** A right to context includes the lesser ones, so the greater must go too. */
    private static final Map<String, String> WITH_GREATER = Map.of(
            "PASSID", "PASSID,PASSALL,SETID,SETALL", "PASSALL", "PASSALL,SETALL", "SETID", "SETID,SETALL");

    private static Server server;

    interface Call {
        void make(MQQueueManager manager) throws Exception;
    }

    @BeforeAll
    static void start() throws Exception {
        server = Server.startAsShipped(Map.of(),
                "DEFINE CHANNEL(RIGHTS) CHLTYPE(SVRCONN) MCAUSER('ann')",
                "SET CHLAUTH(RIGHTS) TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(CHANNEL)",
                "DEFINE QMODEL(Q.MODEL)",
                "DEFINE TOPIC(NEWS) TOPICSTR('news')",
                "DEFINE QALIAS(ALIAS.QUEUE) TARGET(Q.A)",
                "DEFINE QALIAS(ALIAS.TOPIC) TARGET(NEWS) TARGTYPE(TOPIC)",
                "DEFINE PROCESS(P) APPLICID('true')",
                "DEFINE CHANNEL(C) CHLTYPE(SVRCONN)",
                "SET AUTHREC OBJTYPE(QUEUE) PROFILE(Q.A) PRINCIPAL('bob') AUTHADD(PUT)",
                "SET AUTHREC OBJTYPE(QUEUE) PROFILE('SYSTEM.**') %s AUTHADD(PUT,GET,INQ,DSP)".formatted(USER));
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    static Stream<Arguments> calls() {
        int output = CMQC.MQOO_OUTPUT;
        int managed = CMQC.MQSO_CREATE | CMQC.MQSO_MANAGED;
        return Stream.of(
                row("connect", "qmgr:CONNECT", manager -> { }),
                row("inquire the queue manager", "qmgr:INQ", MQQueueManager::getDescription),
                row("open to put", "queue:PUT", open("Q.A", output)),
                row("open to get", "queue:GET", open("Q.A", CMQC.MQOO_INPUT_SHARED)),
                row("open to get alone", "queue:GET", open("Q.A", CMQC.MQOO_INPUT_EXCLUSIVE)),
                row("open to browse", "queue:BROWSE", open("Q.A", CMQC.MQOO_BROWSE)),
                row("open to inquire", "queue:INQ", open("Q.A", CMQC.MQOO_INQUIRE)),
                row("open to set", "queue:SET", open("Q.A", CMQC.MQOO_SET)),
                row("pass identity", "queue:PUT queue:PASSID", open("Q.A", output | CMQC.MQOO_PASS_IDENTITY_CONTEXT)),
                row("pass all", "queue:PUT queue:PASSALL", open("Q.A", output | CMQC.MQOO_PASS_ALL_CONTEXT)),
                row("set identity", "queue:PUT queue:SETID qmgr:SETID",
                        open("Q.A", output | CMQC.MQOO_SET_IDENTITY_CONTEXT)),
                row("set all", "queue:PUT queue:SETALL qmgr:SETALL", open("Q.A", output | CMQC.MQOO_SET_ALL_CONTEXT)),
                row("open as another user", "qmgr:ALTUSR", manager ->
                        manager.accessQueue("Q.A", output | CMQC.MQOO_ALTERNATE_USER_AUTHORITY, null, null, "bob")),
                row("put1", "queue:PUT", manager -> manager.put("Q.A", new MQMessage())),
                row("put1 with all context", "queue:PUT queue:SETALL qmgr:SETALL", manager ->
                        manager.put("Q.A", new MQMessage(), Handle.putOptions(CMQC.MQPMO_SET_ALL_CONTEXT))),
                row("open an alias", "alias:PUT", open("ALIAS.QUEUE", output)),
                row("open a topic's alias", "alias:PUT topic:PUB", open("ALIAS.TOPIC", output)),
                row("open a model", "queue:GET queue:DSP", open("Q.MODEL", CMQC.MQOO_INPUT_SHARED)),
                row("inquire a process", "process:INQ", manager -> manager.accessProcess("P", CMQC.MQOO_INQUIRE)),
                row("publish", "topic:PUB", manager ->
                        manager.accessTopic("news/today", "", CMQC.MQTOPIC_OPEN_AS_PUBLICATION, output)),
                row("subscribe", "topic:SUB", manager ->
                        manager.accessTopic("news/#", "", CMQC.MQTOPIC_OPEN_AS_SUBSCRIPTION, managed)),
                row("PCF Inquire Queue", "queue:DSP", pcf(CMQCFC.MQCMD_INQUIRE_Q)),
                row("PCF Clear Queue", "queue:CLR", pcf(CMQCFC.MQCMD_CLEAR_Q)),
                row("PCF Delete Queue", "queue:DLT", pcf(CMQCFC.MQCMD_DELETE_Q)),
                row("PCF Reset Queue Statistics", "queue:DSP queue:CHG", pcf(CMQCFC.MQCMD_RESET_Q_STATS)),
                mqsc("DISPLAY QSTATUS(Q.A)", "queue:DSP"),
                mqsc("ALTER QLOCAL(Q.A) DESCR('x')", "queue:CHG"),
                mqsc("DEFINE QLOCAL(Q.A) REPLACE", "queue:CHG"),
                mqsc("DEFINE QLOCAL(Q.NEW) LIKE(Q.A)", "queues:CRT queue:DSP"),
                mqsc("DISPLAY QMGR", "qmgr:DSP"),
                mqsc("DISPLAY CONN(*)", "qmgr:DSP"),
                mqsc("ALTER QMGR DESCR('x')", "qmgr:CHG"),
                mqsc("SET CHLAUTH(C) TYPE(BLOCKUSER) USERLIST('x') ACTION(REPLACE)", "qmgr:CHG"),
                mqsc("SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('bob') AUTHADD(INQ)", "qmgr:CHG"),
                mqsc("DISPLAY CHANNEL(C)", "channel:DSP"),
                mqsc("START CHANNEL(C)", "channel:CTRL"),
                mqsc("DEFINE SUB(S) TOPICSTR('news') DEST(Q.A) REPLACE", "topic:CTRL topic:SUB queue:PUT"));
    }

    @ParameterizedTest
    @MethodSource("calls")
    void aCallNeedsItsRightsAndNoOthers(List<String> needs, Call call) throws Exception {
        for (String need : needs) {
            String[] parts = need.split(":");
            List<String> commands = new ArrayList<>(everywhere("AUTHADD(ALL)"));
            commands.add(change("queues", "AUTHADD(CRT)"));
            commands.add(change(parts[0], "AUTHRMV(%s)".formatted(WITH_GREATER.getOrDefault(parts[1], parts[1]))));
            server.mqsc(commands.toArray(String[]::new));
            Exception refusal = assertThrows(Exception.class, () -> make(call), "It succeeded without " + need);
            assertEquals(MQRC_NOT_AUTHORIZED, Reasons.of(refusal), () -> "Without " + need + ": " + refusal);
        }
        grantOnly(needs);
        try {
            make(call);
        } catch (Exception refusal) {
            fail(String.join(" ", new Gate(server, CHANNEL).latestRefusal()), refusal);
        }
    }

    @Test
    void aMessageMovesWithOnlyPutAndThenOnlyGet() throws Exception {
        grantOnly(List.of("queue:PUT"));
        server.mqsc("CLEAR QLOCAL(Q.A)");
        make(manager -> manager.accessQueue("Q.A", CMQC.MQOO_OUTPUT).put(Handle.message("order")));
        grantOnly(List.of("queue:GET"));
        MQMessage got = new MQMessage();
        make(manager -> manager.accessQueue("Q.A", CMQC.MQOO_INPUT_SHARED).get(got));
        assertEquals("order", got.readStringOfByteLength(got.getDataLength()));
    }

    @Test
    void jmsSendsWithoutGetAndReceivesWithoutPut() throws Exception {
        Endpoint endpoint = new Endpoint(server.endpoint().port(), CHANNEL);
        grantOnly(List.of("queue:PUT"));
        server.mqsc("CLEAR QLOCAL(Q.A)");
        try (Connection connection = endpoint.connectionFactory().createConnection()) {
            Sender.open(connection, "Q.A").persistent("order");
            Reasons.assertFails(MQRC_NOT_AUTHORIZED, () -> Receiver.open(connection, 1, "Q.A"));
        }
        // This sends by MQPUT1, before which the client looks for a protection policy.
        try (JMSContext context = endpoint.connectionFactory().createContext()) {
            context.createProducer().send(context.createQueue("Q.A"), "another");
        }
        // A JMS consumer opens its queue to get, browse and inquire, with any queue manager.
        grantOnly(List.of("queue:GET", "queue:BROWSE", "queue:INQ"));
        try (Connection connection = endpoint.connectionFactory().createConnection()) {
            connection.start();
            assertEquals("order", Receiver.open(connection, 1, "Q.A").receive());
            Reasons.assertFails(MQRC_NOT_AUTHORIZED, () -> Sender.open(connection, "Q.A"));
        }
    }

    /** IBM's Java classes inquire of the queue manager whenever they connect. */
    private static void grantOnly(List<String> rights) throws Exception {
        List<String> commands = new ArrayList<>(everywhere("AUTHRMV(ALL,CRT)"));
        commands.add(change("qmgr", "AUTHADD(CONNECT,INQ)"));
        rights.stream().map(right -> right.split(":"))
                .forEach(parts -> commands.add(change(parts[0], "AUTHADD(%s)".formatted(parts[1]))));
        server.mqsc(commands.toArray(String[]::new));
    }

    private static List<String> everywhere(String rights) {
        Stream<String> changes = RECORDS.keySet().stream().map(record -> change(record, rights));
        return Stream.concat(Stream.of("DEFINE QLOCAL(Q.A) IGNSTATE(YES)"), changes).toList();
    }

    private static String change(String record, String rights) {
        return "SET AUTHREC %s %s %s".formatted(RECORDS.get(record), USER, rights);
    }

    private static void make(Call call) throws Exception {
        MQQueueManager manager = new Gate(server, CHANNEL).connect("ann", null);
        try {
            call.make(manager);
        } finally {
            manager.disconnect();
        }
    }

    private static Arguments row(String name, String needs, Call call) {
        return argumentSet(name, List.of(needs.split(" ")), call);
    }

    private static Call open(String queue, int options) {
        return manager -> manager.accessQueue(queue, options);
    }

    private static Call pcf(int code) {
        PCFMessage command = new PCFMessage(code);
        command.addParameter(CMQC.MQCA_Q_NAME, "Q.A");
        return manager -> send(manager, command);
    }

    private static Arguments mqsc(String text, String needs) {
        PCFMessage command = new PCFMessage(CMQCFC.MQCMD_ESCAPE);
        command.addParameter(CMQCFC.MQIACF_ESCAPE_TYPE, CMQCFC.MQET_MQSC);
        command.addParameter(CMQCFC.MQCACF_ESCAPE_TEXT, text);
        return row(text, needs, manager -> send(manager, command));
    }

    /** Sends a command by hand, since IBM's agent needs a right of its own: DSP on the queue manager. */
    private static void send(MQQueueManager manager, PCFMessage command) throws Exception {
        MQQueue replies = manager.accessQueue("SYSTEM.DEFAULT.MODEL.QUEUE", CMQC.MQOO_INPUT_EXCLUSIVE);
        MQMessage request = new MQMessage();
        request.format = CMQC.MQFMT_ADMIN;
        request.messageType = CMQC.MQMT_REQUEST;
        request.replyToQueueName = replies.getName();
        command.write(request);
        manager.put("SYSTEM.ADMIN.COMMAND.QUEUE", request);
        MQGetMessageOptions options = new MQGetMessageOptions();
        options.options = CMQC.MQGMO_WAIT;
        options.waitInterval = (int) Await.PATIENCE.toMillis();
        MQMessage message = new MQMessage();
        replies.get(message, options);
        PCFMessage reply = new PCFMessage(message);
        if (reply.getCompCode() == CMQC.MQCC_FAILED) {
            throw new MQException(reply.getCompCode(), reply.getReason(), command);
        }
    }
}
