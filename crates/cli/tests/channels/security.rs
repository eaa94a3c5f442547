//! Who may call, and what a caller's messages may do.

use crate::{
    network::{Node, pair},
    sandbox::Sandbox,
};

#[test]
fn rules_block_and_map_a_caller_and_its_user_needs_rights() {
    let sandbox = Sandbox::new();
    let (a, b) = pair(&sandbox, "", "");
    let refused = |why: &str| {
        assert!(a.answer("PING CHANNEL(TO.B)").contains("did not answer"));
        b.logs(why);
    };
    b.mqsc("SET CHLAUTH(TO.B) TYPE(QMGRMAP) QMNAME(A) USERSRC(NOACCESS)");
    refused("AMQ9777E");
    b.mqsc("SET CHLAUTH(TO.B) TYPE(QMGRMAP) QMNAME(A) MCAUSER('app') ACTION(REPLACE); ALTER CHANNEL(TO.B) CHLTYPE(RCVR) MSGEXIT('x(y)')");
    refused("MSGEXIT, which is not supported");
    b.mqsc("ALTER CHANNEL(TO.B) CHLTYPE(RCVR) MSGEXIT(' ') SEQWRAP(5000)");
    refused("its SEQWRAP is 999999999, and this end's is 5000");

    b.mqsc(
        "ALTER CHANNEL(TO.B) CHLTYPE(RCVR) SEQWRAP(999999999); ALTER QMGR DEADQ(DEV.DEAD.LETTER.QUEUE); \
         SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHADD(SETALL); \
         SET AUTHREC OBJTYPE(QUEUE) PROFILE(Q) PRINCIPAL('app') AUTHADD(PUT,SETALL)",
    );
    a.mqsc(
        "DEFINE QREMOTE(OTHER) RNAME(SYSTEM.DEFAULT.LOCAL.QUEUE) RQMNAME(B); START CHANNEL(TO.B)",
    );
    a.put("OTHER", "refused");
    a.put("R", "allowed");
    b.receives("allowed");
    b.channel_shows("TO.B", "MCAUSER(app)");
    b.has_depth("DEV.DEAD.LETTER.QUEUE", 1);
    b.has_depth("SYSTEM.DEFAULT.LOCAL.QUEUE", 0);
}

#[test]
fn commands_cross_only_a_channel_that_has_a_user_or_no_rules() {
    let sandbox = Sandbox::new();
    let (a, b) = pair(&sandbox, "", "");
    b.join(&a, "", "");
    let remotely =
        |seconds: u32, script: &str| sandbox.feed(&format!("runmqsc -w {seconds} -m A B"), script);
    remotely(1, "DEFINE QLOCAL(LATE)").expect(20, "AMQ8416E");
    a.mqsc("START CHANNEL(TO.B)");
    b.mqsc("START CHANNEL(TO.A)");
    remotely(60, "DEFINE QLOCAL(EARLY)").expect(20, "B did not take the command: reason 2035");
    b.logs("MCAUSER('mqm')");
    b.mqsc("ALTER QMGR CHLAUTH(DISABLED)");
    remotely(60, "ALTER QMGR CHLAUTH(ENABLED)").expect(0, "AMQ8005I");
    remotely(60, "DEFINE QLOCAL(EARLY)").expect(20, "reason 2035");

    b.mqsc("ALTER CHANNEL(TO.B) CHLTYPE(RCVR) MCAUSER('mqm'); STOP CHANNEL(TO.B) STATUS(INACTIVE)");
    b.channel_shows("TO.B", "MCAUSER(mqm) STATUS(RUNNING)");
    remotely(60, "DEFINE QLOCAL(MADE)\nDISPLAY QMGR QMNAME").expect(0, "QMNAME(B)");
    let queues = b.mqsc("DISPLAY QLOCAL(*)");
    assert!(queues.contains("(MADE)") && !queues.contains("(LATE)") && !queues.contains("(EARLY)"));
    sandbox.feed("runmqsc -w 1 -m A Z", "PING QMGR").expect(20, "2087");
}

#[test]
fn both_ends_check_the_other_ends_certificate() {
    let sandbox = Sandbox::new();
    let (a, b) = pair(&sandbox, "", "SSLCIPH(ANY_TLS13) SSLPEER('CN=a')");
    sandbox.run("tls dev-ca tls --client a --client stranger").expect(0, "Made");
    let use_store = |node: &Node, name: &str| {
        node.mqsc(&format!(
            "ALTER QMGR SSLKEYR('{}')",
            sandbox.path(format!("tls/{name}.pem")).display()
        ));
    };
    let alter =
        |attributes: &str| a.mqsc(&format!("ALTER CHANNEL(TO.B) CHLTYPE(SDR) {attributes}"));
    let ping = || a.answer("PING CHANNEL(TO.B)");
    use_store(&b, "server");
    use_store(&a, "stranger");
    alter(&format!("CONNAME('127.0.0.1({})')", b.address.port()));
    assert!(ping().contains("SSLCIPH differ"));
    alter("SSLCIPH(ANY_TLS13)");
    assert!(ping().contains("does not accept this end's certificate"));
    use_store(&a, "a");
    alter("SSLPEER('CN=somebody else')");
    a.mqsc("ALTER QMGR SSLEV(ENABLED)");
    assert!(ping().contains("AMQ9636E"));
    a.has_depth("SYSTEM.ADMIN.CHANNEL.EVENT", 1);
    alter("SSLPEER(' ')");
    a.mqsc("START CHANNEL(TO.B)");
    a.put("R", "secret");
    b.receives("secret");
    b.channel_shows("TO.B", "SECPROT(TLSV13) CN=a");
    a.mqsc("REFRESH SECURITY TYPE(SSL)");
    a.logs("ends every TLS connection");
    a.put("R", "again");
    b.receives("again");
}
