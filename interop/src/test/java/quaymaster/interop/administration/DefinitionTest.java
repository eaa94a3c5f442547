package quaymaster.interop.administration;

import static com.ibm.mq.constants.MQConstants.MQACT_ADD;
import static com.ibm.mq.constants.MQConstants.MQACT_REMOVEALL;
import static com.ibm.mq.constants.MQConstants.MQAUTHOPT_ENTITY_EXPLICIT;
import static com.ibm.mq.constants.MQConstants.MQAUTHOPT_NAME_EXPLICIT;
import static com.ibm.mq.constants.MQConstants.MQAUTH_BROWSE;
import static com.ibm.mq.constants.MQConstants.MQAUTH_OUTPUT;
import static com.ibm.mq.constants.MQConstants.MQCACF_AUTH_PROFILE_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_ENTITY_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACF_GROUP_ENTITY_NAMES;
import static com.ibm.mq.constants.MQConstants.MQCACH_CHANNEL_NAME;
import static com.ibm.mq.constants.MQConstants.MQCACH_MCA_USER_ID_LIST;
import static com.ibm.mq.constants.MQConstants.MQCAUT_BLOCKUSER;
import static com.ibm.mq.constants.MQConstants.MQCA_Q_MGR_DESC;
import static com.ibm.mq.constants.MQConstants.MQCA_Q_MGR_NAME;
import static com.ibm.mq.constants.MQConstants.MQCA_Q_NAME;
import static com.ibm.mq.constants.MQConstants.MQCMD_CHANGE_Q_MGR;
import static com.ibm.mq.constants.MQConstants.MQCMD_CLEAR_Q;
import static com.ibm.mq.constants.MQConstants.MQCMD_CREATE_Q;
import static com.ibm.mq.constants.MQConstants.MQCMD_DELETE_AUTH_REC;
import static com.ibm.mq.constants.MQConstants.MQCMD_DELETE_Q;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_AUTH_RECS;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_CHLAUTH_RECS;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_Q;
import static com.ibm.mq.constants.MQConstants.MQCMD_INQUIRE_Q_MGR;
import static com.ibm.mq.constants.MQConstants.MQCMD_SET_AUTH_REC;
import static com.ibm.mq.constants.MQConstants.MQCMD_SET_CHLAUTH_REC;
import static com.ibm.mq.constants.MQConstants.MQIACF_ACTION;
import static com.ibm.mq.constants.MQConstants.MQIACF_AUTHORIZATION_LIST;
import static com.ibm.mq.constants.MQConstants.MQIACF_AUTH_ADD_AUTHS;
import static com.ibm.mq.constants.MQConstants.MQIACF_AUTH_OPTIONS;
import static com.ibm.mq.constants.MQConstants.MQIACF_CHLAUTH_TYPE;
import static com.ibm.mq.constants.MQConstants.MQIACF_OBJECT_TYPE;
import static com.ibm.mq.constants.MQConstants.MQIACF_Q_MGR_ATTRS;
import static com.ibm.mq.constants.MQConstants.MQIACF_REPLACE;
import static com.ibm.mq.constants.MQConstants.MQIA_MAX_HANDLES;
import static com.ibm.mq.constants.MQConstants.MQIA_Q_TYPE;
import static com.ibm.mq.constants.MQConstants.MQOT_Q;
import static com.ibm.mq.constants.MQConstants.MQQT_ALIAS;
import static com.ibm.mq.constants.MQConstants.MQQT_LOCAL;
import static com.ibm.mq.constants.MQConstants.MQQT_MODEL;
import static com.ibm.mq.constants.MQConstants.MQQT_REMOTE;
import static com.ibm.mq.constants.MQConstants.MQRCCF_CHLAUTH_NOT_FOUND;
import static com.ibm.mq.constants.MQConstants.MQRCCF_NONE_FOUND;
import static com.ibm.mq.constants.MQConstants.MQRCCF_OBJECT_ALREADY_EXISTS;
import static com.ibm.mq.constants.MQConstants.MQRCCF_OBJECT_OPEN;
import static com.ibm.mq.constants.MQConstants.MQRCCF_OBJECT_WRONG_TYPE;
import static com.ibm.mq.constants.MQConstants.MQRC_NO_SUBSCRIPTION;
import static com.ibm.mq.constants.MQConstants.MQRC_Q_NOT_EMPTY;
import static com.ibm.mq.constants.MQConstants.MQRC_UNKNOWN_OBJECT_NAME;
import static com.ibm.mq.constants.MQConstants.MQRP_YES;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.administration.Agent.assertHas;

import com.ibm.mq.headers.pcf.PCFMessage;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.Server;

/** Objects and records, made and inquired by PCF. */
final class DefinitionTest extends AgentTest {
    @ParameterizedTest
    @EnumSource(ObjectType.class)
    void objectIsCreatedCopiedChangedListedAndDeleted(ObjectType type) throws Exception {
        String stem = Server.freshName();
        String first = stem + ".A";
        String second = stem + ".B";

        agent.send(type.definition(type.create, type.name, first, type.text, "made"));
        agent.send(type.definition(type.copy, type.from, first, type.to, second));
        agent.send(type.definition(type.change, type.name, first, type.text, "changed"));

        List<PCFMessage> both = agent.send(type.inquire, type.name, stem + ".*");
        assertEquals(List.of(first, second), Agent.texts(both, type.name));
        assertEquals(List.of("changed", "made"), Agent.texts(both, type.text));
        if (type.names().isPresent()) {
            int[] names = type.names().get();
            assertEquals(List.of(first, second), Agent.list(agent.one(names[0], type.name, stem + ".*"), names[1]));
        }

        agent.send(type.delete, type.name, first);
        agent.send(type.delete, type.name, second);
        int gone = type == ObjectType.SUBSCRIPTION ? MQRC_NO_SUBSCRIPTION : MQRC_UNKNOWN_OBJECT_NAME;
        assertEquals(gone, agent.reason(type.inquire, type.name, stem + ".*"));
    }

