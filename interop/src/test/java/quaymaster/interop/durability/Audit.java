package quaymaster.interop.durability;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Accounts for every message across one life of the server: what the queues held before, what the applications
 * did and were told, and what the queues hold after recovery.
 */
final class Audit {
    private final List<Stamp> after;
    private final Set<Stamp> remaining;
    private final List<Work> history;

    /** Every message that anyone was shown, even in a transaction that failed. */
    private final Set<Stamp> shown;

    private final List<String> faults = new ArrayList<>();

    private Audit(List<Work> history, List<Stamp> after) {
        this.history = history;
        this.after = after;
        remaining = new HashSet<>(after);
        shown = new HashSet<>(after);
        history.forEach(work -> shown.addAll(work.gets));
    }

    /** All that is wrong. The history has each worker's work in order, and {@code after} each queue's messages. */
    static List<String> faults(List<Stamp> before, List<Work> history, List<Stamp> after) {
        return new Audit(history, after).check(before);
    }

    private List<String> check(List<Stamp> before) {
        List<Work> effective = history.stream().filter(this::tookEffect).toList();
        Set<Stamp> owed = new LinkedHashSet<>(before);
        effective.forEach(work -> owed.addAll(work.puts));
        shown.stream().filter(stamp -> !owed.contains(stamp)).forEach(stamp -> fault("never committed", stamp));

        Set<Stamp> delivered = new HashSet<>();
        Stream.concat(effective.stream().flatMap(work -> work.gets.stream()), after.stream())
                .filter(stamp -> !delivered.add(stamp))
                .forEach(stamp -> fault("doubled", stamp));

        owed.removeAll(delivered);
        List<Stamp> takenUnseen = excuseUnansweredGets(owed);
        owed.forEach(stamp -> fault("lost", stamp));

        checkOrder(effective, takenUnseen);
        return faults;
    }

    /**
     * Work of unknown outcome took effect if any part of it did. Were that only a part, the rest then shows as
     * lost or doubled.
     */
    private boolean tookEffect(Work work) {
        return switch (work.outcome) {
            case SUCCEEDED -> true;
            case FAILED -> false;
            case UNKNOWN -> work.puts.stream().anyMatch(shown::contains) || !remaining.containsAll(work.gets);
        };
    }

    /** Removes from the missing messages, and returns, one for each get that could have taken it. */
    private List<Stamp> excuseUnansweredGets(Set<Stamp> missing) {
        List<Stamp> excused = new ArrayList<>();
        for (Work work : history) {
            missing.stream().filter(stamp -> stamp.queue().equals(work.unansweredGet)).findFirst().ifPresent(stamp -> {
                missing.remove(stamp);
                excused.add(stamp);
            });
        }
        return excused;
    }

    /**
     * A queue's only consumer must have taken each producer's messages in order, and left the later ones. Where
     * consumers compete, a backout may let one overtake another, so only what remains is checked.
     */
    private void checkOrder(List<Work> effective, List<Stamp> takenUnseen) {
        Map<String, Set<String>> consumers = new HashMap<>();
        for (Work work : history) {
            work.gets.forEach(got -> consumers.computeIfAbsent(got.queue(), queue -> new HashSet<>()).add(work.worker));
        }
        List<Stamp> sequence = new ArrayList<>();
        effective.forEach(work -> sequence.addAll(work.gets));
        sequence.removeIf(stamp -> consumers.get(stamp.queue()).size() > 1);
        sequence.addAll(takenUnseen);
        sequence.addAll(after);

        Map<List<String>, Stamp> latest = new HashMap<>();
        for (Stamp stamp : sequence) {
            Stamp previous = latest.put(List.of(stamp.queue(), stamp.producer()), stamp);
            if (previous != null && previous.sequence() > stamp.sequence()) {
                fault("out of order", stamp);
            }
        }
    }

    private void fault(String kind, Stamp stamp) {
        faults.add(kind + ": " + stamp);
    }
}
