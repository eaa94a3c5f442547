package quaymaster.interop.transactions;

import static com.ibm.mq.constants.CMQC.MQGMO_NO_WAIT;
import static com.ibm.mq.constants.CMQC.MQRC_SYNCPOINT_NOT_AVAILABLE;
import static javax.transaction.xa.XAException.XAER_DUPID;
import static javax.transaction.xa.XAException.XAER_NOTA;
import static javax.transaction.xa.XAException.XAER_PROTO;
import static javax.transaction.xa.XAException.XA_RBROLLBACK;
import static javax.transaction.xa.XAResource.TMFAIL;
import static javax.transaction.xa.XAResource.TMJOIN;
import static javax.transaction.xa.XAResource.TMNOFLAGS;
import static javax.transaction.xa.XAResource.TMRESUME;
import static javax.transaction.xa.XAResource.TMSUCCESS;
import static javax.transaction.xa.XAResource.TMSUSPEND;
import static javax.transaction.xa.XAResource.XA_OK;
import static javax.transaction.xa.XAResource.XA_RDONLY;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static quaymaster.interop.fixture.Reasons.assertFails;
import static quaymaster.interop.transactions.Participant.assertXa;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import javax.transaction.xa.XAResource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.EachMode;
import quaymaster.interop.fixture.Handle;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;
import quaymaster.interop.fixture.Texts;

/** The XA verbs, with the test as transaction manager. */
@EachMode
final class XaTest extends InteropTest {
    private Participant participant;
    private XAResource resource;
    private Handle observer;

    XaTest(Mode mode) {
        super(mode);
    }

    @BeforeEach
    void join() throws Exception {
        participant = Participant.join(client);
        resource = participant.resource();
        observer = client.open(queue);
    }

    @Test
    void workShowsOnlyAfterACommitInOnePhaseOrTwo() throws Exception {
        Branch twoPhases = participant.sendInBranch(queue, "a");
        Branch onePhase = participant.sendInBranch(queue, "b");
        assertEquals(XA_OK, resource.prepare(twoPhases));
        assertEquals(List.of(), observer.drain());

        resource.commit(onePhase, true);
        assertEquals(List.of("b"), observer.drain());
        resource.commit(twoPhases, false);
        assertEquals(List.of("a"), observer.drain());
    }

    @Test
    void preparedBranchOutlivesItsConnectionAndIsRolledBackFromAnother() throws Exception {
        observer.put("a");
        Branch branch = participant.prepareMove(queue, queue);
        participant.connection().close();
        assertEquals(List.of(), observer.drain());

        XAResource other = Participant.join(client).resource();
        assertTrue(Branch.recover(other).contains(branch));
        other.rollback(branch);

        assertEquals(1, observer.getMessage(MQGMO_NO_WAIT).backoutCount);
        assertEquals(0, observer.depth());
        assertFalse(Branch.recover(other).contains(branch));
    }

    @Test
    void branchCanBeSuspendedResumedAndJoined() throws Exception {
        Branch branch = Branch.fresh();
        resource.start(branch, TMNOFLAGS);
        participant.send(queue, "a");
        resource.end(branch, TMSUSPEND);
        resource.rollback(participant.sendInBranch(queue, "between"));
        resource.start(branch, TMRESUME);
        participant.send(queue, "b");
        resource.end(branch, TMSUCCESS);
        Participant other = Participant.join(client);
        other.resource().start(branch, TMJOIN);
        other.send(queue, "c");
        other.resource().end(branch, TMSUCCESS);

        resource.commit(branch, true);

        assertEquals(List.of("a", "b", "c"), observer.drain());
    }

    @Test
    void emptyBranchIsReadOnlyAndFailedOneCannotCommit() throws Exception {
        Branch empty = Branch.fresh();
        resource.start(empty, TMNOFLAGS);
        resource.end(empty, TMSUCCESS);
        assertEquals(XA_RDONLY, resource.prepare(empty));

        Branch failed = Branch.fresh();
        resource.start(failed, TMNOFLAGS);
        participant.send(queue, "a");
        resource.end(failed, TMFAIL);
        assertXa(XA_RBROLLBACK, () -> resource.prepare(failed));
        assertEquals(0, observer.depth());
    }

    @Test
    void callsOutOfOrderAreRefused() throws Exception {
        Branch ended = participant.sendInBranch(queue, "a");

        assertXa(XAER_NOTA, () -> resource.commit(Branch.fresh(), false));
        assertXa(XAER_DUPID, () -> resource.start(ended, TMNOFLAGS));
        assertXa(XAER_PROTO, () -> resource.commit(ended, false));
        assertXa(XAER_PROTO, () -> resource.forget(ended));
        assertFails(MQRC_SYNCPOINT_NOT_AVAILABLE, () -> participant.send(queue, "outside a branch"));
    }

    @Test
    void branchThatWasNotPreparedEndsWithItsConnection() throws Exception {
        Branch branch = participant.sendInBranch(queue, "a");
        assertEquals(1, observer.depth());

        participant.connection().close();

        assertEquals(0, observer.depth());
        assertXa(XAER_NOTA, () -> Participant.join(client).resource().prepare(branch));
    }

    @Test
    void recoveryListsMoreBranchesThanOneReplyHolds() throws Exception {
        Set<Branch> branches = new HashSet<>();
        for (String text : Texts.numbers(17)) {
            Branch branch = participant.sendInBranch(queue, text);
            resource.prepare(branch);
            branches.add(branch);
        }

        assertTrue(Branch.recover(resource).containsAll(branches));
        for (Branch branch : branches) {
            resource.commit(branch, false);
        }
        assertEquals(Texts.numbers(17), observer.drain());
    }

    @Test
    void branchThatTimesOutIsRolledBackFromElsewhereAndTakesNoMoreWork() throws Exception {
        Branch branch = Branch.fresh();
        resource.start(branch, TMNOFLAGS);
        participant.send(queue, "a");

        Participant.join(client).resource().rollback(branch);

        assertFails(MQRC_SYNCPOINT_NOT_AVAILABLE, () -> participant.send(queue, "b"));
        assertXa(XAER_NOTA, () -> resource.end(branch, TMSUCCESS));
        resource.commit(participant.sendInBranch(queue, "next"), true);
        assertEquals(List.of("next"), observer.drain());
    }

    @Test
    void clientThatSpeaksEbcdicNamesTheSameBranch() throws Exception {
        client.useCcsid(500);
        Participant foreign = Participant.join(client);
        Branch branch = foreign.sendInBranch(queue, "a");
        foreign.resource().prepare(branch);
        assertTrue(Branch.recover(foreign.resource()).contains(branch));

        resource.commit(branch, false);

        assertEquals(1, observer.depth());
    }
}
