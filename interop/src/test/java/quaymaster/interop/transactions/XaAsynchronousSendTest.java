package quaymaster.interop.transactions;

import static javax.transaction.xa.XAException.XA_RBROLLBACK;
import static javax.transaction.xa.XAResource.TMNOFLAGS;
import static javax.transaction.xa.XAResource.TMSUCCESS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.transactions.Participant.assertXa;

import javax.transaction.xa.XAResource;
import org.junit.jupiter.api.Test;
import quaymaster.interop.fixture.EachSharingMode;
import quaymaster.interop.fixture.InteropTest;
import quaymaster.interop.fixture.Mode;

/** A send that gets no reply, inside an XA branch. */
@EachSharingMode
final class XaAsynchronousSendTest extends InteropTest {
    XaAsynchronousSendTest(Mode mode) {
        super(mode);
    }

    @Test
    void failureSpoilsTheBranch() throws Exception {
        alterQueue("MAXDEPTH(1) DEFPRESP(ASYNC)");
        Participant participant = Participant.join(client);
        XAResource resource = participant.resource();
        Branch branch = Branch.fresh();
        resource.start(branch, TMNOFLAGS);
        participant.send(queue, "fits");
        participant.send(queue, "does not");

        assertXa(XA_RBROLLBACK, () -> resource.end(branch, TMSUCCESS));
        assertXa(XA_RBROLLBACK, () -> resource.commit(branch, true));
        assertEquals(0, server.depth(queue));
    }
}
