package quaymaster.interop.durability;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.durability.Work.Outcome.FAILED;
import static quaymaster.interop.durability.Work.Outcome.SUCCEEDED;
import static quaymaster.interop.durability.Work.Outcome.UNKNOWN;

import java.util.List;
import org.junit.jupiter.api.Test;

/** The kill test is worth only as much as its audit, so each kind of fault is shown to be caught. */
final class AuditTest {
    private static final Stamp A = new Stamp("Q", "producer", 1);
    private static final Stamp B = new Stamp("Q", "producer", 2);
    private static final Stamp C = new Stamp("Q", "producer", 3);

    @Test
    void committedPutMustRemainOnceAndInOrder() {
        Work put = put(SUCCEEDED, A, B);

        assertEquals(List.of(), faults(List.of(), put, A, B));
        assertEquals(List.of("lost: " + B), faults(List.of(), put, A));
        assertEquals(List.of("doubled: " + B), faults(List.of(), put, A, B, B));
        assertEquals(List.of("out of order: " + A), faults(List.of(), put, B, A));
    }

    @Test
    void uncommittedPutMustNeverBeSeen() {
        List<Work> seenInPassing = List.of(put(FAILED, A), get(FAILED, A));

        assertEquals(List.of("never committed: " + A), faults(List.of(), put(FAILED, A), A));
        assertEquals(List.of("never committed: " + A), Audit.faults(List.of(), seenInPassing, List.of()));
    }

    @Test
    void getRemovesItsMessageOnlyIfCommitted() {
        assertEquals(List.of("doubled: " + A), faults(List.of(A), get(SUCCEEDED, A), A));
        assertEquals(List.of("lost: " + A), faults(List.of(A), get(FAILED, A)));
        assertEquals(List.of("out of order: " + A), faults(List.of(A, B), get(SUCCEEDED, B), A));
    }

    @Test
    void unknownTransactionIsWholeOrNothing() {
        Work move = get(UNKNOWN, A);
        move.puts.add(B);

        assertEquals(List.of(), faults(List.of(A), move, A));
        assertEquals(List.of(), faults(List.of(A), move, B));
        assertEquals(List.of("doubled: " + A), faults(List.of(A), move, A, B));
        assertEquals(List.of("lost: " + B), faults(List.of(A), move));
    }

    @Test
    void unansweredGetExcusesOnlyTheNextMessage() {
        Work unanswered = get(UNKNOWN);
        unanswered.unansweredGet = "Q";

        assertEquals(List.of(), faults(List.of(A, B, C), unanswered, A, B, C));
        assertEquals(List.of(), faults(List.of(A, B, C), unanswered, B, C));
        assertEquals(List.of("lost: " + B), faults(List.of(A, B, C), unanswered, C));
        assertEquals(List.of("out of order: " + A), faults(List.of(A, B, C), unanswered, A, C));
    }

    private static List<String> faults(List<Stamp> before, Work work, Stamp... after) {
        return Audit.faults(before, List.of(work), List.of(after));
    }

    private static Work put(Work.Outcome outcome, Stamp... stamps) {
        Work work = new Work("producer");
        work.outcome = outcome;
        work.puts.addAll(List.of(stamps));
        return work;
    }

    private static Work get(Work.Outcome outcome, Stamp... stamps) {
        Work work = new Work("consumer");
        work.outcome = outcome;
        work.gets.addAll(List.of(stamps));
        return work;
    }
}
