package quaymaster.interop.logins;

import static com.ibm.mq.constants.CMQC.MQRC_NOT_AUTHORIZED;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.jms.MQConnectionFactory;
import com.ibm.msg.client.wmq.WMQConstants;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.jms.Connection;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.Session;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Server;

/** A server of one test's own, with a channel on which a caller is whoever it proves to be. */
final class Site implements AutoCloseable {
    static final String QUEUE = "ORDERS";

    private static final String CHANNEL = "LOGINS";

    private final Server server = Server.start(
            "DEFINE QLOCAL(%s)".formatted(QUEUE),
            "DEFINE CHANNEL(%s) CHLTYPE(SVRCONN)".formatted(CHANNEL),
            "SET CHLAUTH(%s) TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(CHANNEL)".formatted(CHANNEL));

    Site() throws Exception {
        usePolicy("IDPWOS", "");
    }

    Server server() {
        return server;
    }

    /** Writes a file in the queue manager's folder. */
    Path write(String name, String text) throws IOException {
        Path file = server.folder().resolve(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }

    /** Adds lines to qm.ini, and restarts the server. */
    void configure(String... lines) throws Exception {
        Files.write(server.folder().resolve("qm.ini"), List.of(lines), StandardOpenOption.APPEND);
        server.killAndResume();
    }

    /** Makes a new AUTHINFO the one that CONNAUTH names. */
    void usePolicy(String type, String attributes) throws Exception {
        String name = server.define(
                "AUTHINFO", "AUTHTYPE(%s) CHCKCLNT(REQUIRED) FAILDLAY(0) %s".formatted(type, attributes));
        server.mqsc("ALTER QMGR CONNAUTH(%s)".formatted(name), "REFRESH SECURITY TYPE(CONNAUTH)");
    }

    void addUser(String user, String password, String group) throws Exception {
        server.feed(password + "\n", "user", "add", user, "--group", group);
    }

    /** Lets each entity, such as {@code GROUP('apps')}, connect and use the queue. */
    void allow(String... entities) throws Exception {
        for (String entity : entities) {
            server.mqsc(
                    "SET AUTHREC OBJTYPE(QMGR) %s AUTHADD(CONNECT,INQ)".formatted(entity),
                    "SET AUTHREC OBJTYPE(QUEUE) PROFILE(%s) %s AUTHADD(ALLMQI)".formatted(QUEUE, entity));
        }
    }

    Connection connect(String user, String password) throws JMSException {
        MQConnectionFactory factory = new Endpoint(server.endpoint().port(), CHANNEL).connectionFactory();
        // Without this, client 9.1.0.0 cuts a password to 12 characters.
        factory.setBooleanProperty(WMQConstants.USER_AUTHENTICATION_MQCSP, true);
        return factory.createConnection(user, password);
    }

    /** Logs in, moves a message, and returns the user that the server wrote in it. */
    String logIn(String user, String password) throws JMSException {
        try (Connection connection = connect(user, password)) {
            connection.start();
            Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
            session.createProducer(session.createQueue(QUEUE)).send(session.createTextMessage("hello"));
            Message got = session.createConsumer(session.createQueue(QUEUE)).receive(Await.PATIENCE.toMillis());
            return got.getStringProperty("JMSXUserID").trim();
        }
    }

    /** The caller learns only the reason code, and the administrator learns {@code cause}. */
    void assertRefused(String user, String password, String cause) throws Exception {
        assertFails(MQRC_NOT_AUTHORIZED, () -> connect(user, password).close());
        String explanation = server.command("explain").replaceAll("\\s+", " ");
        assertTrue(explanation.contains(cause), () -> "No \"" + cause + "\" in: " + explanation);
    }

    /** Looks in the logs, the dumps and all else that an administrator is shown. */
    void assertNeverShown(String... secrets) throws Exception {
        Map<String, String> shown = new TreeMap<>();
        shown.put("explain", server.command("explain"));
        shown.put("dmpmqcfg", server.command("dmpmqcfg", "-m", Server.NAME, "-a"));
        shown.put("dmpmqlog", server.command("dmpmqlog", "-m", Server.NAME, "-b", "--bodies"));
        shown.put("DISPLAY", server.mqsc("DISPLAY AUTHINFO(*) ALL", "DISPLAY CONN(*) ALL"));
        shown.put("the console", server.console());
        shown.put("the log", String.join("\n", server.log()));
        try (Stream<Path> files = Files.list(server.folder().resolve("errors"))) {
            for (Path file : files.toList()) {
                shown.put(file.toString(), Files.readString(file, ISO_8859_1));
            }
        }
        for (String secret : secrets) {
            shown.forEach((place, text) -> assertFalse(text.contains(secret), secret + " is in " + place));
        }
    }

    @Override
    public void close() {
        server.close();
    }
}
