package quaymaster.interop.mqi;

import static com.ibm.mq.constants.CMQC.MQAT_QMGR;
import static com.ibm.mq.constants.CMQC.MQFB_COA;
import static com.ibm.mq.constants.CMQC.MQFB_COD;
import static com.ibm.mq.constants.CMQC.MQFB_EXPIRATION;
import static com.ibm.mq.constants.CMQC.MQGMO_BROWSE_FIRST;
import static com.ibm.mq.constants.CMQC.MQGMO_BROWSE_NEXT;
import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQGMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQMT_REPORT;
import static com.ibm.mq.constants.CMQC.MQPMO_SYNCPOINT;
import static com.ibm.mq.constants.CMQC.MQRC_BACKOUT_THRESHOLD_REACHED;
import static com.ibm.mq.constants.CMQC.MQRC_UNKNOWN_OBJECT_NAME;
import static com.ibm.mq.constants.CMQC.MQRO_COA;
import static com.ibm.mq.constants.CMQC.MQRO_COD_WITH_DATA;
import static com.ibm.mq.constants.CMQC.MQRO_COD_WITH_FULL_DATA;
import static com.ibm.mq.constants.CMQC.MQRO_EXCEPTION;
import static com.ibm.mq.constants.CMQC.MQRO_EXPIRATION_WITH_DATA;
import static com.ibm.mq.constants.CMQC.MQRO_PASS_CORREL_ID;
import static com.ibm.mq.constants.CMQC.MQRO_PASS_MSG_ID;
import static com.ibm.mq.constants.CMQC.MQ_CORREL_ID_LENGTH;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Handle.message;
import static quaymaster.interop.fixture.Handle.putOptions;

import com.ibm.mq.MQException;
import com.ibm.mq.MQMessage;
import com.ibm.mq.headers.MQDLH;
import com.ibm.msg.client.wmq.WMQConstants;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import javax.jms.JMSContext;
import javax.jms.Message;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Receiver;
import quaymaster.interop.fixture.Server;

/** The reports that the queue manager makes about a message. */
final class ReportTest extends InteropTest {
    private Handle handle;
    private Handle reports;

    @BeforeEach
    void open() throws Exception {
        handle = client.open(queue);
        reports = client.open(server.defineQueue());
    }

    @Test
    void arrivalAndDeliveryAreReportedWhenTheirUnitsCommit() throws Exception {
        MQMessage sent = asking("a", MQRO_COA | MQRO_COD_WITH_FULL_DATA);
        handle.queue().put(sent, putOptions(MQPMO_SYNCPOINT));
        assertEquals(List.of(), reports.drain());
        handle.manager().commit();

        MQMessage arrival = reports.getMessage(MQGMO_NO_WAIT);
        assertEquals(MQMT_REPORT, arrival.messageType);
        assertEquals(MQFB_COA, arrival.feedback);
        assertArrayEquals(sent.messageId, arrival.correlationId);
        assertEquals(0, arrival.getMessageLength());
        assertEquals(MQAT_QMGR, arrival.putApplicationType);
        assertEquals(Server.NAME, arrival.replyToQueueManagerName.trim());

        handle.get(MQGMO_BROWSE_FIRST);
        handle.get(MQGMO_SYNCPOINT);
        handle.manager().backout();
        assertEquals(0, reports.depth());
        handle.get();
        MQMessage delivery = reports.getMessage(MQGMO_NO_WAIT);
        assertEquals(MQFB_COD, delivery.feedback);
        assertEquals("a", Handle.text(delivery));
    }

    @Test
    void expiryIsReportedWithTheStartOfTheDataAndTheIdsAskedFor() throws Exception {
        MQMessage sent = asking("x".repeat(300), MQRO_EXPIRATION_WITH_DATA | MQRO_PASS_MSG_ID | MQRO_PASS_CORREL_ID);
        sent.correlationId = Arrays.copyOf(new byte[] {7}, MQ_CORREL_ID_LENGTH);
        sent.expiry = 1;
        handle.queue().put(sent);
        Await.untilEquals(List.of(), () -> client.open(queue).getAll(MQGMO_BROWSE_NEXT));

        MQMessage report = reports.getMessage(MQGMO_NO_WAIT);

        assertEquals(MQFB_EXPIRATION, report.feedback);
        assertEquals("x".repeat(100), Handle.text(report));
        assertArrayEquals(sent.messageId, report.messageId);
        assertArrayEquals(sent.correlationId, report.correlationId);
    }

    @Test
    void jmsAsksForReportsAndReadsThem() throws Exception {
        JMSContext context = client.context();
        context.createProducer().setProperty(WMQConstants.JMS_IBM_REPORT_COD, MQRO_COD_WITH_DATA)
                .setJMSReplyTo(context.createQueue(reports.name())).send(context.createQueue(queue), "a");
        Message original = client.receiver(queue).receiveMessage();

        Message report = client.receiver(reports.name()).receiveMessage();

        assertEquals(MQFB_COD, report.getIntProperty(WMQConstants.JMS_IBM_FEEDBACK));
        assertEquals(original.getJMSMessageID(), report.getJMSCorrelationID());
        assertEquals("a", Receiver.text(report));
    }

    @Test
    void deadLetteringIsReportedAndAReportWithNowhereToGoIsDeadLettered() throws Exception {
        try (Server own = Server.start("ALTER QMGR DEADQ(DEV.QUEUE.3)",
                "ALTER QLOCAL(DEV.QUEUE.1) BOTHRESH(1) BOMOVE(YES)"); Client application = new Client(own, mode)) {
            Handle source = application.open("DEV.QUEUE.1");
            MQMessage sent = asking("a", MQRO_COA);
            sent.replyToQueueName = "NOWHERE";
            source.queue().put(sent);
            source.get();
            MQDLH header = new MQDLH(application.open("DEV.QUEUE.3").getMessage(MQGMO_NO_WAIT));
            assertEquals(MQRC_UNKNOWN_OBJECT_NAME, header.getReason());

            sent.report = MQRO_EXCEPTION;
            sent.replyToQueueName = "DEV.QUEUE.2";
            source.queue().put(sent);
            source.get(MQGMO_SYNCPOINT);
            source.manager().backout();
            MQMessage report = application.open("DEV.QUEUE.2").getMessage(MQGMO_NO_WAIT);
            assertEquals(MQRC_BACKOUT_THRESHOLD_REACHED, report.feedback);
        }
    }

    private MQMessage asking(String text, int report) throws IOException, MQException {
        MQMessage message = message(text);
        message.report = report;
        message.replyToQueueName = reports.name();
        return message;
    }
}
