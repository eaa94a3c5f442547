//! dmpmqcfg, and running what it writes.

use crate::sandbox::Sandbox;

/// Has one of everything, and values that are hard to write back.
const CONFIGURATION: &str = "
ALTER QMGR DEADQ(DEAD) DESCR('it''s ours') MAXUMSGS(20000) CHLAUTH(DISABLED)
DEFINE QLOCAL(AS.NEW)
ALTER QLOCAL(SYSTEM.DEFAULT.LOCAL.QUEUE) MAXDEPTH(9) NOSHARE
DEFINE QLOCAL(DEAD) TRIGGER BOMOVE(YES) BOTHRESH(3) DESCR('ends in +')
DEFINE QLOCAL(Z.AS.NEW) LIKE(AS.NEW)
DEFINE QALIAS('small') TARGET(DEAD)
DEFINE QMODEL(MODEL) DEFTYPE(PERMDYN)
DEFINE QREMOTE(FAR) RNAME(THERE) RQMNAME(QM2)
DEFINE NAMELIST(LIST) NAMES(A,'b')
DEFINE PROCESS(RUN) APPLICID('/bin/true')
DEFINE CHANNEL(TO.QM2) CHLTYPE(SDR) CONNAME('h(1414)') XMITQ(X) COMPMSG(RLE,NONE) MSGEXIT('a','b')
DEFINE CHANNEL(APP) CHLTYPE(SVRCONN)
DEFINE CHANNEL(APP) CHLTYPE(CLNTCONN) CONNAME(H)
DEFINE AUTHINFO(LDAP) AUTHTYPE(IDPWLDAP) CONNAME('ldap(389)') BASEDNU('ou=people')
DEFINE LISTENER(PORT) TRPTYPE(TCP) PORT(1415)
DEFINE SERVICE(SERVE) STARTCMD('+MQ_INSTALL_PATH+bin/x') STOPARG(+MQ_SERVER_PID+)
DEFINE COMMINFO(CAST) ENCODING(REVERSED)
DEFINE TOPIC(PRICES) TOPICSTR('prices/é ')
DEFINE SUB('to a queue') TOPICOBJ(PRICES) TOPICSTR('#') DEST(DEAD) SELECTOR('a = ''b''')
DEFINE SUB(MANAGED) TOPICSTR('x') DESTCLAS(MANAGED)
SET CHLAUTH(APP) TYPE(SSLPEERMAP) SSLPEER('CN=a') MCAUSER('app') DESCR('why')
SET CHLAUTH('*') TYPE(BLOCKADDR) ADDRLIST('10.*','::1')
SET AUTHREC OBJTYPE(QMGR) GROUP('staff') AUTHADD(CONNECT,CRT)
SET AUTHREC PROFILE('A.**') OBJTYPE(QUEUE) PRINCIPAL('o''neil') AUTHADD(ALL)
";

/// The commands of a dump. Its comments hold times and ids.
fn dump(sandbox: &Sandbox, flags: &str) -> String {
    let script = sandbox.run(&format!("dmpmqcfg -m QM1 {flags}")).expect(0, "Script ended").stdout;
    script.lines().filter(|line| !line.starts_with('*')).map(|line| format!("{line}\n")).collect()
}

#[test]
fn every_form_of_dump_makes_the_same_queue_manager_again() {
    let original = Sandbox::running();
    let long = format!(
        "DEFINE SUB(LONG) TOPICSTR(Y) DEST(DEAD) USERDATA('{}+\n{}')",
        " *".repeat(900),
        "x".repeat(1500)
    );
    original.mqsc(&format!("{CONFIGURATION}{long}")).expect(0, "All valid");
    let expected = dump(&original, "-a");
    for flags in ["-a", "-o mqsc", "-o 1line", "-a -o 2line"] {
        let copy = Sandbox::running();
        copy.mqsc(&original.run(&format!("dmpmqcfg {flags}")).stdout).expect(0, "All valid");
        assert_eq!(dump(&copy, "-a"), expected, "{flags}");
    }
    original.mqsc(&expected).expect(0, "All valid");
    assert_eq!(dump(&original, "-a"), expected);
}

#[test]
fn a_part_can_be_chosen() {
    let sandbox = Sandbox::running();
    sandbox.mqsc(CONFIGURATION).expect(0, "All valid");
    assert_eq!(
        dump(&sandbox, "-t q -n FA* -x object -o 1line"),
        "DEFINE QREMOTE('FAR') RQMNAME('QM2') RNAME('THERE') REPLACE\n"
    );
    let commands = sandbox.run("dmpmqcfg -o setmqaut -t queue");
    commands.expect(0, r"setmqaut -m 'QM1' -n 'A.**' -p 'o'\''neil' -t queue +browse +chg");
}

#[test]
fn a_password_is_shown_nowhere() {
    let sandbox = Sandbox::running();
    let script = "DEFINE AUTHINFO(L) AUTHTYPE(CRLLDAP) LDAPPWD('hunter2')\nDISPLAY AUTHINFO(L)";
    let shown = [
        sandbox.mqsc(script).expect(0, "LDAPPWD(********)").stdout,
        sandbox.run("dmpmqcfg -a").expect(0, "*  LDAPPWD('********')").stdout,
        sandbox.run("dmpmqlog -m QM1").stdout,
    ];
    assert!(shown.iter().all(|text| !text.is_empty() && !text.contains("hunter2")));
}
