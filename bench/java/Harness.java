import java.util.Scanner;

/** Talks to the Python program that started this one, and that reads the clocks at each mark. */
final class Harness {
    private static final Scanner INPUT = new Scanner(System.in);

    private Harness() {
    }

    static void haltOnFailure() {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
    }

    static void mark(long count) {
        System.out.println("{\"count\":" + count + "}");
    }

    static void markLatency(long count, double medianUs, double highUs) {
        System.out.println("{\"count\":" + count + ",\"p50_us\":" + medianUs + ",\"p99_us\":" + highUs + "}");
    }

    /** Waits for the end of a warm-up or of a restart. */
    static void await() {
        INPUT.nextLine();
    }

    static void check(boolean condition, String problem) {
        if (!condition) {
            throw new AssertionError(problem);
        }
    }
}
