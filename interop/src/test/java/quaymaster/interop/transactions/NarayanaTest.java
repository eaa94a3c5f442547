package quaymaster.interop.transactions;

import static com.ibm.mq.constants.CMQC.MQGMO_BROWSE_NEXT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.transaction.RollbackException;
import jakarta.transaction.TransactionManager;
import java.nio.file.Path;
import java.sql.Statement;
import java.util.List;
import java.util.UUID;
import javax.transaction.xa.XAResource;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Server;

/** A real transaction manager takes an order from a queue, writes it to a database and confirms it on a queue. */
@Execution(ExecutionMode.SAME_THREAD)
@Order(1)
final class NarayanaTest {
    private static final String ORDERS = "DEV.QUEUE.1";
    private static final String CONFIRMATIONS = "DEV.QUEUE.2";

    private static Narayana narayana;

    private final TransactionManager transactions = narayana.transactions();
    private final JdbcDataSource database = new JdbcDataSource();

    @AutoClose
    private Server server;

    @BeforeAll
    static void startNarayana(@TempDir Path log) throws Exception {
        narayana = new Narayana(log);
    }

    @BeforeEach
    void placeAnOrder() throws Exception {
        server = Server.start();
        try (Client client = new Client(server, Mode.PLAIN)) {
            client.sender(ORDERS).persistent("tea");
        }
        database.setURL("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
        try (java.sql.Connection connection = database.getConnection()) {
            connection.createStatement().execute("CREATE TABLE orders (item VARCHAR)");
        }
    }

    @Test
    void bothResourcesRollBackOrCommitTogether() throws Exception {
        handleOrder(Saboteur.Kill.NEVER, transactions::rollback);
        assertHandled(false);

        handleOrder(Saboteur.Kill.NEVER, transactions::commit);
        assertHandled(true);
    }

    @Test
    void recoveryCommitsABranchWhoseServerDiedAfterTheDecision() throws Exception {
        handleOrder(Saboteur.Kill.BEFORE_THE_COMMIT, transactions::commit);

        resumeAndRecover();

        assertHandled(true);
    }

    @Test
    void recoveryRollsBackABranchWhoseVoteWasLost() throws Exception {
        handleOrder(Saboteur.Kill.BEFORE_THE_VOTE_IS_HEARD,
                () -> assertThrows(RollbackException.class, transactions::commit));

        resumeAndRecover();

        assertHandled(false);
    }

    private void handleOrder(Saboteur.Kill kill, Ending ending) throws Exception {
        javax.sql.XAConnection sql = database.getXAConnection();
        try (Client client = new Client(server, Mode.PLAIN);
                Statement statement = sql.getConnection().createStatement()) {
            Participant queues = Participant.join(client);
            transactions.begin();
            transactions.getTransaction().enlistResource(sql.getXAResource());
            transactions.getTransaction().enlistResource(new Saboteur(queues.resource(), server, kill));
            String item = queues.receive(ORDERS);
            statement.execute("INSERT INTO orders VALUES ('" + item + "')");
            queues.send(CONFIRMATIONS, item);
            ending.run();
        } finally {
            sql.close();
        }
    }

    private void resumeAndRecover() throws Exception {
        server.resume();
        try (Client client = new Client(server, Mode.PLAIN)) {
            XAResource resource = Participant.join(client).resource();
            assertEquals(1, Branch.recover(resource).size());
            assertEquals(List.of(), client.open(ORDERS).drain());
            assertEquals(List.of(), client.open(CONFIRMATIONS).drain());
            narayana.recover(resource);
        }
    }

    private void assertHandled(boolean handled) throws Exception {
        try (Client client = new Client(server, Mode.PLAIN); java.sql.Connection sql = database.getConnection()) {
            List<String> order = List.of("tea");
            assertEquals(handled ? List.of() : order, client.open(ORDERS).getAll(MQGMO_BROWSE_NEXT));
            assertEquals(handled ? order : List.of(), client.open(CONFIRMATIONS).getAll(MQGMO_BROWSE_NEXT));
            assertEquals(handled, sql.createStatement().executeQuery("SELECT item FROM orders").next());
        }
    }

    private interface Ending {
        void run() throws Exception;
    }
}
