package quaymaster.interop.durability;

import static com.ibm.mq.constants.CMQC.MQPER_PERSISTENT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import com.ibm.mq.MQMessage;
import java.io.IOException;
import java.util.Objects;
import java.util.SplittableRandom;

/** The identity of one message. Its whole body follows from this, so any change to a body shows. */
record Stamp(String queue, String producer, int sequence) {
    MQMessage toMessage() throws IOException {
        MQMessage message = new MQMessage();
        message.persistence = MQPER_PERSISTENT;
        message.writeUTF(producer);
        message.writeInt(sequence);
        message.write(filler());
        return message;
    }

    static Stamp read(String queue, MQMessage message) throws IOException {
        Stamp stamp = new Stamp(queue, message.readUTF(), message.readInt());
        byte[] filler = new byte[message.getDataLength()];
        message.readFully(filler);
        assertArrayEquals(stamp.filler(), filler, () -> stamp + " was altered");
        return stamp;
    }

    /** Mostly small, but now and then longer than a whole segment of the log. */
    private byte[] filler() {
        SplittableRandom random = new SplittableRandom(Objects.hash(queue, producer, sequence));
        byte[] filler = new byte[random.nextInt(random.nextInt(400) == 0 ? 400_000 : 2000)];
        random.nextBytes(filler);
        return filler;
    }
}
