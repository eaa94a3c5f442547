package quaymaster.interop.authority;

import static com.ibm.mq.constants.CMQC.MQRC_CHANNEL_NOT_AVAILABLE;
import static com.ibm.mq.constants.CMQC.MQRC_UNKNOWN_CHANNEL_NAME;
import static com.ibm.mq.constants.CMQC.MQRC_UNKNOWN_OBJECT_NAME;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQException;
import com.ibm.mq.MQQueueManager;
import com.ibm.mq.constants.CMQC;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import quaymaster.interop.fixture.Server;

/** CHLAUTH, ADOPTCTX and the limits on a channel. */
final class ChannelRulesTest {
    private static final List<String> USERS = List.of("own", "generic", "network", "host", "named", "ann");

    @AutoClose
    private final Server server = Server.startAsShipped(Map.of(),
            "DEFINE CHANNEL(SALES.IN) CHLTYPE(SVRCONN) MCAUSER('own') SHARECNV(1)",
            "SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('%s') AUTHADD(CONNECT,INQ)".formatted(String.join("','", USERS)),
            "SET AUTHREC OBJTYPE(QUEUE) PROFILE('DEV.**') +",
            "PRINCIPAL('%s') AUTHADD(PUT,GET)".formatted(String.join("','", USERS)));
    private final Gate gate = new Gate(server, "SALES.IN");

    ChannelRulesTest() throws Exception {
    }

    @Test
    void eachMoreSpecificRuleTakesOver() throws Exception {
        gate.assertRefused("ann", null, "CHLAUTH('*')");
        List<List<String>> rules = List.of(
                List.of("generic", "('SALES.*') TYPE(USERMAP) CLNTUSER('ann')"),
                List.of("network", "(SALES.IN) TYPE(ADDRESSMAP) ADDRESS('127.0.*')"),
                List.of("host", "(SALES.IN) TYPE(ADDRESSMAP) ADDRESS('127.0.0.1')"),
                List.of("named", "(SALES.IN) TYPE(USERMAP) CLNTUSER('ann')"));
        for (List<String> rule : rules) {
            String mapped = "MCAUSER('%s')".formatted(rule.get(0));
            server.mqsc("SET CHLAUTH%s USERSRC(MAP) %s".formatted(rule.get(1), mapped));
            assertEquals(rule.get(0), gate.runsAs("ann", null));
            String check =
                server.mqsc("DISPLAY CHLAUTH(SALES.IN) MATCH(RUNCHECK) ADDRESS('127.0.0.1') CLNTUSER('ann')");
            assertTrue(check.contains(mapped.replace("'", "")), check);
        }
        assertEquals("host", gate.runsAs("bob", null));
    }

    @Test
    void blocksApplyUnlessTheyOnlyWarnOrRulesAreOff() throws Exception {
        admitAll();
        server.mqsc("SET CHLAUTH(SALES.IN) TYPE(BLOCKUSER) USERLIST('own') WARN(YES)");
        assertEquals("own", gate.runsAs("ann", null));
        assertTrue(String.join("\n", server.log()).contains("would have been blocked"));
        server.mqsc("SET CHLAUTH(SALES.IN) TYPE(BLOCKUSER) USERLIST('own') WARN(NO) ACTION(REPLACE)");
        gate.assertRefused("ann", null, "user \"own\" is blocked");

        server.mqsc("SET CHLAUTH('*') TYPE(BLOCKADDR) ADDRLIST('127.0.0.0-5')");
        assertThrows(MQException.class, () -> gate.connect("ann", null));
        gate.assertExplained("its address is blocked");
        server.mqsc("ALTER QMGR CHLAUTH(DISABLED)");
        assertEquals("own", gate.runsAs("ann", null));
    }

    @Test
    void aPrivilegedUserNeedsBothARuleAndAPassword() throws Exception {
        admitAll();
        server.mqsc("ALTER CHANNEL(SALES.IN) CHLTYPE(SVRCONN) MCAUSER('mqm')");
        gate.assertRefused("ann", null, "who is privileged");
        gate.followAdvice();
        gate.assertRefused("ann", null, "needs a password");
    }

    @Test
    void adoptctxChoosesBetweenTheProvedUserAndTheChannels() throws Exception {
        admitAll();
        server.feed("secret\n", "user", "add", "ann");
        assertEquals("ann", gate.runsAs("ann", "secret"));
        server.mqsc("ALTER AUTHINFO(DEV.AUTHINFO) AUTHTYPE(IDPWOS) ADOPTCTX(NO) CHCKCLNT(REQUIRED)");
        assertEquals("own", gate.runsAs("ann", "secret"));
        gate.assertRefused("ann", null, "by the CHCKCLNT");
    }

    @ParameterizedTest
    @ValueSource(strings = {"MAXINST", "MAXINSTC", "MaxChannels"})
    void aLimitRefusesTheNextSocket(String limit) throws Exception {
        admitAll();
        if (limit.equals("MaxChannels")) {
            List<String> stanza = List.of("Channels:", "  MaxChannels=1");
            Files.write(server.folder().resolve("qm.ini"), stanza, StandardOpenOption.APPEND);
            server.killAndResume();
        } else {
            server.mqsc("ALTER CHANNEL(SALES.IN) CHLTYPE(SVRCONN) %s(1)".formatted(limit));
        }
        MQQueueManager first = gate.connect("ann", null);
        assertFails(MQRC_CHANNEL_NOT_AVAILABLE, () -> gate.connect("ann", null));
        gate.assertExplained(limit);
        first.disconnect();
    }

    @Test
    void namesThatDifferOnlyInCaseAreExplained() throws Exception {
        admitAll();
        assertFails(MQRC_UNKNOWN_CHANNEL_NAME, () -> new Gate(server, "sales.in").connect("ann", null));
        gate.assertExplained("\"SALES.IN\" differs from it only in case");
        MQQueueManager manager = gate.connect("ann", null);
        assertFails(MQRC_UNKNOWN_OBJECT_NAME, () -> manager.accessQueue("dev.queue.1", CMQC.MQOO_OUTPUT));
        gate.assertExplained("\"DEV.QUEUE.1\" differs from it only in case");
        manager.disconnect();
    }

    private void admitAll() throws Exception {
        server.mqsc("SET CHLAUTH(SALES.IN) TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(CHANNEL)");
    }
}
