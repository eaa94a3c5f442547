package quaymaster.interop.durability;

import java.util.ArrayList;
import java.util.List;

/** What one application did in one transaction, or in one call outside any, and what it was told. */
final class Work {
    final String worker;
    final List<Stamp> puts = new ArrayList<>();
    final List<Stamp> gets = new ArrayList<>();
    Outcome outcome = Outcome.FAILED;

    /** The queue of a get outside syncpoint whose answer never came, and which may have taken one message. */
    String unansweredGet;

    /** What the application may conclude. */
    enum Outcome {
        /** The server said that it was done. */
        SUCCEEDED,

        /** It was backed out, or its commit was never asked for. */
        FAILED,

        /** The server died before it answered the call that would have made it final. */
        UNKNOWN,
    }

    Work(String worker) {
        this.worker = worker;
    }
}