    @ParameterizedTest
    @ValueSource(ints = {MQQT_ALIAS, MQQT_MODEL, MQQT_REMOTE})
    void queueKeepsItsType(int type) throws Exception {
        String name = Server.freshName();
        agent.send(MQCMD_CREATE_Q, MQCA_Q_NAME, name, MQIA_Q_TYPE, type);

        assertHas(agent.one(MQCMD_INQUIRE_Q, MQCA_Q_NAME, name), MQIA_Q_TYPE, type);
        assertEquals(MQRCCF_OBJECT_ALREADY_EXISTS, agent.reason(MQCMD_CREATE_Q, MQCA_Q_NAME, name, MQIA_Q_TYPE, type));
        assertEquals(MQRCCF_OBJECT_WRONG_TYPE, agent.reason(MQCMD_CREATE_Q,
                MQCA_Q_NAME, name, MQIA_Q_TYPE, MQQT_LOCAL, MQIACF_REPLACE, MQRP_YES));
    }

    @Test
    void queueManagerIsChanged() throws Exception {
        try (Server own = Server.start(); Agent other = new Agent(own)) {
            other.send(MQCMD_CHANGE_Q_MGR, MQIA_MAX_HANDLES, 300);

            PCFMessage reply = other.one(MQCMD_INQUIRE_Q_MGR, MQIACF_Q_MGR_ATTRS, new int[] {MQIA_MAX_HANDLES});
            assertHas(reply, MQCA_Q_MGR_NAME, Server.NAME, MQIA_MAX_HANDLES, 300, MQCA_Q_MGR_DESC, null);
        }
    }

    @Test
    void queueIsClearedOnlyWhenNobodyHasItOpen() throws Exception {
        Handle handle = client.open(queue);
        handle.put("a");
        assertEquals(MQRCCF_OBJECT_OPEN, agent.reason(MQCMD_CLEAR_Q, MQCA_Q_NAME, queue));

        handle.manager().disconnect();
        assertEquals(MQRC_Q_NOT_EMPTY, agent.reason(MQCMD_DELETE_Q, MQCA_Q_NAME, queue));
        agent.send(MQCMD_CLEAR_Q, MQCA_Q_NAME, queue);
        assertEquals(0, server.depth(queue));
    }

    @Test
    void channelRuleIsSetAndRemoved() throws Exception {
        String channel = Server.freshName();
        agent.send(MQCMD_SET_CHLAUTH_REC, MQCACH_CHANNEL_NAME, channel, MQIACF_CHLAUTH_TYPE, MQCAUT_BLOCKUSER,
                MQIACF_ACTION, MQACT_ADD, MQCACH_MCA_USER_ID_LIST, new String[] {"ann", "robert"});

        PCFMessage rule = agent.one(MQCMD_INQUIRE_CHLAUTH_RECS, MQCACH_CHANNEL_NAME, channel);
        assertEquals(List.of("ann", "robert"), Agent.list(rule, MQCACH_MCA_USER_ID_LIST));

        agent.send(MQCMD_SET_CHLAUTH_REC, MQCACH_CHANNEL_NAME, channel, MQIACF_CHLAUTH_TYPE, MQCAUT_BLOCKUSER,
                MQIACF_ACTION, MQACT_REMOVEALL);
        assertEquals(MQRCCF_CHLAUTH_NOT_FOUND, agent.reason(MQCMD_INQUIRE_CHLAUTH_RECS, MQCACH_CHANNEL_NAME, channel));
    }

    @Test
    void authorityRecordIsSetAndDeleted() throws Exception {
        String[] groups = {"staff"};
        int options = MQAUTHOPT_NAME_EXPLICIT | MQAUTHOPT_ENTITY_EXPLICIT;
        Object[] inquiry = {MQIACF_AUTH_OPTIONS, options, MQCACF_AUTH_PROFILE_NAME, queue, MQIACF_OBJECT_TYPE, MQOT_Q};
        agent.send(MQCMD_SET_AUTH_REC, MQCACF_AUTH_PROFILE_NAME, queue, MQIACF_OBJECT_TYPE, MQOT_Q,
                MQIACF_AUTH_ADD_AUTHS, new int[] {MQAUTH_BROWSE, MQAUTH_OUTPUT}, MQCACF_GROUP_ENTITY_NAMES, groups);

        PCFMessage found = agent.one(MQCMD_INQUIRE_AUTH_RECS, inquiry);
        assertHas(found, MQCACF_ENTITY_NAME, "staff", MQCA_Q_MGR_NAME, Server.NAME, MQIACF_AUTH_OPTIONS, options);
        assertArrayEquals(
                new int[] {MQAUTH_BROWSE, MQAUTH_OUTPUT}, found.getIntListParameterValue(MQIACF_AUTHORIZATION_LIST));

        agent.send(MQCMD_DELETE_AUTH_REC,
                MQCACF_AUTH_PROFILE_NAME, queue, MQIACF_OBJECT_TYPE, MQOT_Q, MQCACF_GROUP_ENTITY_NAMES, groups);
        assertEquals(MQRCCF_NONE_FOUND, agent.reason(MQCMD_INQUIRE_AUTH_RECS, inquiry));
    }
}
