package quaymaster.interop.availability;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import quaymaster.interop.availability.Application.Outcome;
import quaymaster.interop.availability.Application.Transaction;

/** Holds what the queues have at the end against what the applications were told. */
final class Accounts {
    private Accounts() {
    }

    /**
     * Each put is of one id to two queues. The first copy is only moved, so {@code moved} says whether the put
     * happened. The second is consumed by {@code gets}, or is {@code left}.
     */
    static void checkMessages(List<Transaction> puts, List<String> moved, List<Transaction> gets, List<String> left) {
        Set<String> happened = new HashSet<>();
        Map<String, Integer> lastOfProducer = new HashMap<>();
        for (String id : moved) {
            assertTrue(happened.add(id), id + " was doubled");
            String[] parts = id.split("#");
            Integer last = lastOfProducer.put(parts[0], Integer.valueOf(parts[1]));
            assertTrue(last == null || last < Integer.parseInt(parts[1]), id + " is out of order");
        }
        Set<String> allowed = new HashSet<>();
        for (Transaction put : puts) {
            assertTrue(put.outcome() != Outcome.COMMITTED || happened.contains(put.id()), put + " was lost");
            if (put.outcome() != Outcome.BACKED_OUT) {
                allowed.add(put.id());
            }
        }
        happened.forEach(id -> assertTrue(allowed.contains(id), id + " was never committed"));

        Set<String> delivered = new HashSet<>();
        Set<String> accountedFor = new HashSet<>(left);
        for (Transaction get : gets) {
            assertTrue(happened.contains(get.id()), get + " is of half a transaction");
            assertFalse(delivered.contains(get.id()), get + " had been consumed already");
            if (get.outcome() == Outcome.COMMITTED) {
                delivered.add(get.id());
            }
            if (get.outcome() != Outcome.BACKED_OUT) {
                accountedFor.add(get.id());
            }
        }
        left.forEach(id -> assertTrue(delivered.add(id), id + " came back"));
        assertEquals(happened, accountedFor, "the two halves of the puts differ");
    }

    /**
     * Each witness stays with one instance. A connection proves that its instance was acknowledging from its first
     * answer to its last question, since a deposed instance drops its connections.
     */
    static int checkOneAtATime(List<Application> witnesses) {
        record Spell(long from, long to) {
        }

        List<Spell> spells = new ArrayList<>();
        for (Application witness : witnesses) {
            witness.transactions.stream()
                    .filter(transaction -> transaction.outcome() == Outcome.COMMITTED)
                    .collect(Collectors.groupingBy(Transaction::connection))
                    .forEach((connection, all) ->
                            spells.add(new Spell(all.get(0).answeredAt(), all.get(all.size() - 1).askedAt())));
        }
        for (Spell one : spells) {
            for (Spell other : spells) {
                boolean overlap = one != other && one.from() < other.to() && other.from() < one.to();
                assertFalse(overlap, "two instances acknowledged at once: " + one + " and " + other);
            }
        }
        return spells.size();
    }
}
