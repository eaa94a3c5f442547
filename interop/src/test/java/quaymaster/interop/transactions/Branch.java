package quaymaster.interop.transactions;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static javax.transaction.xa.XAResource.TMENDRSCAN;
import static javax.transaction.xa.XAResource.TMSTARTRSCAN;

import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;

/** The name of an XA branch, for tests that act as the transaction manager. */
record Branch(int format, String global, String qualifier) implements Xid {
    static Branch fresh() {
        return new Branch(0x1234, UUID.randomUUID().toString(), "b");
    }

    /** The branches that a resource holds in doubt. */
    static Set<Branch> recover(XAResource resource) throws XAException {
        Set<Branch> found = new HashSet<>();
        for (Xid xid : resource.recover(TMSTARTRSCAN | TMENDRSCAN)) {
            String global = new String(xid.getGlobalTransactionId(), ISO_8859_1);
            found.add(new Branch(xid.getFormatId(), global, new String(xid.getBranchQualifier(), ISO_8859_1)));
        }
        return found;
    }

    @Override
    public int getFormatId() {
        return format;
    }

    @Override
    public byte[] getGlobalTransactionId() {
        return global.getBytes(ISO_8859_1);
    }

    @Override
    public byte[] getBranchQualifier() {
        return qualifier.getBytes(ISO_8859_1);
    }
}
