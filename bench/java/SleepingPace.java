import java.util.concurrent.locks.LockSupport;

/** Requesters take turns at even intervals, and leave the cores idle in between. */
final class SleepingPace implements Pace {
    /** A requester that is further behind than this gives up the trips that it missed. */
    private static final long BACKLOG_NS = 100_000_000;

    private final double intervalNs;
    private final long[] originsNs;

    SleepingPace(double tripsPerSecond, int requesters) {
        intervalNs = 1e9 * requesters / tripsPerSecond;
        originsNs = new long[requesters];
        long now = System.nanoTime();
        for (int i = 0; i < requesters; i++) {
            originsNs[i] = now + (long) (intervalNs * i / requesters);
        }
    }

    @Override
    public void beforeTrip(int requester, long trip) {
        long earlyNs = originsNs[requester] + (long) (trip * intervalNs) - System.nanoTime();
        if (earlyNs < -BACKLOG_NS) {
            originsNs[requester] += (long) (Math.floor(-earlyNs / intervalNs) * intervalNs);
        }
        LockSupport.parkNanos(earlyNs);
    }
}
