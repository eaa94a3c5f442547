package quaymaster.interop.monitoring;

import static com.ibm.mq.constants.MQConstants.MQDISCONNECT_NORMAL;
import static com.ibm.mq.constants.MQConstants.MQIAMO64_PUT_BYTES;
import static com.ibm.mq.constants.MQConstants.MQIAMO_DISC_TYPE;
import static com.ibm.mq.constants.MQConstants.MQIAMO_GETS;
import static com.ibm.mq.constants.MQConstants.MQIAMO_GETS_FAILED;
import static com.ibm.mq.constants.MQConstants.MQIAMO_Q_MAX_DEPTH;
import static com.ibm.mq.constants.MQConstants.MQRC_Q_MGR_NOT_ACTIVE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.ibm.mq.headers.pcf.MQCFGR;
import com.ibm.mq.headers.pcf.PCFMessage;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Server;

/** Statistics and accounting messages, read by IBM's PCF classes. */
final class StatisticsTest {
    @Test
    void accountingCountsTheCallsOfOneConnection() throws Exception {
        try (Server server = Server.start("DEFINE QLOCAL(Q)");
                Client client = new Client(server, Mode.PLAIN)) {
            server.mqsc("ALTER QMGR ACCTMQI(ON) ACCTQ(ON)");
            Handle handle = client.open("Q");
            handle.put("one", "three");
            handle.drain();
            handle.manager().disconnect();

            PCFMessage calls = Pcf.next(client, "ACCOUNTING.QUEUE");
            assertEquals(MQDISCONNECT_NORMAL, calls.getIntParameterValue(MQIAMO_DISC_TYPE));
            assertArrayEquals(new int[] {2, 0}, calls.getIntListParameterValue(MQIAMO_GETS));
            assertEquals(1, calls.getIntParameterValue(MQIAMO_GETS_FAILED));
            MQCFGR queue = Pcf.groups(Pcf.next(client, "ACCOUNTING.QUEUE")).get(0);
            assertArrayEquals(new long[] {8, 0}, (long[]) queue.getParameterValue(MQIAMO64_PUT_BYTES));
        }
    }

    @Test
    void endOfTheQueueManagerWritesItsStatisticsAndItsEvent() throws Exception {
        try (Server server = Server.start(
                "DEFINE QLOCAL(Q) STATQ(ON)",
                "ALTER QLOCAL(SYSTEM.ADMIN.STATISTICS.QUEUE) DEFPSIST(YES)",
                "ALTER QLOCAL(SYSTEM.ADMIN.QMGR.EVENT) DEFPSIST(YES)")) {
            try (Client client = new Client(server, Mode.PLAIN)) {
                client.open("Q").put("a", "b", "c");
            }
            server.command("endmqm", "-i", Server.NAME);
            server.awaitExit();
            server.resume();

            try (Client client = new Client(server, Mode.PLAIN)) {
                MQCFGR queue = Pcf.groups(Pcf.next(client, "STATISTICS.QUEUE")).get(0);
                assertEquals(3, queue.getIntParameterValue(MQIAMO_Q_MAX_DEPTH));
                assertEquals(MQRC_Q_MGR_NOT_ACTIVE, Pcf.next(client, "QMGR.EVENT").getReason());
            }
        }
    }
}
