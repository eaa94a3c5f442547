package quaymaster.interop.authority;

import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQRC_NOT_AUTHORIZED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQQueueManager;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Server;

/** Who gets in before anybody has changed a setting. */
final class DefaultsTest {
    private static final String ADMIN_CHANNEL = "DEV.ADMIN.SVRCONN";
    private static final Map<String, String> PASSWORDS =
            Map.of("MQ_APP_PASSWORD", "app-secret", "MQ_ADMIN_PASSWORD", "admin-secret");

    @Test
    void aNewQueueManagerBelievesNoClaimAndItsAdviceAdmitsOne() throws Exception {
        // These two commands undo what dev adds to a new queue manager.
        try (Server server = Server.startAsShipped(Map.of(),
                "SET CHLAUTH('*') TYPE(ADDRESSMAP) ADDRESS('*') ACTION(REMOVE)",
                "ALTER QMGR CONNAUTH(SYSTEM.DEFAULT.AUTHINFO.IDPWOS)",
                "DEFINE CHANNEL(MINE) CHLTYPE(SVRCONN)")) {
            Gate gate = new Gate(server, "MINE");
            for (String claim : List.of("mqm", "root", "app", System.getProperty("user.name"), "ann")) {
                gate.assertRefused(claim, null, "it gave no password");
            }
            new Gate(server, "SYSTEM.DEF.SVRCONN").assertRefused("app", null, "CHLAUTH('SYSTEM.*')");

            gate.assertRefused("ann", null, "claiming to be \"ann\"");
            for (String lack : List.of("lacks CONNECT on the queue manager", "lacks INQ", "lacks GET,PUT on QUEUE")) {
                gate.followAdvice();
                gate.assertRefused("ann", null, lack);
            }
            gate.followAdvice();
            assertEquals("ann", gate.runsAs("ann", null));
            gate.assertRefused("bob", null, "it gave no password");
        }
    }

    @Test
    void withNoPasswordsOnlyAppGetsInAndOnlyToItsQueues() throws Exception {
        try (Server server = Server.startAsShipped(Map.of(), "DEFINE QLOCAL(PRIVATE)")) {
            Gate app = new Gate(server, Server.CHANNEL);
            assertEquals("app", app.runsAs("mqm", null));
            assertEquals("app", app.runsAs("app", "passw0rd"));
            MQQueueManager manager = app.connect("app", null);
            assertFails(MQRC_NOT_AUTHORIZED, () -> manager.accessQueue("PRIVATE", MQOO_OUTPUT));
            manager.disconnect();

            Gate admin = new Gate(server, ADMIN_CHANNEL);
            admin.assertRefused("admin", null, "a password is required");
            admin.assertRefused("admin", "passw0rd", "is not in the password file");
            // With an empty password the client sends no user either, and claims its own account.
            admin.assertRefused("admin", "", "USERSRC(NOACCESS)");
            String remote = server.mqsc(
                    "DISPLAY CHLAUTH(DEV.APP.SVRCONN) MATCH(RUNCHECK) ADDRESS('192.0.2.7') CLNTUSER('app')");
            assertTrue(remote.contains("USERSRC(NOACCESS)"), remote);
        }
    }

    @Test
    void passwordsFromTheEnvironmentAreDemandedAndNeverShown() throws Exception {
        String noDelay = "ALTER AUTHINFO(DEV.AUTHINFO) AUTHTYPE(IDPWOS) FAILDLAY(0)";
        try (Server server = Server.startAsShipped(PASSWORDS, noDelay)) {
            Gate app = new Gate(server, Server.CHANNEL);
            assertEquals("app", app.runsAs("app", "app-secret"));
            app.assertRefused("app", null, "a password is required");
            app.assertRefused("app", "admin-secret", "is wrong");

            Gate admin = new Gate(server, ADMIN_CHANNEL);
            assertEquals("mqm", admin.runsAs("admin", "admin-secret"));
            admin.assertRefused("app", "app-secret", "USERSRC(NOACCESS)");
            String shown = server.console() + server.command("explain") + server.command("dmpmqcfg", "-a");
            assertFalse(shown.contains("-secret"), shown);
        }
    }
}
