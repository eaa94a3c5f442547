package quaymaster.interop.durability;

import static com.ibm.mq.constants.CMQC.MQGMO_NO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQGMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQGMO_WAIT;
import static com.ibm.mq.constants.CMQC.MQOO_INPUT_SHARED;
import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQPMO_NO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQPMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQRC_CONNECTION_BROKEN;
import static quaymaster.interop.fixture.Handle.putOptions;

import com.ibm.mq.MQException;
import com.ibm.mq.MQMessage;
import com.ibm.mq.MQQueue;
import com.ibm.mq.MQQueueManager;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.Endpoint;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Server;

/**
 * An application that works until its connection breaks, and writes down all that it does. It takes messages from
 * one queue, or makes them for some queues, or both in one transaction.
 */
final class Worker {
    private static final int BATCH_MAX = 10;

    private final String name;
    private final boolean transacted;
    private final String source;
    private final List<String> targets;
    private int sequence;

    private Worker(String name, boolean transacted, String source, List<String> targets) {
        this.name = name;
        this.transacted = transacted;
        this.source = source;
        this.targets = targets;
    }

    static Worker producer(String name, boolean transacted, List<String> targets) {
        return new Worker(name, transacted, null, targets);
    }

    static Worker consumer(String name, boolean transacted, String source) {
        return new Worker(name, transacted, source, List.of());
    }

    static Worker mover(String name, String source, String target) {
        return new Worker(name, true, source, List.of(target));
    }

    /** Connects and opens its queues now, and goes on in the background. */
    Background<List<Work>> start(Endpoint endpoint, long seed) throws MQException {
        return Background.start(new Shift(endpoint.connect(Server.NAME), new Random(seed))::run);
    }

    /** The life of one connection. */
    private final class Shift {
        private final MQQueueManager manager;
        private final Random random;
        private final Handle input;
        private final Map<String, MQQueue> outputs = new HashMap<>();

        Shift(MQQueueManager manager, Random random) throws MQException {
            this.manager = manager;
            this.random = random;
            input = source == null ? null : Handle.open(manager, source, MQOO_INPUT_SHARED);
            for (String target : targets) {
                outputs.put(target, manager.accessQueue(target, MQOO_OUTPUT));
            }
        }

        List<Work> run() throws IOException, MQException {
            List<Work> done = new ArrayList<>();
            try {
                while (true) {
                    Work work = new Work(name);
                    done.add(work);
                    if (transacted) {
                        transact(work);
                    } else {
                        callOnce(work);
                    }
                }
            } catch (MQException e) {
                if (e.reasonCode != MQRC_CONNECTION_BROKEN) {
                    throw e;
                }
                return done;
            }
        }

        private void transact(Work work) throws IOException, MQException {
            for (int left = 1 + random.nextInt(BATCH_MAX); left > 0; left--) {
                if (input != null && !get(work, MQGMO_SYNCPOINT)) {
                    break;
                }
                if (!targets.isEmpty()) {
                    put(work, MQPMO_SYNCPOINT);
                }
            }
            if (random.nextInt(8) == 0) {
                manager.backout();
            } else {
                work.outcome = Work.Outcome.UNKNOWN;
                manager.commit();
                work.outcome = Work.Outcome.SUCCEEDED;
            }
        }

        private void callOnce(Work work) throws IOException, MQException {
            work.outcome = Work.Outcome.UNKNOWN;
            if (input == null) {
                put(work, MQPMO_NO_SYNCPOINT);
            } else {
                work.unansweredGet = source;
                get(work, MQGMO_NO_SYNCPOINT);
                work.unansweredGet = null;
            }
            work.outcome = Work.Outcome.SUCCEEDED;
        }

        private void put(Work work, int options) throws IOException, MQException {
            Stamp stamp = new Stamp(targets.get(random.nextInt(targets.size())), name, sequence++);
            work.puts.add(stamp);
            outputs.get(stamp.queue()).put(stamp.toMessage(), putOptions(options));
        }

        private boolean get(Work work, int options) throws IOException, MQException {
            Optional<MQMessage> message = input.poll(options | MQGMO_WAIT);
            if (message.isPresent()) {
                work.gets.add(Stamp.read(source, message.get()));
            }
            return message.isPresent();
        }
    }
}
