import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * The exchanges of {@link RequestReply} as IBM's client makes them, with the echo server in place of a broker.
 *
 * <pre>
 * EchoLoad HOST PORT rr-np|rr-p SECONDS REQUESTERS flat-out|sleeping|working TRIPS_A_SECOND
 * </pre>
 */
public final class EchoLoad {
    private final boolean persistent;
    private final Pace pace;
    private final Trips trips;
    /** For each requester, the number of its last trip. */
    private final AtomicLongArray lastTrips;
    private volatile boolean requesting = true;

    private EchoLoad(boolean persistent, int requesters, Pace pace, Trips trips) {
        this.persistent = persistent;
        this.pace = pace;
        this.trips = trips;
        lastTrips = new AtomicLongArray(requesters);
    }

    public static void main(String[] arguments) throws Exception {
        Harness.haltOnFailure();
        int requesters = Integer.parseInt(arguments[4]);
        Trips trips = new Trips();
        Pace pace = Pace.of(arguments[5], Double.parseDouble(arguments[6]), requesters, trips);
        EchoLoad load = new EchoLoad(arguments[2].equals("rr-p"), requesters, pace, trips);
        Callable<EchoClient> connect = () -> new EchoClient(arguments[0], Integer.parseInt(arguments[1]), pace);

        Crew responders = new Crew(requesters, connect, load::respond);
        Crew crew = new Crew(requesters, connect, load::request);
        trips.measure(Double.parseDouble(arguments[3]));
        load.requesting = false;
        crew.join();
        responders.join();
        trips.markLatency();
    }

    private void request(EchoClient client, int index) throws IOException {
        try (Trips.Timer timer = trips.new Timer()) {
            for (long trip = 1; lastTrips.get(index) == 0; trip++) {
                pace.beforeTrip(index, trip);
                if (!requesting) {
                    lastTrips.set(index, trip);
                }
                long started = System.nanoTime();
                client.send(2 * index, persistent);
                client.receive(2 * index + 1);
                if (persistent) {
                    client.commitGet();
                }
                timer.finished(started);
            }
        }
    }

    private void respond(EchoClient client, int index) throws IOException {
        long trip = 0;
        do {
            client.receive(2 * index);
            client.send(2 * index + 1, persistent);
        } while (++trip != lastTrips.get(index));
    }
}
