import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** Threads compute before each call, as those of a real client do, for as long as yields the rate. */
final class WorkingPace implements Pace {
    private static final int ADJUSTMENT_MS = 50;
    private static final double STEPS_MIN = 100;

    private final double tripsPerSecond;
    private final Trips trips;
    private volatile double steps = 10_000;
    /** Keeps the compiler from removing the work. */
    private volatile long result = 1;
    private long lastCount;
    private long lastNs = System.nanoTime();

    WorkingPace(double tripsPerSecond, Trips trips) {
        this.tripsPerSecond = tripsPerSecond;
        this.trips = trips;
        ThreadFactory daemons = task -> {
            Thread thread = new Thread(task);
            thread.setDaemon(true);
            return thread;
        };
        Executors.newSingleThreadScheduledExecutor(daemons)
                .scheduleWithFixedDelay(this::adjust, ADJUSTMENT_MS, ADJUSTMENT_MS, TimeUnit.MILLISECONDS);
    }

    @Override
    public void beforeCall() {
        long value = result;
        for (int left = (int) steps; left > 0; left--) {
            value ^= value << 13;
            value ^= value >>> 7;
        }
        result = value;
    }

    private void adjust() {
        long count = trips.count();
        long now = System.nanoTime();
        double ratio = (count - lastCount) * 1e9 / (now - lastNs) / tripsPerSecond;
        steps = Math.max(STEPS_MIN, steps * (1 + Math.min(ratio, 2)) / 2);
        lastCount = count;
        lastNs = now;
    }
}
