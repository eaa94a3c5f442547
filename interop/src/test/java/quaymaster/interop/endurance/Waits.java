package quaymaster.interop.endurance;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** How long one kind of thing has taken, each time. */
final class Waits {
    private final String name;
    private final List<Long> nanos = new ArrayList<>();

    Waits(String name) {
        this.name = name;
    }

    synchronized void since(long startNanos) {
        nanos.add(System.nanoTime() - startNanos);
    }

    void time(Task.Work work) throws Exception {
        long start = System.nanoTime();
        work.run();
        since(start);
    }

    synchronized void assertAllUnder(Duration limit) {
        assertTrue(Collections.max(nanos) < limit.toNanos(), this::toString);
    }

    @Override
    public synchronized String toString() {
        List<Long> sorted = nanos.stream().sorted().toList();
        int count = sorted.size();
        return "%-44s %6d times: median %.1f ms, 99th percentile %.0f ms, longest %.0f ms".formatted(name, count,
                sorted.get(count / 2) / 1e6, sorted.get(count * 99 / 100) / 1e6, sorted.get(count - 1) / 1e6);
    }
}
