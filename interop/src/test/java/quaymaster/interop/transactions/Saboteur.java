package quaymaster.interop.transactions;

import static javax.transaction.xa.XAException.XAER_RMFAIL;

import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import quaymaster.interop.fixture.Server;

/** Passes XA calls on, and kills the server at a chosen moment between prepare and commit. */
record Saboteur(XAResource resource, Server server, Kill kill) implements XAResource {
    enum Kill { NEVER, BEFORE_THE_VOTE_IS_HEARD, BEFORE_THE_COMMIT }

    @Override
    public int prepare(Xid xid) throws XAException {
        int vote = resource.prepare(xid);
        if (kill == Kill.BEFORE_THE_VOTE_IS_HEARD) {
            server.kill();
            throw new XAException(XAER_RMFAIL);
        }
        return vote;
    }

    @Override
    public void commit(Xid xid, boolean onePhase) throws XAException {
        if (kill == Kill.BEFORE_THE_COMMIT) {
            server.kill();
        }
        resource.commit(xid, onePhase);
    }

    @Override
    public void start(Xid xid, int flags) throws XAException {
        resource.start(xid, flags);
    }

    @Override
    public void end(Xid xid, int flags) throws XAException {
        resource.end(xid, flags);
    }

    @Override
    public void rollback(Xid xid) throws XAException {
        resource.rollback(xid);
    }

    @Override
    public void forget(Xid xid) throws XAException {
        resource.forget(xid);
    }

    @Override
    public Xid[] recover(int flags) throws XAException {
        return resource.recover(flags);
    }

    @Override
    public boolean isSameRM(XAResource other) throws XAException {
        return resource.isSameRM(other);
    }

    @Override
    public int getTransactionTimeout() throws XAException {
        return resource.getTransactionTimeout();
    }

    @Override
    public boolean setTransactionTimeout(int seconds) throws XAException {
        return resource.setTransactionTimeout(seconds);
    }
}
