package quaymaster.interop.endurance;

import static com.ibm.mq.constants.MQConstants.MQGMO_NO_PROPERTIES;
import static com.ibm.mq.constants.MQConstants.MQGMO_SYNCPOINT;
import static com.ibm.mq.constants.MQConstants.MQGMO_WAIT;
import static com.ibm.mq.constants.MQConstants.MQOO_INPUT_SHARED;
import static com.ibm.mq.constants.MQConstants.MQOO_OUTPUT;
import static com.ibm.mq.constants.MQConstants.MQPER_NOT_PERSISTENT;
import static com.ibm.mq.constants.MQConstants.MQPER_PERSISTENT;
import static com.ibm.mq.constants.MQConstants.MQPMO_NO_SYNCPOINT;
import static com.ibm.mq.constants.MQConstants.MQSO_CREATE;
import static com.ibm.mq.constants.MQConstants.MQTOPIC_OPEN_AS_PUBLICATION;
import static com.ibm.mq.constants.MQConstants.MQTOPIC_OPEN_AS_SUBSCRIPTION;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.ibm.mq.MQGetMessageOptions;
import com.ibm.mq.MQMessage;
import com.ibm.mq.MQQueueManager;
import com.ibm.mq.MQTopic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Server;

/** Puts many messages of 100 MB at once and gets them at once, and then publishes one to many. Sockets are shared. */
final class Giants {
    /** A little under the limit, which leaves room for the properties of a publication. */
    static final int BYTES = 100_000_000;
    static final String MAXMSGL = "MAXMSGL(104857600)";
    static final int COUNT = Integer.getInteger("soak.giants", 12);

    private static final int SUBSCRIBERS = 8;
    private static final int BLOCK_BYTES = 50_000;

    private Giants() {
    }

    public static void main(String[] arguments) {
        Endpoint endpoint = new Endpoint(Integer.parseInt(arguments[0]), arguments[1]);
        Program.runAndExit(() -> {
            pass(endpoint, arguments[2], Integer.parseInt(arguments[3]));
            publish(endpoint, arguments[4]);
        });
    }

    /** Every block of it holds its number and the block's place. Those with even numbers are persistent. */
    static MQMessage message(int number) throws IOException {
        MQMessage message = new MQMessage();
        message.persistence = number % 2 == 0 ? MQPER_PERSISTENT : MQPER_NOT_PERSISTENT;
        ByteBuffer data = ByteBuffer.allocate(BYTES);
        for (int index = 0; index < BYTES / BLOCK_BYTES; index++) {
            data.put(block(number, index));
        }
        message.write(data.array());
        return message;
    }

    /** The number of a message, which must be whole. */
    static int numberOf(MQMessage message) throws IOException {
        assertEquals(BYTES, message.getMessageLength());
        byte[] block = new byte[BLOCK_BYTES];
        int number = 0;
        for (int index = 0; index < BYTES / BLOCK_BYTES; index++) {
            message.readFully(block);
            number = index == 0 ? ByteBuffer.wrap(block).getInt() : number;
            assertTrue(Arrays.equals(block(number, index), block), "A large message has changed");
        }
        return number;
    }

    static MQGetMessageOptions patiently() {
        MQGetMessageOptions options = Handle.getOptions(MQGMO_WAIT | MQGMO_SYNCPOINT | MQGMO_NO_PROPERTIES);
        options.waitInterval = (int) TimeUnit.MINUTES.toMillis(2);
        return options;
    }

    private static byte[] block(int number, int index) {
        byte[] block = new byte[BLOCK_BYTES];
        Arrays.fill(block, (byte) (number + index));
        return ByteBuffer.wrap(block).putInt(number).putInt(index).array();
    }

    private static void pass(Endpoint endpoint, String queue, int count) throws InterruptedException {
        CyclicBarrier together = new CyclicBarrier(count);
        Queue<Integer> got = new ConcurrentLinkedQueue<>();
        Task.together(IntStream.range(0, count).<Task.Work>mapToObj(number -> () -> {
            Handle handle = Handle.open(endpoint.connect(Server.NAME), queue, MQOO_OUTPUT | MQOO_INPUT_SHARED);
            MQMessage message = message(number);
            together.await(1, TimeUnit.MINUTES);
            handle.queue().put(message, Handle.putOptions(MQPMO_NO_SYNCPOINT));
            message = new MQMessage();
            together.await(3, TimeUnit.MINUTES);
            handle.queue().get(message, patiently());
            got.add(numberOf(message));
            handle.manager().disconnect();
        }).toList());
        assertEquals(IntStream.range(0, count).boxed().toList(), got.stream().sorted().toList());
    }

    private static void publish(Endpoint endpoint, String topic) throws Exception {
        List<Task> subscribers = new ArrayList<>();
        for (int count = 0; count < SUBSCRIBERS; count++) {
            MQQueueManager manager = endpoint.connect(Server.NAME);
            MQTopic subscription = manager.accessTopic(topic, "", MQTOPIC_OPEN_AS_SUBSCRIPTION, MQSO_CREATE);
            subscribers.add(Task.start(() -> {
                MQMessage message = new MQMessage();
                subscription.get(message, patiently());
                assertEquals(1, numberOf(message));
                manager.disconnect();
            }));
        }
        MQQueueManager manager = endpoint.connect(Server.NAME);
        manager.accessTopic(topic, "", MQTOPIC_OPEN_AS_PUBLICATION, MQOO_OUTPUT).put(message(1));
        manager.disconnect();
        for (Task subscriber : subscribers) {
            subscriber.join();
        }
    }
}
