package quaymaster.interop.availability;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.jms.Connection;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.Session;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import quaymaster.interop.availability.Application.Job;
import quaymaster.interop.availability.Application.Outcome;
import quaymaster.interop.availability.Application.Transaction;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Client;

/** Kills, pauses and cuts off the instances of a busy replicated queue manager, and accounts for every message. */
@Order(1)
final class ReplicationTest {
    private static final int FAULTS = Integer.getInteger("replication.faults", 3);
    private static final long SEED = Long.getLong("replication.seed", new Random().nextLong());

    private static final String TO_MOVE = "DEV.QUEUE.1";
    private static final String MOVED = "DEV.QUEUE.2";
    private static final String TO_CONSUME = "DEV.QUEUE.3";
    private static final String PADDING = " ".repeat(2000);
    private static final int WAIT_MILLIS = 200;
    private static final String SCRIPT = """
            ALTER QLOCAL(DEV.QUEUE.1) MAXDEPTH(9999999)
            ALTER QLOCAL(DEV.QUEUE.2) MAXDEPTH(9999999)
            ALTER QLOCAL(DEV.QUEUE.3) MAXDEPTH(9999999)
            """;

    /** A run starts with the first three, each on the active instance. */
    private enum Fault { KILL, PAUSE, ISOLATE, MUTE, DEAFEN }

    private final Random random = new Random(SEED);
    private final List<Host> hosts = new ArrayList<>();
    private final List<Instance> instances = new ArrayList<>();
    /** One for each instance, which does not move to another. */
    private final List<Application> witnesses = new ArrayList<>();
    private final List<Application> reconnecting = new ArrayList<>();

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    private Path folder;

    @Test
    @Timeout(value = 7, unit = TimeUnit.DAYS) // Its length is a property, and each wait within it has a limit.
    void everyAcknowledgedMessageIsDeliveredOnce() throws Exception {
        assumeTrue(Client.IS_NEWEST || Integer.getInteger("replication.faults") != null,
                "it runs with the newest client alone, unless replication.faults is set");
        String obstacle = Host.obstacle();
        assumeTrue(obstacle == null, "it needs root and iproute2, to make network namespaces: " + obstacle);
        System.out.println("Replication test: -Dreplication.seed=" + SEED);
        startGroup();

        String all = instances.stream().map(Instance::connectionName).collect(Collectors.joining(","));
        instances.forEach(it -> witnesses.add(new Application(it.connectionName(), producer(it.host.name))));
        Application producer = new Application(all, producer("roaming"));
        Application consumer = new Application(all, consumer(TO_CONSUME, null));
        reconnecting.addAll(List.of(producer, consumer, new Application(all, consumer(TO_MOVE, MOVED))));
        for (int number = 0; number < FAULTS; number++) {
            strike(number, awaitHealth());
        }
        awaitHealth();
        everyApplication().forEach(Application::stop);
        for (Application application : everyApplication()) {
            application.join();
        }

        List<Transaction> puts = Stream.concat(witnesses.stream(), Stream.of(producer))
                .flatMap(application -> application.transactions.stream()).toList();
        try (Connection connection = Application.connect(all, false)) {
            List<String> moved = drain(connection, MOVED);
            moved.addAll(drain(connection, TO_MOVE));
            Accounts.checkMessages(puts, moved, consumer.transactions, drain(connection, TO_CONSUME));
        }
        int spells = Accounts.checkOneAtATime(witnesses);
        var outcomes = everyApplication().stream().flatMap(application -> application.transactions.stream())
                .collect(Collectors.groupingBy(Transaction::outcome, Collectors.counting()));
        System.out.printf("Replication test: %d faults, %d active instances in turn, %d commits, %d unknown%n",
                FAULTS, spells, outcomes.get(Outcome.COMMITTED), outcomes.getOrDefault(Outcome.UNKNOWN, 0L));
    }

    @AfterEach
    void endEverything() {
        everyApplication().forEach(Application::stop);
        instances.forEach(Instance::close);
        hosts.forEach(Host::close);
    }

