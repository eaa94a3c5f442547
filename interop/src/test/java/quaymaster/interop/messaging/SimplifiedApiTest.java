package quaymaster.interop.messaging;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import javax.jms.JMSConsumer;
import javax.jms.JMSContext;
import javax.jms.MessageFormatRuntimeException;
import javax.jms.Queue;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.EachSharingMode;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;

/** The JMS 2.0 calls, which send with PUT1 and receive a body by browsing with a lock. */
@EachSharingMode
final class SimplifiedApiTest extends InteropTest {
    SimplifiedApiTest(Mode mode) {
        super(mode);
    }

    @Test
    void receivingTheWrongTypeOfBodyLeavesTheMessage() throws Exception {
        try (JMSContext context = client.endpoint().connectionFactory().createContext()) {
            Queue destination = context.createQueue(queue);
            context.createProducer().send(destination, "a").send(destination, "b");
            JMSConsumer consumer = context.createConsumer(destination);

            assertThrows(MessageFormatRuntimeException.class, () -> consumer.receiveBody(byte[].class));

            assertEquals("a", consumer.receiveBody(String.class));
            assertEquals("b", consumer.receiveBodyNoWait(String.class));
            assertEquals(0, server.depth(queue));
        }
    }
}
