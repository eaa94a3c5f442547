package quaymaster.interop.endurance;

import static com.ibm.mq.constants.MQConstants.MQGMO_SYNCPOINT;
import static com.ibm.mq.constants.MQConstants.MQOO_INPUT_SHARED;
import static com.ibm.mq.constants.MQConstants.MQOO_INQUIRE;
import static com.ibm.mq.constants.MQConstants.MQRC_CONNECTION_BROKEN;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import com.ibm.mq.MQException;
import com.ibm.mq.MQQueueManager;
import com.ibm.mq.constants.CMQC;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Hashtable;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Server;

/**
 * Thousands of clients on one host, each with a socket and a password. Each signs a roll with a persistent message
 * and waits in a get. When its connection breaks it comes straight back, and any other failure ends them all.
 */
final class Crowd implements AutoCloseable {
    static final int SIZE = Integer.getInteger("soak.clients", 5000);

    private static final String USER = "crowd";
    private static final String PASSWORD = "one of many";
    private static final String CHANNELS = "DEV.TEST.CROWD.";
    private static final String ROLL = "DEV.ROLL";
    private static final String SILENT = "DEV.SILENT";

    private final Waits storms = new Waits("From " + SIZE + " sockets at once to the last put");
    private final Server server;
    private final Floodgate gate;
    private final Program program;

    Crowd(Server server, Path folder) throws Exception {
        this.server = server;
        server.feed(PASSWORD + "\n", "user", "add", USER);
        server.mqsc("DEFINE QLOCAL(%s) DEFPSIST(YES) MAXDEPTH(999999)".formatted(ROLL),
                "DEFINE QLOCAL(%s)".formatted(SILENT),
                "SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('%s') AUTHADD(CONNECT,INQ)".formatted(USER),
                "SET AUTHREC OBJTYPE(QUEUE) PROFILE('DEV.**') PRINCIPAL('%s') AUTHADD(PUT,GET)".formatted(USER));
        // IBM's client makes the connections of one channel one after another.
        server.mqsc(IntStream.range(0, SIZE).mapToObj(number ->
                "DEFINE CHANNEL(%s%d) CHLTYPE(SVRCONN) SHARECNV(%d)".formatted(CHANNELS, number, number % 5 / 4))
                .toArray(String[]::new));
        gate = new Floodgate(server.endpoint().port(), SIZE);
        program = new Program(folder, Crowd.class, gate.port(), SIZE);
    }

    public static void main(String[] arguments) {
        for (int number = 0; number < Integer.parseInt(arguments[1]); number++) {
            int own = number;
            new Thread(() -> Program.runAndExit(() -> attend(Integer.parseInt(arguments[0]), own))).start();
        }
    }

    /** As after a restart, no password is remembered. */
    void reconnect() throws Exception {
        server.mqsc("REFRESH SECURITY");
        gate.cut();
        callRoll();
    }

    /** Waits until each has signed, once, and is waiting in its get. */
    void callRoll() throws Exception {
        long start = gate.awaitOpening();
        MQQueueManager manager = new Endpoint(server.endpoint().port(), Server.CHANNEL).connect(Server.NAME);
        Handle roll = Handle.open(manager, ROLL, MQOO_INPUT_SHARED | MQOO_INQUIRE);
        while (roll.depth() < SIZE) {
            program.assertAlive();
            assertTrue(System.nanoTime() - start < TimeUnit.MINUTES.toNanos(2), "The crowd has not come back");
            Thread.sleep(100);
        }
        storms.since(start);
        assertEquals(IntStream.range(0, SIZE).boxed().toList(),
                roll.getAll(MQGMO_SYNCPOINT).stream().map(Integer::valueOf).sorted().toList());
        manager.disconnect();
    }

    Waits storms() {
        return storms;
    }

    @Override
    public void close() throws IOException {
        program.close();
        gate.close();
    }

    static void expectBreak(MQException failure) throws MQException {
        if (failure.reasonCode != MQRC_CONNECTION_BROKEN) {
            throw failure;
        }
    }

    private static void attend(int port, int number) throws MQException, IOException {
        Hashtable<String, Object> properties = new Hashtable<>(Map.of(CMQC.HOST_NAME_PROPERTY, Endpoint.HOST,
                CMQC.PORT_PROPERTY, port, CMQC.CHANNEL_PROPERTY, CHANNELS + number, CMQC.USER_ID_PROPERTY, USER,
                CMQC.PASSWORD_PROPERTY, PASSWORD, CMQC.USE_MQCSP_AUTHENTICATION_PROPERTY, true));
        while (true) {
            MQQueueManager manager = new MQQueueManager(Server.NAME, properties);
            Handle silent = Handle.open(manager, SILENT, MQOO_INPUT_SHARED);
            manager.put(ROLL, Handle.message(String.valueOf(number)));
            try {
                fail("Nothing is put there, but it got " + silent.await());
            } catch (MQException e) {
                expectBreak(e);
            }
            try {
                manager.disconnect();
            } catch (MQException e) {
                expectBreak(e);
            }
        }
    }
}
