package quaymaster.interop.endurance;

import static com.ibm.mq.constants.MQConstants.MQGMO_BROWSE_FIRST;
import static com.ibm.mq.constants.MQConstants.MQOO_BROWSE;
import static com.ibm.mq.constants.MQConstants.MQOO_INPUT_SHARED;
import static com.ibm.mq.constants.MQConstants.MQOO_OUTPUT;
import static com.ibm.mq.constants.MQConstants.MQPMO_NO_SYNCPOINT;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.ibm.mq.MQException;
import com.ibm.mq.MQMessage;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import javax.jms.DeliveryMode;
import javax.jms.JMSContext;
import javax.jms.JMSException;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Server;

/**
 * Consumers that stop reading, since their process is stopped while they wait. When it goes on, they must get each
 * message once: those that were pushed to them, and the large ones for which they were dropped.
 */
final class Sleepers {
    private static final String READY = "ready";
    private static final int LISTENERS = 40;
    private static final int SMALL = 2000;
    private static final int SMALL_BYTES = 20 << 10;
    private static final int LARGE = 4;
    private static final long GET_MILLIS = 3000;
    private static final Duration SLEEP = Duration.ofSeconds(25);

    private final Server server;
    private final String channel;
    /** For transacted listeners, for those that read ahead, and for large messages. */
    private final List<String> queues;

    Sleepers(Server server) throws Exception {
        this.server = server;
        channel = server.defineChannel("SHARECNV(1)");
        queues = List.of(server.defineQueue("DEFPSIST(YES)"), server.defineQueue("DEFREADA(YES)"),
                server.defineQueue(Giants.MAXMSGL));
    }

    /** Listens to two queues, or gets large messages from one. */
    public static void main(String[] arguments) {
        Endpoint endpoint = new Endpoint(Integer.parseInt(arguments[0]), arguments[1]);
        Program.runAndExit(arguments.length > 3 ? () -> listenAll(endpoint, arguments[2], arguments[3])
                : () -> getAllLarge(endpoint, arguments[2]));
    }

    void run(Path folder) throws Exception {
        int port = server.endpoint().port();
        try (Program small = new Program(folder, Sleepers.class, port, channel, queues.get(0), queues.get(1));
                Program large = new Program(folder, Sleepers.class, port, channel, queues.get(2))) {
            for (Program program : List.of(small, large)) {
                program.awaitLine(READY);
                program.signal("STOP");
            }
            Task.together(List.of(this::feed, () -> Thread.sleep(SLEEP.toMillis())));
            for (Program program : List.of(small, large)) {
                program.signal("CONT");
                program.awaitSuccess();
            }
        }
        for (String queue : queues) {
            assertEquals(0, server.depth(queue));
        }
    }

    private static void listenAll(Endpoint endpoint, String transacted, String readAhead) throws Exception {
        Queue<Integer> got = new ConcurrentLinkedQueue<>();
        CountDownLatch left = new CountDownLatch(SMALL);
        List<JMSContext> contexts = new ArrayList<>();
        while (contexts.size() < LISTENERS) {
            contexts.add(listen(endpoint, transacted, true, got, left));
            contexts.add(listen(endpoint, readAhead, false, got, left));
        }
        System.out.println(READY);
        left.await();
        contexts.forEach(JMSContext::close);
        assertEquals(IntStream.range(0, SMALL).boxed().toList(), got.stream().sorted().toList());
    }

    private static void getAllLarge(Endpoint endpoint, String queue) throws Exception {
        // Otherwise the client first asks for 4 KB, and is sent no more until it asks again.
        System.setProperty("com.ibm.mq.jmqi.defaultMaxMsgSize", String.valueOf(Giants.BYTES));
        Queue<Integer> got = new ConcurrentLinkedQueue<>();
        CountDownLatch opened = new CountDownLatch(LARGE);
        List<Task.Work> works =
                new ArrayList<>(Collections.nCopies(LARGE, () -> got.add(getLarge(endpoint, queue, opened))));
        works.add(() -> {
            opened.await();
            // Nothing shows that a get has reached the server.
            Thread.sleep(GET_MILLIS);
            System.out.println(READY);
        });
        Task.together(works);
        assertEquals(IntStream.range(0, LARGE).boxed().toList(), got.stream().sorted().toList());
    }

    private void feed() throws Exception {
        Endpoint endpoint = new Endpoint(server.endpoint().port(), channel);
        try (JMSContext context = endpoint.connectionFactory().createContext(JMSContext.SESSION_TRANSACTED)) {
            for (int number = 0; number < SMALL; number++) {
                context.createProducer().setProperty("number", number)
                        .setDeliveryMode(number % 2 == 0 ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT)
                        .send(context.createQueue(queues.get(number % 2)), new byte[SMALL_BYTES]);
            }
            context.commit();
        }
        Handle handle = Handle.open(endpoint.connect(Server.NAME), queues.get(2), MQOO_OUTPUT);
        for (int number = 0; number < LARGE; number++) {
            handle.queue().put(Giants.message(number), Handle.putOptions(MQPMO_NO_SYNCPOINT));
        }
        handle.manager().disconnect();
    }

    private static JMSContext listen(Endpoint endpoint, String queue, boolean isTransacted, Queue<Integer> got,
            CountDownLatch left) throws JMSException {
        JMSContext context = endpoint.connectionFactory()
                .createContext(isTransacted ? JMSContext.SESSION_TRANSACTED : JMSContext.DUPS_OK_ACKNOWLEDGE);
        context.createConsumer(context.createQueue(queue)).setMessageListener(message -> {
            try {
                got.add(message.getIntProperty("number"));
            } catch (JMSException e) {
                throw new AssertionError(e);
            }
            if (isTransacted) {
                context.commit();
            }
            left.countDown();
        });
        return context;
    }

    private static int getLarge(Endpoint endpoint, String queue, CountDownLatch opened)
            throws MQException, IOException {
        while (true) {
            try {
                Handle handle = Handle.open(endpoint.connect(Server.NAME), queue, MQOO_INPUT_SHARED | MQOO_BROWSE);
                MQMessage message = new MQMessage();
                // The first get makes the client's buffer, which takes a while.
                if (opened.getCount() > 0) {
                    handle.poll(MQGMO_BROWSE_FIRST);
                }
                opened.countDown();
                handle.queue().get(message, Giants.patiently());
                handle.manager().commit();
                handle.manager().disconnect();
                return Giants.numberOf(message);
            } catch (MQException e) {
                Crowd.expectBreak(e);
            }
        }
    }
}
