package quaymaster.interop.administration;

import static com.ibm.mq.constants.MQConstants.MQCACF_ESCAPE_TEXT;
import static com.ibm.mq.constants.MQConstants.MQCACF_Q_NAMES;
import static com.ibm.mq.constants.MQConstants.MQCA_Q_DESC;
import static com.ibm.mq.constants.MQConstants.MQCA_Q_NAME;
import static com.ibm.mq.constants.MQConstants.MQCFOP_GREATER;
import static com.ibm.mq.constants.MQConstants.MQCFOP_LIKE;
import static com.ibm.mq.constants.MQConstants.MQCMD_ARCHIVE_LOG;
import static com.ibm.mq.constants.MQConstants.MQCMD_ESCAPE;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_Q;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_Q_NAMES;
import static com.ibm.mq.constants.MQConstants.MQCMD_PING_Q_MGR;
import static com.ibm.mq.constants.MQConstants.MQET_MQSC;
import static com.ibm.mq.constants.MQConstants.MQFMT_ADMIN;
import static com.ibm.mq.constants.MQConstants.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.MQConstants.MQIACF_ESCAPE_TYPE;
import static com.ibm.mq.constants.MQConstants.MQIACH_PORT;
import static com.ibm.mq.constants.MQConstants.MQIA_MAX_Q_DEPTH;
import static com.ibm.mq.constants.MQConstants.MQMT_REQUEST;
import static com.ibm.mq.constants.MQConstants.MQOO_OUTPUT;
import static com.ibm.mq.constants.MQConstants.MQRCCF_CFH_COMMAND_ERROR;
import static com.ibm.mq.constants.MQConstants.MQRCCF_CFIN_PARM_ID_ERROR;
import static com.ibm.mq.constants.MQConstants.MQRCCF_MSG_LENGTH_ERROR;
import static com.ibm.mq.constants.MQConstants.MQRCCF_PARM_COUNT_TOO_SMALL;
import static com.ibm.mq.constants.MQConstants.MQRC_NONE;
import static com.ibm.mq.constants.MQConstants.MQRC_NOT_AUTHORIZED;
import static com.ibm.mq.constants.MQConstants.MQRC_TRUNCATED_MSG_FAILED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Reasons.assertFails;
import static quaymaster.interop.fixture.Reasons.assertWarns;

import com.ibm.mq.MQMessage;
import com.ibm.mq.headers.pcf.PCFMessage;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Handle;

/** What all commands share: filters, Escape, bad messages and large replies. */
final class CommandServerTest extends AgentTest {
    private static final String COMMAND_QUEUE = "SYSTEM.ADMIN.COMMAND.QUEUE";

    @Test
    void filtersChooseByNumberAndByText() throws Exception {
        server.mqsc("DEFINE QLOCAL(%s.A) MAXDEPTH(1) DESCR('red')".formatted(queue),
                "DEFINE QLOCAL(%s.B) MAXDEPTH(9) DESCR('blue')".formatted(queue));
        PCFMessage byNumber = Agent.command(MQCMD_INQUIRE_Q, MQCA_Q_NAME, queue + ".*");
        byNumber.addFilterParameter(MQIA_MAX_Q_DEPTH, MQCFOP_GREATER, 1);
        PCFMessage byText = Agent.command(MQCMD_INQUIRE_Q, MQCA_Q_NAME, queue + ".*");
        byText.addFilterParameter(MQCA_Q_DESC, MQCFOP_LIKE, "r*");

        assertEquals(List.of(queue + ".B"), Agent.texts(agent.send(byNumber), MQCA_Q_NAME));
        assertEquals(List.of(queue + ".A"), Agent.texts(agent.send(byText), MQCA_Q_NAME));
    }

    @Test
    void escapeCarriesMqsc() throws Exception {
        PCFMessage reply = agent.one(MQCMD_ESCAPE,
                MQIACF_ESCAPE_TYPE, MQET_MQSC, MQCACF_ESCAPE_TEXT, "DISPLAY QLOCAL(%s) CURDEPTH".formatted(queue));

        String text = reply.getStringParameterValue(MQCACF_ESCAPE_TEXT);
        assertTrue(text.startsWith("AMQ8409I") && text.contains("CURDEPTH(0)"), text);
    }

    @Test
    void wrongCommandsAreRefused() throws Exception {
        assertEquals(MQRCCF_CFH_COMMAND_ERROR, agent.reason(MQCMD_ARCHIVE_LOG));
        assertEquals(MQRCCF_PARM_COUNT_TOO_SMALL, agent.reason(MQCMD_INQUIRE_Q));
        assertEquals(MQRCCF_CFIN_PARM_ID_ERROR, agent.reason(MQCMD_INQUIRE_Q, MQCA_Q_NAME, queue, MQIACH_PORT, 1));
    }

    @Test
    void malformedMessageGetsAnErrorAndTheNextCommandRuns() throws Exception {
        MQMessage request = request(Agent.command(MQCMD_INQUIRE_Q, MQCA_Q_NAME, queue));
        request.resizeBuffer(request.getMessageLength() - 8);
        agent.manager().put(COMMAND_QUEUE, request);
        Await.until("the replies come", () -> server.depth(queue) > 0);

        MQMessage reply = client.open(queue).getMessage(MQGMO_NO_WAIT);
        assertArrayEquals(request.messageId, reply.correlationId);
        assertEquals(MQRCCF_MSG_LENGTH_ERROR, new PCFMessage(reply).getReason());
        assertEquals(MQRC_NONE, agent.reason(MQCMD_PING_Q_MGR));
    }

    @Test
    void namesComeInOneReplyHoweverLarge() throws Exception {
        int count = 300;
        int buffer = 10_240;
        server.mqsc(IntStream.range(0, count).mapToObj(index -> "DEFINE QALIAS(%s.%d)".formatted(queue, index))
                .toArray(String[]::new));
        agent.manager().put(COMMAND_QUEUE, request(Agent.command(MQCMD_INQUIRE_Q_NAMES, MQCA_Q_NAME, queue + ".*")));
        Await.untilEquals(1, () -> server.depth(queue));

        Handle replies = client.open(queue);
        assertWarns(MQRC_TRUNCATED_MSG_FAILED,
                () -> replies.queue().get(new MQMessage(), Handle.getOptions(MQGMO_NO_WAIT), buffer));
        assertEquals(count, Agent.list(new PCFMessage(replies.getMessage(MQGMO_NO_WAIT)), MQCACF_Q_NAMES).size());
    }

    @Test
    void applicationCannotOpenTheCommandQueue() {
        assertFails(MQRC_NOT_AUTHORIZED, () -> client.open(COMMAND_QUEUE, MQOO_OUTPUT));
    }

    /** A command whose replies go to the test's queue. */
    private MQMessage request(PCFMessage command) throws IOException {
        MQMessage request = new MQMessage();
        request.format = MQFMT_ADMIN;
        request.messageType = MQMT_REQUEST;
        request.replyToQueueName = queue;
        command.write(request);
        return request;
    }
}
