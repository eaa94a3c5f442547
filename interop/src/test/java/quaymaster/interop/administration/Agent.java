package quaymaster.interop.administration;

import static com.ibm.mq.constants.MQConstants.MQRC_NONE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.ibm.mq.MQQueueManager;
import com.ibm.mq.headers.MQDataException;
import com.ibm.mq.headers.pcf.PCFException;
import com.ibm.mq.headers.pcf.PCFMessage;
import com.ibm.mq.headers.pcf.PCFMessageAgent;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Server;

/** IBM's PCF agent, connected as an administrator. A command's parameters are pairs of an id and a value. */
public final class Agent implements AutoCloseable {
    private final Client client;
    private final MQQueueManager manager;
    private final PCFMessageAgent agent;

    public Agent(Server server) throws Exception {
        client = new Client(server, Mode.PLAIN, "MCAUSER('mqm')");
        manager = client.connect();
        agent = new PCFMessageAgent(manager);
    }

    static PCFMessage command(int code, Object... parameters) {
        PCFMessage command = new PCFMessage(code);
        for (int index = 0; index < parameters.length; index += 2) {
            int id = (Integer) parameters[index];
            Object value = parameters[index + 1];
            if (value instanceof Integer number) {
                command.addParameter(id, number.intValue());
            } else if (value instanceof int[] numbers) {
                command.addParameter(id, numbers);
            } else if (value instanceof String[] texts) {
                command.addParameter(id, texts);
            } else if (value instanceof byte[] bytes) {
                command.addParameter(id, bytes);
            } else {
                command.addParameter(id, (String) value);
            }
        }
        return command;
    }

    /** Asserts that a reply has these pairs of an id and a number or a text. */
    static void assertHas(PCFMessage reply, Object... parameters) {
        for (int index = 0; index < parameters.length; index += 2) {
            int id = (Integer) parameters[index];
            Object value = reply.getParameterValue(id);
            Object actual = value instanceof String text ? text.trim() : value;
            assertEquals(parameters[index + 1], actual, "Parameter " + id);
        }
    }

    /** One text of each reply, without its padding. */
    static List<String> texts(List<PCFMessage> replies, int id) {
        return replies.stream().map(reply -> ((String) reply.getParameterValue(id)).trim()).toList();
    }

    /** A list of texts, without their padding. */
    static List<String> list(PCFMessage reply, int id) throws PCFException {
        return Stream.of(reply.getStringListParameterValue(id)).map(String::trim).toList();
    }

    MQQueueManager manager() {
        return manager;
    }

    List<PCFMessage> send(PCFMessage command) throws MQDataException, IOException {
        return List.of(agent.send(command));
    }

    public List<PCFMessage> send(int code, Object... parameters) throws MQDataException, IOException {
        return send(command(code, parameters));
    }

    /** Sends a command that must have exactly one reply. */
    PCFMessage one(int code, Object... parameters) throws MQDataException, IOException {
        List<PCFMessage> replies = send(code, parameters);
        assertEquals(1, replies.size(), replies::toString);
        return replies.get(0);
    }

    /** The reason with which a command ends. */
    int reason(int code, Object... parameters) throws MQDataException, IOException {
        try {
            send(code, parameters);
            return MQRC_NONE;
        } catch (PCFException e) {
            return e.reasonCode;
        }
    }

    @Override
    public void close() {
        client.close();
    }
}
