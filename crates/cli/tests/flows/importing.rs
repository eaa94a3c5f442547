//! Endpoints from policies and DataPower files, and back to policies.

use crate::{
    fixture::{Manager, Runner},
    sandbox::Sandbox,
};

const GATEWAY: &str = r#"top; configure terminal;
%if% available "idg-mq-qm"
idg-mq-qm "gateway"
  summary "The \"main\" one"
  hostname 127.0.0.1(PORT)
  channel-name "DEV.APP.SVRCONN"
  heartbeat 300
  cache-timeout 30
  automatic-backout
  backout-threshold 2
  backout-queue "DEV.QUEUE.3"
  no convert
  ssl-cipher none
  xml-manager default
exit
%endif%

mq-qm secure
  admin-state disabled
  hostname 127.0.0.1(PORT)
  ssl-client profile
  units-of-work 0
exit

source-idg-mq "poller"
  queue-manager gateway
exit
"#;

const POLICY: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<policies>
  <policy policyType="MQEndpoint" policyName="bus" policyTemplate="MQEndpoint">
    <connection>CLIENT</connection>
    <destinationQueueManagerName>QM1</destinationQueueManagerName>
    <queueManagerHostname>127.0.0.1</queueManagerHostname>
    <listenerPortNumber>PORT</listenerPortNumber>
    <channelName>DEV.APP.SVRCONN</channelName>
    <CCDTUrl></CCDTUrl>
    <securityIdentity></securityIdentity>
    <useSSL>false</useSSL>
    <SSLPeerName></SSLPeerName>
    <SSLCipherSpec></SSLCipherSpec>
    <SSLCertificateLabel></SSLCertificateLabel>
    <MQApplName>R&amp;D</MQApplName>
    <reconnectOption>queueManager</reconnectOption>
  </policy>
</policies>
"#;

#[test]
fn imported_endpoints_run_and_what_is_lost_is_named() {
    let sandbox = Sandbox::new();
    let qm = Manager::start(&sandbox, "QM1");
    let port = qm.address.port().to_string();
    sandbox.write("old.cfg", GATEWAY.replace("PORT", &port).replace('\n', "\r\n"));
    sandbox.write("bus.policyxml", format!("\u{feff}{}", POLICY.replace("PORT", &port)));
    let text = "import = ['old.cfg', 'bus.policyxml']
        [endpoints.bus]
        retry_interval = 1
        [flows.move]
        from = { endpoint = 'gateway', queue = 'DEV.QUEUE.1' }
        steps = [{ put = 'DEV.QUEUE.2', endpoint = 'bus' }, { route = [{ when = 'JMSRedelivered', steps = [] }] }]";
    let runner = Runner::start(&sandbox, text);
    let checked = runner.command("check").expect(0, "3 endpoints, 1 flow");
    for words in [
        "old.cfg:8: warning: cache_timeout must be greater than heartbeat",
        "old.cfg:14: warning: xml-manager is not carried over",
        "old.cfg:21: warning: ssl-client profile is not carried over",
        "old.cfg:22: warning: units_of_work is 0",
        "old.cfg:25: warning: source-idg-mq poller is not carried over",
    ] {
        assert!(checked.stderr.contains(words), "{checked:#?}");
    }
    // The file is silent on units of work, so a message outlives its first failure.
    qm.put("DEV.QUEUE.1", ["m"]);
    assert_eq!(qm.take_texts("DEV.QUEUE.2", 1), ["m"]);
    assert_eq!((runner.count("move", "failures"), qm.depth("DEV.QUEUE.2")), (1, 0));
    assert_eq!(runner.status()["endpoints"]["gateway"]["summary"], "The \"main\" one");
    runner.await_state("secure", "down", "disabled");

    runner.command("export bus").expect(0, "retry_interval").prints(&POLICY.replace("PORT", &port));
    runner.command("start secure").expect(0, "started");
    runner.await_state("secure", "down", "TLS needs a key store");
    runner.command("save").expect(0, "saved");
    assert!(sandbox.read("flows.toml").contains("[endpoints.secure]\nenabled = true"));
}

#[test]
fn each_kind_of_endpoint_survives_export_and_import() {
    let sandbox = Sandbox::new();
    for keys in [
        "local = \"QM1\"\n",
        "ccdt = \"file:///etc/table.json\"\nqueue_manager = \"*GROUP\"\nreconnect = \"enabled\"\n",
        "host = \"a(1),b(2)\"\nchannel = \"C\"\nreconnect = \"default\"\nsecurity_identity = \"me\"\n\
         peer_name = \"CN=QM1\"\ncipher = \"ANY_TLS13\"\n",
    ] {
        sandbox.write("f.toml", format!("[endpoints.e]\n{keys}"));
        sandbox.write("e.policyxml", sandbox.run("flows export f.toml e").expect(0, "").stdout);
        sandbox.run("flows import e.policyxml").expect(0, keys);
    }
    sandbox.write("e.policyxml", "<policies>\n<policy>");
    sandbox.run("flows import e.policyxml").expect(1, "this is not XML");
    sandbox.run("flows import f.toml").expect(1, "there is no MQEndpoint policy");
}
