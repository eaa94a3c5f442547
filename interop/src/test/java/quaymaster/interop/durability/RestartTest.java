package quaymaster.interop.durability;

import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQGMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQQA_PUT_INHIBITED;
import static com.ibm.mq.constants.CMQC.MQRC_UNKNOWN_OBJECT_NAME;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQMessage;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Sender;
import quaymaster.interop.fixture.Server;

/** What a restart keeps and what it forgets, after a kill and after an orderly end. */
final class RestartTest {
    @AutoClose
    private Server server;

    @BeforeEach
    void start() throws Exception {
        server = Server.start();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onlyPersistentMessagesSurvive(boolean killed) throws Exception {
        String queue = server.defineQueue();
        try (Client client = new Client(server, Mode.PLAIN)) {
            Sender sender = client.sender(queue);
            sender.persistent("a");
            sender.nonPersistent("b");
            sender.persistent("c");
        }

        if (killed) {
            server.kill();
        } else {
            server.command("endmqm", "-w", Server.NAME);
            assertEquals(0, server.awaitExit());
        }
        server.resume();

        try (Client client = new Client(server, Mode.PLAIN)) {
            assertEquals(List.of("a", "c"), client.open(queue).drain());
        }
    }

    @Test
    void descriptorPriorityAndBackoutCountSurviveAKill() throws Exception {
        String queue = server.defineQueue("DEFPSIST(YES)");
        MQMessage urgent = message("urgent");
        urgent.priority = 7;
        try (Client client = new Client(server, Mode.PLAIN)) {
            Handle handle = client.open(queue);
            handle.put("ordinary");
            handle.queue().put(urgent);
            handle.get(MQGMO_SYNCPOINT);
            handle.manager().backout();
        }

        server.killAndResume();

        try (Client client = new Client(server, Mode.PLAIN)) {
            MQMessage got = client.open(queue).getMessage(MQGMO_NO_WAIT);
            assertEquals("urgent", Handle.text(got));
            assertArrayEquals(urgent.messageId, got.messageId);
            assertEquals(urgent.putDateTime.toInstant(), got.putDateTime.toInstant());
            assertEquals(1, got.backoutCount);
        }
    }

    @Test
    void permanentDynamicQueuesAndSetAttributesSurviveButTemporaryQueuesDoNot() throws Exception {
        String permanent;
        String temporary;
        try (Client client = new Client(server, Mode.PLAIN)) {
            Handle created = client.open(server.define("QMODEL", "DEFTYPE(PERMDYN)"));
            created.queue().setInhibitPut(MQQA_PUT_INHIBITED);
            permanent = created.name();
            temporary = client.open(server.define("QMODEL", "DEFTYPE(TEMPDYN)")).name();

            server.killAndResume();
        }

        try (Client client = new Client(server, Mode.PLAIN)) {
            assertEquals(MQQA_PUT_INHIBITED, client.open(permanent).queue().getInhibitPut());
            assertFails(MQRC_UNKNOWN_OBJECT_NAME, () -> client.open(temporary));
        }
    }
}
