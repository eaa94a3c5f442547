package quaymaster.interop.authority;

import static com.ibm.mq.constants.CMQC.MQOO_INPUT_SHARED;
import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQRC_NOT_AUTHORIZED;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQException;
import com.ibm.mq.MQQueueManager;
import com.ibm.mq.constants.CMQC;
import java.util.Hashtable;
import java.util.List;
import java.util.stream.Stream;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Server;

/** One channel of a server, as callers with and without passwords meet it. */
record Gate(Server server, String channel) {
    static final String QUEUE = "DEV.QUEUE.1";

    /** With no password, the user is only a claim. */
    MQQueueManager connect(String user, String password) throws MQException {
        Hashtable<String, Object> properties = new Hashtable<>();
        properties.put(CMQC.HOST_NAME_PROPERTY, Endpoint.HOST);
        properties.put(CMQC.PORT_PROPERTY, server.endpoint().port());
        properties.put(CMQC.CHANNEL_PROPERTY, channel);
        properties.put(CMQC.USER_ID_PROPERTY, user);
        properties.put(CMQC.USE_MQCSP_AUTHENTICATION_PROPERTY, password != null);
        if (password != null) {
            properties.put(CMQC.PASSWORD_PROPERTY, password);
        }
        return new MQQueueManager(Server.NAME, properties);
    }

    /** Moves a message, and returns the user that the server wrote in it. */
    String runsAs(String user, String password) throws Exception {
        MQQueueManager manager = connect(user, password);
        try {
            Handle queue = Handle.open(manager, QUEUE, MQOO_OUTPUT | MQOO_INPUT_SHARED);
            queue.put("hello");
            return queue.getMessage(0).userId.trim();
        } finally {
            manager.disconnect();
        }
    }

    void assertRefused(String user, String password, String cause) throws Exception {
        assertFails(MQRC_NOT_AUTHORIZED, () -> runsAs(user, password));
        assertExplained(cause);
    }

    void assertExplained(String cause) throws Exception {
        String latest = String.join("\n", latestRefusal());
        assertTrue(latest.contains(cause), () -> "No \"" + cause + "\" in: " + latest);
    }

    /** Runs the MQSC that {@code explain} gives for the latest refusal. */
    void followAdvice() throws Exception {
        List<String> commands = latestRefusal().stream().filter(line -> line.matches("(SET|ALTER|DEFINE) .*")).toList();
        assertFalse(commands.isEmpty(), "There is no MQSC in the advice");
        server.mqsc(commands.toArray(String[]::new));
    }

    List<String> latestRefusal() throws Exception {
        String[] paragraphs = server.command("explain").split("\n\n");
        return Stream.of(paragraphs[paragraphs.length - 1].split("\n")).map(String::strip).toList();
    }
}
