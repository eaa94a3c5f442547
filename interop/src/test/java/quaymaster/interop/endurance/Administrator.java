package quaymaster.interop.endurance;

import static com.ibm.mq.constants.MQConstants.MQCA_Q_NAME;
import static com.ibm.mq.constants.MQConstants.MQCMD_CREATE_Q;
import static com.ibm.mq.constants.MQConstants.MQCMD_DELETE_Q;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_Q_STATUS;
import static com.ibm.mq.constants.MQConstants.MQIA_Q_TYPE;
import static com.ibm.mq.constants.MQConstants.MQQT_LOCAL;

import java.util.List;
import quaymaster.interop.administration.Agent;
import quaymaster.interop.fixture.Server;

/** Gives commands from start to end, by PCF and by {@code runmqsc}. Each must succeed. */
final class Administrator {
    private static final long PAUSE_MILLIS = 1000;
    private static final int TURNS_A_SURVEY = 30;

    private final Waits pcf = new Waits("PCF command");
    private final Waits mqsc = new Waits("runmqsc with six commands");
    private final Waits surveys = new Waits("runmqsc listing every connection");
    private final Task task;
    private volatile boolean isWorking = true;

    Administrator(Server server) throws Exception {
        Agent agent = new Agent(server);
        task = Task.start(() -> {
            try (agent) {
                for (int turn = 0; isWorking; turn++) {
                    byPcf(agent);
                    mqsc.time(() -> byMqsc(server));
                    if (turn % TURNS_A_SURVEY == 0) {
                        surveys.time(() -> server.mqsc("DISPLAY CONN(*) CHANNEL"));
                    }
                    Thread.sleep(PAUSE_MILLIS);
                }
            }
        });
    }

    void check() throws InterruptedException {
        task.check();
    }

    List<Waits> finish() throws InterruptedException {
        isWorking = false;
        task.join();
        return List.of(pcf, mqsc, surveys);
    }

    private void byPcf(Agent agent) throws Exception {
        String queue = Server.freshName();
        pcf.time(() -> agent.send(MQCMD_CREATE_Q, MQCA_Q_NAME, queue, MQIA_Q_TYPE, MQQT_LOCAL));
        pcf.time(() -> agent.send(MQCMD_INQUIRE_Q_STATUS, MQCA_Q_NAME, "DEV.*"));
        pcf.time(() -> agent.send(MQCMD_DELETE_Q, MQCA_Q_NAME, queue));
    }

    private static void byMqsc(Server server) throws Exception {
        String queue = Server.freshName();
        server.mqsc("DEFINE QLOCAL(%s)".formatted(queue), "ALTER QLOCAL(%s) MAXDEPTH(1)".formatted(queue),
                "CLEAR QLOCAL(%s)".formatted(queue), "DELETE QLOCAL(%s)".formatted(queue),
                "DISPLAY QMSTATUS ALL", "DISPLAY QSTATUS(DEV.*) CURDEPTH");
    }
}
