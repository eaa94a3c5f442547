package quaymaster.interop.administration;

import static com.ibm.mq.constants.MQConstants.MQAIT_IDPW_OS;
import static com.ibm.mq.constants.MQConstants.MQCACF_AUTH_INFO_NAMES;
import static com.ibm.mq.constants.MQConstants.MQCACF_FROM_AUTH_INFO_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_FROM_CHANNEL_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_FROM_COMM_INFO_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_FROM_LISTENER_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_FROM_NAMELIST_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_FROM_PROCESS_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_FROM_Q_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_FROM_SERVICE_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_FROM_SUB_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_FROM_TOPIC_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_NAMELIST_NAMES;
import static com.ibm.mq.constants.MQConstants.MQCACF_PROCESS_NAMES;
import static com.ibm.mq.constants.MQConstants.MQCACF_Q_NAMES;
import static com.ibm.mq.constants.MQConstants.MQCACF_SUB_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_SUB_USER_DATA;
import static com.ibm.mq.constants.MQConstants.MQCACF_TOPIC_NAMES;
import static com.ibm.mq.constants.MQConstants.MQCACF_TO_AUTH_INFO_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_TO_CHANNEL_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_TO_COMM_INFO_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_TO_LISTENER_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_TO_NAMELIST_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_TO_PROCESS_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_TO_Q_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_TO_SERVICE_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_TO_SUB_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_TO_TOPIC_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACH_CHANNEL_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACH_CHANNEL_NAMES;
import static com.ibm.mq.constants.MQConstants.MQCACH_DESC;
import static com.ibm.mq.constants.MQConstants.MQCACH_LISTENER_DESC;
import static com.ibm.mq.constants.MQConstants.MQCACH_LISTENER_NAME;
import static com.ibm.mq.constants.MQConstants.MQCA_AUTH_INFO_DESC;
import static com.ibm.mq.constants.MQConstants.MQCA_AUTH_INFO_NAME;
import static com.ibm.mq.constants.MQConstants.MQCA_COMM_INFO_DESC;
import static com.ibm.mq.constants.MQConstants.MQCA_COMM_INFO_NAME;
import static com.ibm.mq.constants.MQConstants.MQCA_NAMELIST_DESC;
import static com.ibm.mq.constants.MQConstants.MQCA_NAMELIST_NAME;
import static com.ibm.mq.constants.MQConstants.MQCA_PROCESS_DESC;
import static com.ibm.mq.constants.MQConstants.MQCA_PROCESS_NAME;
import static com.ibm.mq.constants.MQConstants.MQCA_Q_DESC;
import static com.ibm.mq.constants.MQConstants.MQCA_Q_NAME;
import static com.ibm.mq.constants.MQConstants.MQCA_SERVICE_DESC;
import static com.ibm.mq.constants.MQConstants.MQCA_SERVICE_NAME;
import static com.ibm.mq.constants.MQConstants.MQCA_TOPIC_DESC;
import static com.ibm.mq.constants.MQConstants.MQCA_TOPIC_NAME;
import static com.ibm.mq.constants.MQConstants.MQCA_TOPIC_STRING;
import static com.ibm.mq.constants.MQConstants.MQCHT_SVRCONN;
import static com.ibm.mq.constants.MQConstants.MQCMD_CHANGE_AUTH_INFO;
import static com.ibm.mq.constants.MQConstants.MQCMD_CHANGE_CHANNEL;
import static com.ibm.mq.constants.MQConstants.MQCMD_CHANGE_COMM_INFO;
import static com.ibm.mq.constants.MQConstants.MQCMD_CHANGE_LISTENER;
import static com.ibm.mq.constants.MQConstants.MQCMD_CHANGE_NAMELIST;
import static com.ibm.mq.constants.MQConstants.MQCMD_CHANGE_PROCESS;
import static com.ibm.mq.constants.MQConstants.MQCMD_CHANGE_Q;
import static com.ibm.mq.constants.MQConstants.MQCMD_CHANGE_SERVICE;
import static com.ibm.mq.constants.MQConstants.MQCMD_CHANGE_SUBSCRIPTION;
import static com.ibm.mq.constants.MQConstants.MQCMD_CHANGE_TOPIC;
import static com.ibm.mq.constants.MQConstants.MQCMD_COPY_AUTH_INFO;
import static com.ibm.mq.constants.MQConstants.MQCMD_COPY_CHANNEL;
import static com.ibm.mq.constants.MQConstants.MQCMD_COPY_COMM_INFO;
import static com.ibm.mq.constants.MQConstants.MQCMD_COPY_LISTENER;
import static com.ibm.mq.constants.MQConstants.MQCMD_COPY_NAMELIST;
import static com.ibm.mq.constants.MQConstants.MQCMD_COPY_PROCESS;
import static com.ibm.mq.constants.MQConstants.MQCMD_COPY_Q;
import static com.ibm.mq.constants.MQConstants.MQCMD_COPY_SERVICE;
import static com.ibm.mq.constants.MQConstants.MQCMD_COPY_SUBSCRIPTION;
import static com.ibm.mq.constants.MQConstants.MQCMD_COPY_TOPIC;
import static com.ibm.mq.constants.MQConstants.MQCMD_CREATE_AUTH_INFO;
import static com.ibm.mq.constants.MQConstants.MQCMD_CREATE_CHANNEL;
import static com.ibm.mq.constants.MQConstants.MQCMD_CREATE_COMM_INFO;
import static com.ibm.mq.constants.MQConstants.MQCMD_CREATE_LISTENER;
import static com.ibm.mq.constants.MQConstants.MQCMD_CREATE_NAMELIST;
import static com.ibm.mq.constants.MQConstants.MQCMD_CREATE_PROCESS;
import static com.ibm.mq.constants.MQConstants.MQCMD_CREATE_Q;
import static com.ibm.mq.constants.MQConstants.MQCMD_CREATE_SERVICE;
import static com.ibm.mq.constants.MQConstants.MQCMD_CREATE_SUBSCRIPTION;
import static com.ibm.mq.constants.MQConstants.MQCMD_CREATE_TOPIC;
import static com.ibm.mq.constants.MQConstants.MQCMD_DELETE_AUTH_INFO;
import static com.ibm.mq.constants.MQConstants.MQCMD_DELETE_CHANNEL;
import static com.ibm.mq.constants.MQConstants.MQCMD_DELETE_COMM_INFO;
import static com.ibm.mq.constants.MQConstants.MQCMD_DELETE_LISTENER;
import static com.ibm.mq.constants.MQConstants.MQCMD_DELETE_NAMELIST;
import static com.ibm.mq.constants.MQConstants.MQCMD_DELETE_PROCESS;
import static com.ibm.mq.constants.MQConstants.MQCMD_DELETE_Q;
import static com.ibm.mq.constants.MQConstants.MQCMD_DELETE_SERVICE;
import static com.ibm.mq.constants.MQConstants.MQCMD_DELETE_SUBSCRIPTION;
import static com.ibm.mq.constants.MQConstants.MQCMD_DELETE_TOPIC;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_AUTH_INFO;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_AUTH_INFO_NAMES;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_CHANNEL;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_CHANNEL_NAMES;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_COMM_INFO;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_LISTENER;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_NAMELIST;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_NAMELIST_NAMES;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_PROCESS;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_PROCESS_NAMES;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_Q;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_Q_NAMES;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_SERVICE;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_SUBSCRIPTION;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_TOPIC;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_TOPIC_NAMES;
import static com.ibm.mq.constants.MQConstants.MQDC_MANAGED;
import static com.ibm.mq.constants.MQConstants.MQIACF_DESTINATION_CLASS;
import static com.ibm.mq.constants.MQConstants.MQIACH_CHANNEL_TYPE;
import static com.ibm.mq.constants.MQConstants.MQIACH_XMIT_PROTOCOL_TYPE;
import static com.ibm.mq.constants.MQConstants.MQIA_AUTH_INFO_TYPE;
import static com.ibm.mq.constants.MQConstants.MQIA_Q_TYPE;
import static com.ibm.mq.constants.MQConstants.MQQT_LOCAL;
import static com.ibm.mq.constants.MQConstants.MQXPT_TCP;

