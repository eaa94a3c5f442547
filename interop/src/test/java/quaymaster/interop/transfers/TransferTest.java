package quaymaster.interop.transfers;

import static com.ibm.mq.constants.CMQC.MQFMT_NONE;
import static com.ibm.mq.constants.CMQC.MQGMO_ALL_MSGS_AVAILABLE;
import static com.ibm.mq.constants.CMQC.MQGMO_LOGICAL_ORDER;
import static com.ibm.mq.constants.CMQC.MQGMO_NONE;
import static com.ibm.mq.constants.CMQC.MQGMO_PROPERTIES_IN_HANDLE;
import static com.ibm.mq.constants.CMQC.MQMF_LAST_MSG_IN_GROUP;
import static com.ibm.mq.constants.CMQC.MQPER_PERSISTENT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import com.ibm.mq.MQMessage;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import javax.jms.BytesMessage;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import quaymaster.interop.fixture.Await;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Server;

/** IBM's client reads what a file transfer sent, and feeds one. */
final class TransferTest extends InteropTest {
    private static final String NAME = "invoices of the first quarter.pdf";

    private final byte[] contents = noise();

    @TempDir
    private Path folder;

    private Process runner;

    @AfterEach
    void stopRunner() throws InterruptedException {
        runner.destroy();
        runner.waitFor();
    }

    @Test
    void plainGetSeesOnlyTheFile() throws Exception {
        send("");

        MQMessage message = client.open(queue).getMessage(MQGMO_NONE);

        assertArrayEquals(contents, Handle.data(message));
        assertEquals(MQFMT_NONE, message.format);
        assertEquals(1208, message.characterSet);
        assertEquals(MQPER_PERSISTENT, message.persistence);
        assertArrayEquals(Arrays.copyOf(NAME.getBytes(StandardCharsets.UTF_8), 24), message.correlationId);
    }

    @Test
    void propertiesAreThereForTheAsking() throws Exception {
        send("");

        MQMessage message = client.open(queue).getMessage(MQGMO_PROPERTIES_IN_HANDLE);

        assertArrayEquals(contents, Handle.data(message));
        assertEquals(NAME, message.getStringProperty("quaymaster.name"));
        assertEquals(contents.length, message.getLongProperty("quaymaster.size"));
        assertEquals(HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(contents)),
                message.getStringProperty("quaymaster.sha256"));
    }

    @Test
    void jmsReadsBytes() throws Exception {
        send("");

        BytesMessage message = assertInstanceOf(BytesMessage.class, client.receiver(queue).receiveMessage());

        assertArrayEquals(contents, message.getBody(byte[].class));
    }

    @Test
    void partsAreAnOrdinaryGroup() throws Exception {
        send("split = true\npart_size = 4000");

        Handle handle = client.open(queue);
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        MQMessage part;
        do {
            part = handle.getMessage(MQGMO_LOGICAL_ORDER | MQGMO_ALL_MSGS_AVAILABLE);
            joined.write(Handle.data(part));
        } while ((part.messageFlags & MQMF_LAST_MSG_IN_GROUP) == 0);

        assertEquals(3, part.messageSequenceNumber);
        assertArrayEquals(contents, joined.toByteArray());
    }

    @Test
    void messagesOfBothApisBecomeFiles() throws Exception {
        MQMessage message = new MQMessage();
        message.write(contents);
        message.setStringProperty("quaymaster.name", NAME);
        client.open(queue).queue().put(message);
        client.sender(queue).persistent("Grüße");

        run("from = { endpoint = 'qm', queue = '%s' }\nto = { directory = 'files' }\n".formatted(queue)
                + "file_name_template = '{metadata.file_name}'");

        Await.until("both files are there", () -> unnamed() != null);
        assertEquals("Grüße", Files.readString(unnamed()));
        assertArrayEquals(contents, Files.readAllBytes(folder.resolve("files").resolve(NAME)));
    }

    private Path unnamed() throws Exception {
        try (var files = Files.list(folder.resolve("files"))) {
            return files.filter(file -> file.getFileName().toString().startsWith("tmp-")).findAny().orElse(null);
        }
    }

    private void send(String keys) throws Exception {
        Path files = Files.createDirectories(folder.resolve("files"));
        Files.write(files.resolve(NAME), contents);
        run("from = { directory = 'files' }\nto = { endpoint = 'qm', queue = '%s' }\nstable_interval = 0\n%s"
                .formatted(queue, keys));
        Await.until("the file is sent", () -> files.toFile().list().length == 0);
    }

    private void run(String transfer) throws Exception {
        Files.createDirectories(folder.resolve("files"));
        Path file = Files.writeString(folder.resolve("flows.toml"),
                "[endpoints.qm]\nlocal = '%s'\n[transfers.test]\n%s".formatted(Server.NAME, transfer));
        runner = server.startCommand(folder.resolve("output"), "flows", "run", file.toString());
    }

    private static byte[] noise() {
        byte[] bytes = new byte[10_000];
        new Random(1).nextBytes(bytes);
        return bytes;
    }
}
