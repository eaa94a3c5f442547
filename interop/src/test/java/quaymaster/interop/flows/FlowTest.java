package quaymaster.interop.flows;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import javax.jms.BytesMessage;
import javax.jms.JMSContext;
import javax.jms.Message;
import javax.jms.Queue;
import javax.jms.TextMessage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.InteropTest;

/** What JMS sees of messages that a flow has changed. */
final class FlowTest extends InteropTest {
    @TempDir
    private Path folder;

    @Test
    void replyReachesATemporaryQueueAsTextWithTheRequestsId() throws Exception {
        JMSContext context = client.context();
        Queue replies = context.createTemporaryQueue();
        BytesMessage request = context.createBytesMessage();
        request.writeBytes("grüße".getBytes(StandardCharsets.UTF_8));
        request.setJMSCorrelationID("the requester's own");
        request.setJMSReplyTo(replies);
        request.setShortProperty("kept", (short) 7);
        context.createProducer().send(context.createQueue(queue), request);

        String steps = "{ set = { body = '{body}!', property.added = true } }, { reply = {} }";
        Message reply = through(steps, context, replies);

        assertEquals("grüße!", assertInstanceOf(TextMessage.class, reply).getText());
        assertEquals(request.getJMSMessageID(), reply.getJMSCorrelationID());
        assertEquals((short) 7, reply.getObjectProperty("kept"));
        assertEquals(true, reply.getObjectProperty("added"));
    }

    @Test
    void forwardedMessageKeepsItsTextAndTakesTheNewHeaders() throws Exception {
        JMSContext context = client.context();
        String output = server.defineQueue();
        context.createProducer().setJMSCorrelationID("old").send(context.createQueue(queue), "世界 é");

        String steps = "{ set = { header = { correl_id = 'A', priority = 9 } } }, { put = '%s' }".formatted(output);
        Message message = through(steps, context, context.createQueue(output));

        assertEquals("世界 é", message.getBody(String.class));
        assertEquals("ID:41" + "00".repeat(23), message.getJMSCorrelationID());
        assertEquals(9, message.getJMSPriority());
    }

    private Message through(String steps, JMSContext context, Queue output) throws Exception {
        try (Runner runner = Runner.start(server, folder, queue, steps)) {
            Message message = context.createConsumer(output).receive(Await.PATIENCE.toMillis());
            assertTrue(runner.process().isAlive());
            return message;
        }
    }
}
