package quaymaster.interop.transactions;

import static javax.transaction.xa.XAException.XA_HEURCOM;
import static javax.transaction.xa.XAException.XA_HEURRB;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.transactions.Participant.assertXa;

import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.transaction.xa.XAResource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Server;

/** A prepared branch across a kill, and what an administrator can do about it. */
final class InDoubtTest {
    private static final String FROM = "DEV.QUEUE.1";
    private static final String TO = "DEV.QUEUE.2";
    private static final Pattern NUMBER = Pattern.compile("Transaction number (\\d+,\\d+)");

    @AutoClose
    private Server server;
    private Branch branch;

    @BeforeEach
    void prepareAMoveAndKill() throws Exception {
        server = Server.start();
        try (Client client = new Client(server, Mode.PLAIN)) {
            client.sender(FROM).persistent("moved", "left");
            branch = Participant.join(client).prepareMove(FROM, TO);
            server.killAndResume();
        }
    }

    @Test
    void messagesStayLockedUntilTheTransactionManagerCommits() throws Exception {
        server.killAndResume();
        try (Client client = new Client(server, Mode.PLAIN)) {
            assertEquals(List.of("left"), client.open(FROM).drain());
            assertEquals(List.of(), client.open(TO).drain());

            XAResource resource = Participant.join(client).resource();
            assertEquals(Set.of(branch), Branch.recover(resource));
            resource.commit(branch, false);
            server.killAndResume();
        }

        try (Client client = new Client(server, Mode.PLAIN)) {
            assertEquals(List.of(), client.open(FROM).drain());
            assertEquals(List.of("moved"), client.open(TO).drain());
            assertEquals(Set.of(), Branch.recover(Participant.join(client).resource()));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void administratorSettlesItAndTheTransactionManagerIsTold(boolean commit) throws Exception {
        String shown = server.command("dspmqtrn", "-m", Server.NAME);
        String global = HexFormat.of().withUpperCase().formatHex(branch.getGlobalTransactionId());
        assertTrue(shown.contains(global), shown);
        Matcher number = NUMBER.matcher(shown);
        assertTrue(number.find(), shown);

        server.command("rsvmqtrn", "-m", Server.NAME, commit ? "-c" : "-b", number.group(1));
        server.killAndResume();

        assertTrue(server.command("dspmqtrn", "-m", Server.NAME, "-h").contains(global));
        try (Client client = new Client(server, Mode.PLAIN)) {
            assertEquals(commit ? List.of("left") : List.of("moved", "left"), client.open(FROM).drain());
            assertEquals(commit ? List.of("moved") : List.of(), client.open(TO).drain());

            XAResource resource = Participant.join(client).resource();
            assertEquals(Set.of(branch), Branch.recover(resource));
            assertXa(commit ? XA_HEURCOM : XA_HEURRB, () -> resource.commit(branch, false));
            resource.forget(branch);
            assertEquals(Set.of(), Branch.recover(resource));
        }
    }
}
