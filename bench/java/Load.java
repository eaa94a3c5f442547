import java.util.Arrays;

/**
 * The load on a broker. It exits with status 1 on any wrong, lost or repeated message.
 *
 * <pre>
 * Load artemis|rabbitmq|quaymaster HOST PORT rr-np|rr-p SECONDS REQUESTERS...
 * Load artemis|rabbitmq|quaymaster HOST PORT deep MESSAGES
 * </pre>
 */
public final class Load {
    private Load() {
    }

    public static void main(String[] arguments) throws Exception {
        Harness.haltOnFailure();
        String workload = arguments[3];
        boolean persistent = !workload.equals("rr-np");
        Broker broker = Broker.of(arguments[0], arguments[1], Integer.parseInt(arguments[2]), persistent);
        int[] numbers = Arrays.stream(arguments).skip(4).mapToInt(Integer::parseInt).toArray();
        if (workload.equals("deep")) {
            new DeepQueue(broker).run(numbers[0]);
        } else {
            for (int i = 1; i < numbers.length; i++) {
                new RequestReply(broker).run(numbers[i], numbers[0]);
            }
        }
        System.exit(0);
    }
}
