package quaymaster.interop.queues;

import static com.ibm.mq.constants.CMQC.MQCA_DEAD_LETTER_Q_NAME;
import static com.ibm.mq.constants.CMQC.MQCA_Q_DESC;
import static com.ibm.mq.constants.CMQC.MQCA_Q_MGR_NAME;
import static com.ibm.mq.constants.CMQC.MQCA_Q_NAME;
import static com.ibm.mq.constants.CMQC.MQIA_COMMAND_LEVEL;
import static com.ibm.mq.constants.CMQC.MQIA_CURRENT_Q_DEPTH;
import static com.ibm.mq.constants.CMQC.MQIA_MAX_Q_DEPTH;
import static com.ibm.mq.constants.CMQC.MQOO_BROWSE;
import static com.ibm.mq.constants.CMQC.MQOO_INPUT_SHARED;
import static com.ibm.mq.constants.CMQC.MQOO_INQUIRE;
import static com.ibm.mq.constants.CMQC.MQOO_OUTPUT;
import static com.ibm.mq.constants.CMQC.MQQA_PUT_INHIBITED;
import static com.ibm.mq.constants.CMQC.MQRC_SELECTOR_ERROR;
import static com.ibm.mq.constants.CMQC.MQ_Q_DESC_LENGTH;
import static com.ibm.mq.constants.CMQC.MQ_Q_MGR_NAME_LENGTH;
import static com.ibm.mq.constants.CMQC.MQ_Q_NAME_LENGTH;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Reasons.assertFails;

import com.ibm.mq.MQQueue;
import com.ibm.mq.MQQueueManager;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Server;

/** MQINQ and MQSET, which see the same attributes as MQSC. */
final class InquireAndSetTest extends InteropTest {
    @Test
    void inquiryMixesNumbersAndText() throws Exception {
        alterQueue("MAXDEPTH(77) DESCR('Orders, in lower case')");
        Handle handle = client.open(queue);
        handle.put("a", "b");
        int[] selectors = {MQCA_Q_NAME, MQIA_MAX_Q_DEPTH, MQCA_Q_DESC, MQIA_CURRENT_Q_DEPTH};
        int[] numbers = new int[2];
        byte[] text = new byte[MQ_Q_NAME_LENGTH + MQ_Q_DESC_LENGTH];

        handle.queue().inquire(selectors, numbers, text);

        assertArrayEquals(new int[] {77, 2}, numbers);
        assertEquals("%-48s%-64s".formatted(queue, "Orders, in lower case"), new String(text, US_ASCII));
    }

    @Test
    void openCountsLeaveOutBrowsers() throws Exception {
        MQQueue inquirer = client.open(queue, MQOO_INQUIRE | MQOO_BROWSE).queue();
        client.open(queue, MQOO_INPUT_SHARED | MQOO_OUTPUT);
        client.open(queue, MQOO_OUTPUT);

        assertEquals(1, inquirer.getOpenInputCount());
        assertEquals(2, inquirer.getOpenOutputCount());
    }

    @Test
    void queueManagerDescribesItself() throws Exception {
        MQQueueManager manager = client.connect();

        assertEquals(Server.NAME, manager.getAttributeString(MQCA_Q_MGR_NAME, MQ_Q_MGR_NAME_LENGTH).trim());
        assertEquals(
                "DEV.DEAD.LETTER.QUEUE", manager.getAttributeString(MQCA_DEAD_LETTER_Q_NAME, MQ_Q_NAME_LENGTH).trim());
        assertEquals(9, manager.getMaximumPriority());
        assertEquals(4 << 20, manager.getMaximumMessageLength());
    }

    @Test
    void whatIsSetIsInquiredAndDisplayed() throws Exception {
        MQQueue opened = client.open(queue).queue();

        opened.setInhibitPut(MQQA_PUT_INHIBITED);
        opened.setTriggerData("wake up");

        assertEquals(MQQA_PUT_INHIBITED, opened.getInhibitPut());
        assertEquals("wake up", opened.getTriggerData().trim());
        String report = server.mqsc("DISPLAY QLOCAL(" + queue + ") PUT TRIGDATA");
        assertTrue(report.contains("PUT(DISABLED)") && report.contains("TRIGDATA(wake up)"), report);
    }

    @Test
    void selectorMustSuitTheObjectAndTheCall() throws Exception {
        MQQueue opened = client.open(queue).queue();

        assertFails(MQRC_SELECTOR_ERROR, () -> opened.inquire(new int[] {MQIA_COMMAND_LEVEL}, new int[1], new byte[0]));
        assertFails(MQRC_SELECTOR_ERROR, () -> opened.set(new int[] {MQIA_MAX_Q_DEPTH}, new int[] {5}, new byte[0]));
    }
}