import com.ibm.mq.headers.pcf.PCFMessage;
import java.util.Optional;
import quaymaster.interop.fixture.Server;

/** The PCF commands of one type of object, and the ids of its names and of a text that it keeps. */
enum ObjectType {
    QUEUE(MQCMD_CREATE_Q, MQCMD_COPY_Q, MQCMD_CHANGE_Q,
            MQCMD_INQUIRE_Q, MQCMD_DELETE_Q, MQCA_Q_NAME,
            MQCACF_FROM_Q_NAME, MQCACF_TO_Q_NAME, MQCA_Q_DESC),
    CHANNEL(MQCMD_CREATE_CHANNEL, MQCMD_COPY_CHANNEL, MQCMD_CHANGE_CHANNEL,
            MQCMD_INQUIRE_CHANNEL, MQCMD_DELETE_CHANNEL, MQCACH_CHANNEL_NAME,
            MQCACF_FROM_CHANNEL_NAME, MQCACF_TO_CHANNEL_NAME, MQCACH_DESC),
    NAMELIST(MQCMD_CREATE_NAMELIST, MQCMD_COPY_NAMELIST, MQCMD_CHANGE_NAMELIST,
            MQCMD_INQUIRE_NAMELIST, MQCMD_DELETE_NAMELIST, MQCA_NAMELIST_NAME,
            MQCACF_FROM_NAMELIST_NAME, MQCACF_TO_NAMELIST_NAME, MQCA_NAMELIST_DESC),
    PROCESS(MQCMD_CREATE_PROCESS, MQCMD_COPY_PROCESS, MQCMD_CHANGE_PROCESS,
            MQCMD_INQUIRE_PROCESS, MQCMD_DELETE_PROCESS, MQCA_PROCESS_NAME,
            MQCACF_FROM_PROCESS_NAME, MQCACF_TO_PROCESS_NAME, MQCA_PROCESS_DESC),
    AUTH_INFO(MQCMD_CREATE_AUTH_INFO, MQCMD_COPY_AUTH_INFO, MQCMD_CHANGE_AUTH_INFO,
            MQCMD_INQUIRE_AUTH_INFO, MQCMD_DELETE_AUTH_INFO, MQCA_AUTH_INFO_NAME,
            MQCACF_FROM_AUTH_INFO_NAME, MQCACF_TO_AUTH_INFO_NAME, MQCA_AUTH_INFO_DESC),
    LISTENER(MQCMD_CREATE_LISTENER, MQCMD_COPY_LISTENER, MQCMD_CHANGE_LISTENER,
            MQCMD_INQUIRE_LISTENER, MQCMD_DELETE_LISTENER, MQCACH_LISTENER_NAME,
            MQCACF_FROM_LISTENER_NAME, MQCACF_TO_LISTENER_NAME, MQCACH_LISTENER_DESC),
    SERVICE(MQCMD_CREATE_SERVICE, MQCMD_COPY_SERVICE, MQCMD_CHANGE_SERVICE,
            MQCMD_INQUIRE_SERVICE, MQCMD_DELETE_SERVICE, MQCA_SERVICE_NAME,
            MQCACF_FROM_SERVICE_NAME, MQCACF_TO_SERVICE_NAME, MQCA_SERVICE_DESC),
    COMM_INFO(MQCMD_CREATE_COMM_INFO, MQCMD_COPY_COMM_INFO, MQCMD_CHANGE_COMM_INFO,
            MQCMD_INQUIRE_COMM_INFO, MQCMD_DELETE_COMM_INFO, MQCA_COMM_INFO_NAME,
            MQCACF_FROM_COMM_INFO_NAME, MQCACF_TO_COMM_INFO_NAME, MQCA_COMM_INFO_DESC),
    TOPIC(MQCMD_CREATE_TOPIC, MQCMD_COPY_TOPIC, MQCMD_CHANGE_TOPIC,
            MQCMD_INQUIRE_TOPIC, MQCMD_DELETE_TOPIC, MQCA_TOPIC_NAME,
            MQCACF_FROM_TOPIC_NAME, MQCACF_TO_TOPIC_NAME, MQCA_TOPIC_DESC),
    SUBSCRIPTION(MQCMD_CREATE_SUBSCRIPTION, MQCMD_COPY_SUBSCRIPTION, MQCMD_CHANGE_SUBSCRIPTION,
            MQCMD_INQUIRE_SUBSCRIPTION, MQCMD_DELETE_SUBSCRIPTION, MQCACF_SUB_NAME,
            MQCACF_FROM_SUB_NAME, MQCACF_TO_SUB_NAME, MQCACF_SUB_USER_DATA);

