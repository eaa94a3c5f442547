package quaymaster.interop.mqi;

import static com.ibm.mq.constants.CMQC.MQFMT_TRIGGER;
import static com.ibm.mq.constants.CMQC.MQGMO_CONVERT;
import static com.ibm.mq.constants.CMQC.MQOO_INQUIRE;
import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQPMO_SYNCPOINT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.ibm.mq.MQMessage;
import com.ibm.mq.headers.MQTM;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Server;

/** Trigger messages, and the monitor that starts programs for them. */
final class TriggerTest extends InteropTest {
    private String initiationQueue;

    @BeforeEach
    void defineInitiationQueue() throws Exception {
        initiationQueue = server.defineQueue();
    }

    @ParameterizedTest
    @CsvSource({"FIRST, 1 1 1", "EVERY, 1 2 3", "DEPTH, 0 1 1"})
    void typeDecidesWhichPutsTrigger(String type, String expectedDepths) throws Exception {
        trigger("TRIGTYPE(%s) TRIGDPTH(2)".formatted(type), "APPLICID('serve')");
        Handle monitor = client.open(initiationQueue);
        Handle putter = client.open(queue, MQOO_OUTPUT);

        for (String expected : expectedDepths.split(" ")) {
            putter.put("a");
            assertEquals(Integer.parseInt(expected), monitor.depth());
        }
    }

    @Test
    void triggerMessageDescribesTheProcessAndComesWithTheCommit() throws Exception {
        String process = trigger("TRIGDATA('data')", "APPLICID('serve') USERDATA('user')");
        Handle monitor = client.open(initiationQueue);
        Handle putter = client.open(queue, MQOO_OUTPUT);
        putter.put(MQPMO_SYNCPOINT, "a");
        assertEquals(List.of(), monitor.drain());
        putter.manager().commit();

        MQMessage got = monitor.getMessage(MQGMO_CONVERT);

        assertEquals(MQFMT_TRIGGER, got.format);
        MQTM fields = new MQTM(got);
        assertEquals(List.of(queue, process, "data", "serve", "user"),
                Stream.of(fields.getQName(), fields.getProcessName(), fields.getTriggerData(), fields.getApplId(),
                        fields.getUserData()).map(String::trim).toList());
        assertEquals("serve", putter.manager().accessProcess(process, MQOO_INQUIRE).getApplicationId().trim());
    }

    @Test
    void serverThatLeavesMessagesBehindIsTriggeredAgain() throws Exception {
        trigger("TRIGTYPE(FIRST)", "APPLICID('serve')");
        Handle monitor = client.open(initiationQueue);
        Handle serving = client.open(queue);
        serving.put("a");
        assertEquals(0, monitor.depth());

        serving.queue().close();

        assertEquals(1, monitor.depth());
    }

    @Test
    void monitorStartsAProgramAndPassesTriggerDataAsAnArgument(@TempDir Path folder) throws Exception {
        Path script = Files.writeString(folder.resolve("serve.sh"), "printf 'Given %s: %s.\\n' \"$#\" \"$1\"\n");
        String data = "$(echo x); \"a b\" `c`";
        trigger("TRIGDATA('%s')".formatted(data), "APPLICID('/bin/sh %s')".formatted(script));
        client.sender(queue).persistent("a");
        Path output = folder.resolve("output.txt");

        Process monitor = server.startCommand(output, "runmqtrm", "-m", Server.NAME, "-q", initiationQueue);
        try {
            Await.until("the program has run", () -> Files.readString(output).contains("ended with"));
        } finally {
            monitor.destroyForcibly().waitFor();
        }

        String printed = Files.readString(output);
        assertTrue(printed.contains("Given 1: TMC    2" + queue) && printed.contains(data), printed);
    }

    private String trigger(String queueAttributes, String processAttributes) throws Exception {
        String process = server.define("PROCESS", processAttributes);
        alterQueue("TRIGGER INITQ(%s) PROCESS(%s) %s".formatted(initiationQueue, process, queueAttributes));
        return process;
    }
}
