/** Holds the echo server's load to a rate. */
interface Pace {
    default void beforeTrip(int requester, long trip) {
    }

    default void beforeCall() {
    }

    static Pace of(String kind, double tripsPerSecond, int requesters, Trips trips) {
        return switch (kind) {
            case "flat-out" -> new Pace() { };
            case "sleeping" -> new SleepingPace(tripsPerSecond, requesters);
            case "working" -> new WorkingPace(tripsPerSecond, trips);
            default -> throw new IllegalArgumentException("unknown pace " + kind);
        };
    }
}