    private void startGroup() throws Exception {
        int subnet = 0;
        while (NetworkInterface.getByName("quay" + subnet + "-0") != null) {
            subnet++;
        }
        for (int index = 0; index < 3; index++) {
            hosts.add(new Host(subnet, index));
            for (Host earlier : hosts.subList(0, index)) {
                earlier.join(hosts.get(index));
            }
        }
        Path script = Files.writeString(folder.resolve("queues.mqsc"), SCRIPT);
        for (Host host : hosts) {
            instances.add(new Instance(host, hosts, folder.resolve("key.pem"), script));
            instances.get(instances.size() - 1).start();
        }
    }

    /** Waits until all are in sync and every application has carried on, and gives the active instance. */
    private int awaitHealth() throws Exception {
        for (Application application : reconnecting) {
            int before = application.commits();
            Await.until("an application carries on", () -> {
                application.check();
                return application.commits() > before;
            });
        }
        AtomicInteger turn = new AtomicInteger();
        Await.until("all are in sync", () -> instances.get(turn.incrementAndGet() % 3).leadsAll());
        return turn.get() % 3;
    }

    private void strike(int number, int active) throws Exception {
        boolean isScripted = number < 3;
        Fault fault = Fault.values()[isScripted ? number : random.nextInt(Fault.values().length)];
        int index = isScripted || random.nextBoolean() ? active : random.nextInt(3);
        Instance victim = instances.get(index);
        if (fault == Fault.KILL) {
            victim.kill();
        } else if (fault == Fault.PAUSE) {
            victim.signal("STOP");
        }
        for (Host other : hosts.stream().filter(host -> host != victim.host).toList()) {
            if (fault == Fault.ISOLATE || fault == Fault.MUTE) {
                victim.host.cutFrom(other);
            }
            if (fault == Fault.ISOLATE || fault == Fault.DEAFEN) {
                other.cutFrom(victim.host);
            }
        }

        // Most faults last until the others serve. The rest end at any moment, perhaps within an election.
        if (isScripted || random.nextInt(4) > 0) {
            int before = commitsApartFrom(index);
            Await.until("the others serve after " + fault, () -> commitsApartFrom(index) > before);
        }
        Thread.sleep(isScripted ? 0 : random.nextInt(2500));

        if (fault == Fault.KILL) {
            victim.start();
        } else if (fault == Fault.PAUSE) {
            victim.signal("CONT");
        }
        for (Host host : hosts) {
            host.mend();
        }
    }

    private int commitsApartFrom(int index) {
        return witnesses.get((index + 1) % 3).commits() + witnesses.get((index + 2) % 3).commits();
    }

    private List<Application> everyApplication() {
        return Stream.concat(witnesses.stream(), reconnecting.stream()).toList();
    }

    private static Job producer(String name) {
        AtomicInteger count = new AtomicInteger();
        return session -> {
            MessageProducer first = session.createProducer(session.createQueue(TO_MOVE));
            MessageProducer second = session.createProducer(session.createQueue(TO_CONSUME));
            return () -> {
                String id = name + "#" + count.incrementAndGet();
                first.send(session.createTextMessage(id + PADDING));
                second.send(session.createTextMessage(id + PADDING));
                return id;
            };
        };
    }

    /** Puts each message on the {@code onward} queue, if there is one. */
    private static Job consumer(String queue, String onward) {
        return session -> {
            MessageConsumer consumer = session.createConsumer(session.createQueue(queue));
            MessageProducer producer = onward == null ? null : session.createProducer(session.createQueue(onward));
            return () -> {
                Message message = consumer.receive(WAIT_MILLIS);
                if (message != null && producer != null) {
                    producer.send(session.createTextMessage(message.getBody(String.class)));
                }
                return message == null ? null : message.getBody(String.class).strip();
            };
        };
    }

    private static List<String> drain(Connection connection, String queue) throws JMSException {
        try (Session session = connection.createSession(Session.SESSION_TRANSACTED)) {
            MessageConsumer consumer = session.createConsumer(session.createQueue(queue));
            List<String> ids = new ArrayList<>();
            for (Message message = consumer.receiveNoWait(); message != null; message = consumer.receiveNoWait()) {
                ids.add(message.getBody(String.class).strip());
                if (ids.size() % 1000 == 0) {
                    session.commit();
                }
            }
            session.commit();
            return ids;
        }
    }
}