    final int create;
    final int copy;
    final int change;
    final int inquire;
    final int delete;
    final int name;
    final int from;
    final int to;
    final int text;

    ObjectType(int create, int copy, int change, int inquire, int delete, int name, int from, int to, int text) {
        this.create = create;
        this.copy = copy;
        this.change = change;
        this.inquire = inquire;
        this.delete = delete;
        this.name = name;
        this.from = from;
        this.to = to;
        this.text = text;
    }

    /** The command that lists names and the id of its list, if the type has one. */
    Optional<int[]> names() {
        return Optional.ofNullable(switch (this) {
            case QUEUE -> new int[] {MQCMD_INQUIRE_Q_NAMES, MQCACF_Q_NAMES};
            case CHANNEL -> new int[] {MQCMD_INQUIRE_CHANNEL_NAMES, MQCACH_CHANNEL_NAMES};
            case NAMELIST -> new int[] {MQCMD_INQUIRE_NAMELIST_NAMES, MQCACF_NAMELIST_NAMES};
            case PROCESS -> new int[] {MQCMD_INQUIRE_PROCESS_NAMES, MQCACF_PROCESS_NAMES};
            case AUTH_INFO -> new int[] {MQCMD_INQUIRE_AUTH_INFO_NAMES, MQCACF_AUTH_INFO_NAMES};
            case TOPIC -> new int[] {MQCMD_INQUIRE_TOPIC_NAMES, MQCACF_TOPIC_NAMES};
            default -> null;
        });
    }

    /** A create, copy or change, with the parameters that the type requires. */
    PCFMessage definition(int code, Object... parameters) {
        PCFMessage command = Agent.command(code, parameters);
        switch (this) {
            case QUEUE -> command.addParameter(MQIA_Q_TYPE, MQQT_LOCAL);
            case CHANNEL -> command.addParameter(MQIACH_CHANNEL_TYPE, MQCHT_SVRCONN);
            case AUTH_INFO -> command.addParameter(MQIA_AUTH_INFO_TYPE, MQAIT_IDPW_OS);
            case LISTENER -> command.addParameter(MQIACH_XMIT_PROTOCOL_TYPE, MQXPT_TCP);
            case TOPIC, SUBSCRIPTION -> {
                if (code != change) {
                    command.addParameter(MQCA_TOPIC_STRING, Server.freshTopic());
                }
                if (this == SUBSCRIPTION && code == create) {
                    command.addParameter(MQIACF_DESTINATION_CLASS, MQDC_MANAGED);
                }
            }
            default -> { }
        }
        return command;
    }
}
