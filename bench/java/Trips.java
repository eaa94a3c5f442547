import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;

/** Counts and times the trips of all requesters. */
final class Trips {
    private final LongAdder count = new LongAdder();
    private final LongStream.Builder latenciesNs = LongStream.builder();
    private volatile boolean measuring;

    /** One requester's share, which takes no lock until it is closed. */
    final class Timer implements AutoCloseable {
        private final LongStream.Builder ownNs = LongStream.builder();

        void finished(long startedNs) {
            if (measuring) {
                ownNs.add(System.nanoTime() - startedNs);
            }
            count.increment();
        }

        @Override
        public void close() {
            synchronized (latenciesNs) {
                ownNs.build().forEach(latenciesNs);
            }
        }
    }

    long count() {
        return count.sum();
    }

    /** Waits for the end of the warm-up, and then marks the start, the middle and the end. */
    void measure(double seconds) throws InterruptedException {
        Harness.mark(0);
        Harness.await();
        measuring = true;
        for (int half = 0; half < 2; half++) {
            Harness.mark(count());
            Thread.sleep((long) (seconds * 500));
        }
        Harness.mark(count());
        measuring = false;
    }

    /** Every timer must have been closed. */
    void markLatency() {
        long[] ns = latenciesNs.build().sorted().toArray();
        Harness.check(ns.length > 0, "no trip finished while measuring");
        Harness.markLatency(ns.length, ns[ns.length / 2] / 1e3, ns[(int) (ns.length * 0.99)] / 1e3);
    }
}
