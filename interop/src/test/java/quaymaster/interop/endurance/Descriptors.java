package quaymaster.interop.endurance;

import static com.ibm.mq.constants.MQConstants.MQGMO_SYNCPOINT;
import static com.ibm.mq.constants.MQConstants.MQOO_INPUT_SHARED;
import static com.ibm.mq.constants.MQConstants.MQOO_OUTPUT;
import static com.ibm.mq.constants.MQConstants.MQPMO_SYNCPOINT;
import static com.ibm.mq.constants.MQConstants.MQRC_CONNECTION_BROKEN;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import com.ibm.mq.MQException;
import com.ibm.mq.MQQueueManager;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.stream.Stream;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Server;

/** Lowers the server's limit, connects until it refuses, and then has it write and read pages. */
final class Descriptors {
    private static final int HEADROOM = 400;
    private static final int MESSAGES = 2500;
    private static final String PADDING = " ".repeat(20 << 10);

    private final Server server;
    private final Endpoint endpoint;
    private final String queue;

    Descriptors(Server server) throws Exception {
        this.server = server;
        endpoint = new Endpoint(server.endpoint().port(), server.defineChannel("SHARECNV(0)"));
        queue = server.defineQueue("DEFPSIST(YES)");
    }

    /** The numbers of those that the server has open. */
    static IntSummaryStatistics open(Server server) throws IOException {
        try (Stream<Path> open = Files.list(Path.of("/proc", String.valueOf(server.pid()), "fd"))) {
            return open.mapToInt(link -> Integer.parseInt(link.getFileName().toString())).summaryStatistics();
        }
    }

    void run() throws Exception {
        String usual = Files.readString(Path.of("/proc", String.valueOf(server.pid()), "limits"))
                .replaceAll("(?s).*Max open files\\s+(\\d+).*", "$1");
        // A storm leaves gaps. No socket may hold a number that the new limit puts in the reserve.
        IntSummaryStatistics open = open(server);
        int limit = open.getMax() + HEADROOM;
        limit(String.valueOf(limit));
        List<MQQueueManager> connections = connectUntilRefused(limit - open.getCount());
        String refusals = server.command("explain");
        assertTrue(refusals.contains(limit + " file descriptors") && refusals.contains("LimitNOFILE"), refusals);
        fillAndDrain(connections.get(0));
        limit(usual);
        for (MQQueueManager connection : connections) {
            connection.disconnect();
        }
    }

    private List<MQQueueManager> connectUntilRefused(long free) {
        List<MQQueueManager> connections = new ArrayList<>();
        try {
            while (connections.size() <= free) {
                connections.add(endpoint.connect(Server.NAME));
            }
        } catch (MQException e) {
            assertEquals(MQRC_CONNECTION_BROKEN, e.reasonCode);
            return connections;
        }
        return fail("No connection was refused");
    }

    private void fillAndDrain(MQQueueManager manager) throws Exception {
        Handle handle = Handle.open(manager, queue, MQOO_OUTPUT | MQOO_INPUT_SHARED);
        for (int number = 0; number < MESSAGES; number++) {
            handle.put(MQPMO_SYNCPOINT, number + PADDING);
        }
        manager.commit();
        for (int number = 0; number < MESSAGES; number++) {
            assertEquals(number + PADDING, handle.get(MQGMO_SYNCPOINT));
        }
        manager.commit();
        assertEquals(List.of(), handle.drain());
    }

    private void limit(String soft) throws IOException, InterruptedException {
        Program.tool("prlimit", "--pid", String.valueOf(server.pid()), "--nofile=" + soft + ":");
    }
}
