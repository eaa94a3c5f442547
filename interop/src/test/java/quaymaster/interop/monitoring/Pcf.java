package quaymaster.interop.monitoring;

import static com.ibm.mq.constants.MQConstants.MQGMO_CONVERT;
import static com.ibm.mq.constants.MQConstants.MQGMO_NO_PROPERTIES;
import static com.ibm.mq.constants.MQConstants.MQGMO_WAIT;
import static com.ibm.mq.constants.MQConstants.MQOO_INPUT_AS_Q_DEF;

import com.ibm.mq.MQDestination;
import com.ibm.mq.MQGetMessageOptions;
import com.ibm.mq.MQMessage;
import com.ibm.mq.headers.pcf.MQCFGR;
import com.ibm.mq.headers.pcf.PCFMessage;
import java.util.ArrayList;
import java.util.List;
import quaymaster.interop.fixture.Client;
import quaymaster.interop.fixture.Handle;

/** Reads the queue manager's own messages, as a monitoring tool does. */
final class Pcf {
    private static final int PATIENCE_MS = 30_000;

    private Pcf() {
    }

    static PCFMessage next(MQDestination source) throws Exception {
        // The 9.1 client fails to take a publication's properties off PCF that has groups.
        MQGetMessageOptions options = Handle.getOptions(MQGMO_WAIT | MQGMO_CONVERT | MQGMO_NO_PROPERTIES);
        options.waitInterval = PATIENCE_MS;
        MQMessage message = new MQMessage();
        source.get(message, options);
        return new PCFMessage(message);
    }

    /** The next message of the queue whose name is SYSTEM.ADMIN, a dot and this. */
    static PCFMessage next(Client client, String queue) throws Exception {
        Handle handle = client.open("SYSTEM.ADMIN." + queue, MQOO_INPUT_AS_Q_DEF);
        PCFMessage message = next(handle.queue());
        handle.queue().close();
        return message;
    }

    static List<MQCFGR> groups(PCFMessage message) {
        List<MQCFGR> groups = new ArrayList<>();
        for (var parameters = message.getParameters(); parameters.hasMoreElements();) {
            if (parameters.nextElement() instanceof MQCFGR group) {
                groups.add(group);
            }
        }
        return groups;
    }
}
