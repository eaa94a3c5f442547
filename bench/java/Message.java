import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;

/** A message, whose body says who sent it and in what order. */
record Message(String correlationId, String replyTo, byte[] body) {
    private static final byte[] FILLER = new byte[2048];

    static {
        new Random(1).nextBytes(FILLER);
    }

    static byte[] bodyOf(int sender, long sequence) {
        return ByteBuffer.wrap(FILLER.clone()).putInt(sender).putLong(sequence).array();
    }

    static void expect(Message message, int sender, long sequence) {
        if (message == null || !Arrays.equals(message.body, bodyOf(sender, sequence))) {
            String fault = message == null ? " is lost" : " is wrong";
            throw new AssertionError("message " + sequence + " of sender " + sender + fault);
        }
    }
}
