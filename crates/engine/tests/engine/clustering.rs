//! Cluster queues, aliases and topics, between real engines.

use engine::*;
use mqi::{consts::*, headers::TransmissionHeader, *};
use objects::{Kind, Namespace, Object, Value};

use crate::{
    estate::{Estate, channel, shared},
    rig::{App, alias, by_correl_id, for_each_recovery, id, local},
};

const AS_DEFINED: OpenOptions = OpenOptions::empty();

/// `G` has no queue `Q`, and `X` and `Y` each have one.
fn gateway() -> (Estate, App) {
    let mut estate = Estate::with(&["G", "X", "Y"]);
    estate.define(&["X", "Y"], shared("Q"));
    let app = estate.open("G", "Q", AS_DEFINED).unwrap();
    (estate, app)
}

fn at(queue: &str, queue_manager: &str, options: OpenOptions) -> OpenRequest {
    OpenRequest {
        queue_manager: queue_manager.into(),
        ..OpenRequest::queue(queue, OpenOptions::OUTPUT | options)
    }
}

/// Has a channel with a privileged user bring a message to `G`.
fn bring(
    estate: &mut Estate,
    channel: &str,
    [queue, queue_manager]: [&str; 2],
    descriptor: Descriptor,
    data: &[u8],
) -> Result<(), Reason> {
    let (rig, key) = (estate.on("G"), ChannelKey { channel: channel.into(), partner: "Z".into() });
    let identity = Identity { channel: channel.into(), ..Identity::privileged() };
    let connection = rig.engine.connect(rig.now, &Name::BLANK, identity)?;
    rig.engine.claim_channel(rig.now, connection, &key)?;
    let (remote_q_name, remote_q_mgr_name) = (queue.into(), queue_manager.into());
    let header = TransmissionHeader { remote_q_name, remote_q_mgr_name, descriptor };
    let arrival = &mut Arrival { header, data: data.to_vec().into(), syncpoint: false };
    rig.engine.put_arrival(rig.now, connection, arrival, None, false)
}

#[test]
fn groups_that_a_channel_brings_to_a_gateway_stay_together() {
    let (mut estate, _) = gateway();
    estate.define(&["X", "Y"], shared("Q").with(MQIA_DEF_BIND, MQBND_BIND_ON_GROUP));
    for (text, group, msg_seq_number) in [("a", 1, 1), ("b", 1, 2), ("x", 2, 1), ("c", 1, 3)] {
        let (group_id, msg_flags) = (id(group), MQMF_MSG_IN_GROUP);
        let part = Descriptor { group_id, msg_seq_number, msg_flags, ..Descriptor::default() };
        bring(&mut estate, "IN", ["Q", ""], part, text.as_bytes()).unwrap();
    }
    assert_eq!(estate.arrivals(["X", "Y"], "Q"), ["abc", "x"]);
}

#[test]
fn a_letter_comes_only_by_a_receiver_of_its_cluster() {
    let (mut estate, _) = gateway();
    estate.define(&["G"], channel(Kind::ClusterReceiver, "G.D", "D"));
    estate.define(&["G"], local("HERE"));
    let from = cluster::Owner { name: "Z".into(), id: "Z".into() };
    let (adverts, content) = (Vec::new(), cluster::Content::News);
    let letter = cluster::Letter { cluster: "C".into(), from, adverts, content }.encode();
    for to in ["", "X"].map(|member| [CLUSTER_COMMAND_QUEUE, member]) {
        let brought = bring(&mut estate, "TO.G.D", to, Descriptor::default(), &letter);
        assert_eq!(brought, Err(Reason::NOT_AUTHORIZED));
    }
    let with_report = Descriptor {
        report: MQRO_COA_WITH_FULL_DATA,
        reply_to_q: CLUSTER_COMMAND_QUEUE.into(),
        ..Descriptor::default()
    };
    bring(&mut estate, "TO.G.D", ["HERE", ""], with_report, &letter).unwrap();
    assert_eq!(estate.on("G").depth(CLUSTER_COMMAND_QUEUE), 0);
    let to = [CLUSTER_COMMAND_QUEUE, ""];
    bring(&mut estate, "TO.G", to, Descriptor::default(), &letter).unwrap();
    assert_eq!(estate.on("G").depth(CLUSTER_COMMAND_QUEUE), 1);
}

#[test]
fn the_binding_says_how_often_an_instance_is_chosen() {
    let (mut estate, not_fixed) = gateway();
    estate.put("G", not_fixed, "1234");
    assert_eq!(estate.arrivals(["X", "Y"], "Q"), ["13", "24"]);

    let on_open = estate.open("G", "Q", OpenOptions::BIND_ON_OPEN).unwrap();
    estate.put("G", on_open, "123");
    assert_eq!(estate.arrivals(["X", "Y"], "Q"), ["123", ""]);

    let on_group = estate.open("G", "Q", OpenOptions::BIND_ON_GROUP).unwrap();
    for (text, msg_flags) in
        ["a", "b", "c", "d"].into_iter().zip([MQMF_MSG_IN_GROUP, MQMF_LAST_MSG_IN_GROUP].repeat(2))
    {
        let descriptor = &mut Descriptor { msg_flags, ..Descriptor::default() };
        estate.on("G").put_with(on_group, descriptor, PutOptions::LOGICAL_ORDER, text).unwrap();
    }
    assert_eq!(estate.arrivals(["X", "Y"], "Q"), ["cd", "ab"]);
}

#[test]
fn the_instance_here_is_preferred_unless_clwluseq_says_otherwise() {
    let (mut estate, _) = gateway();
    let app = estate.open("X", "Q", AS_DEFINED).unwrap();
    estate.put("X", app, "12");
    estate.define(&["X"], shared("Q").with(MQIA_INHIBIT_PUT, MQQA_PUT_INHIBITED));
    estate.put("X", app, "3");
    assert_eq!(estate.arrivals(["X", "Y"], "Q"), ["12", "3"]);

    estate.define(&["X"], shared("Q").with(MQIA_CLWL_USEQ, MQCLWL_USEQ_ANY));
    let named = estate.open_as("X", Identity::privileged(), &at("Q", "X", AS_DEFINED)).unwrap();
    estate.put("X", named, "ab");
    estate.put("X", app, "....");
    assert_eq!(estate.arrivals(["X", "Y"], "Q"), ["ab..", ".."]);
}

#[test]
fn a_queue_elsewhere_gives_its_defaults_and_can_only_be_put_to_or_inquired_on() {
    let (mut estate, app) = gateway();
    estate.define(&["X", "Y"], shared("Q").with(MQIA_DEF_PRIORITY, 7));
    estate.put("G", app, "1");
    estate.settle();
    let reader = estate.on("X").app("Q");
    let got =
        crate::rig::delivery(estate.on("X").request(reader, &GetRequest::new(GetOptions::empty())));
    assert_eq!(got.unwrap().descriptor().priority, 7);

    let App { connection, hobj } = estate.open("G", "Q", OpenOptions::INQUIRE).unwrap();
    let answer = estate.on("G").engine.inquire(
        connection,
        hobj,
        &[MQIA_Q_TYPE, MQIA_DEF_PRIORITY, MQIA_MAX_Q_DEPTH],
    );
    assert_eq!(answer.unwrap().integers, [MQQT_CLUSTER, 7, MQIAV_NOT_APPLICABLE]);
    for (queue, options) in [("Q", OpenOptions::BROWSE), ("NONE", AS_DEFINED)] {
        assert_eq!(estate.open("G", queue, options).unwrap_err(), Reason::UNKNOWN_OBJECT_NAME);
    }
    estate.define(&["X", "Y"], shared("Q").with(MQIA_INHIBIT_PUT, MQQA_PUT_INHIBITED));
    assert_eq!(estate.open("G", "Q", AS_DEFINED).unwrap_err(), Reason::CLUSTER_PUT_INHIBITED);
}

#[test]
fn aliases_and_members_names_lead_through_the_cluster() {
    let (mut estate, _) = gateway();
    let of_queue_manager = |name, target: &str| {
        Object::new(Kind::RemoteQueue, name).with(MQCA_REMOTE_Q_MGR_NAME, target)
    };
    estate.define(&["G"], alias("ALIAS", "Q"));
    estate.define(&["G"], of_queue_manager("ANY", ""));
    estate.define(&["X", "Y"], of_queue_manager("POOL", "").with(MQCA_CLUSTER_NAME, "C"));
    for (queue, queue_manager, expected) in [
        ("ALIAS", "", ["1", "2"]),
        ("Q", "ANY", ["1", "2"]),
        ("Q", "POOL", ["1", "2"]),
        ("Q", "Y", ["", "12"]),
    ] {
        let request = at(queue, queue_manager, OpenOptions::BIND_NOT_FIXED);
        let app = estate.open_as("G", Identity::privileged(), &request).unwrap();
        estate.put("G", app, "12");
        assert_eq!(estate.arrivals(["X", "Y"], "Q"), expected, "{queue} at {queue_manager}");
    }
}

#[test]
fn only_messages_that_are_neither_bound_nor_in_a_batch_are_sent_elsewhere() {
    let (mut estate, free) = gateway();
    let bound = estate.open("G", "Q", OpenOptions::BIND_ON_OPEN).unwrap();
    estate.put("G", free, "123456");
    estate.put("G", bound, "b");
    let sender = estate.on("G").app(CLUSTER_TRANSMISSION_QUEUE);
    estate
        .on("G")
        .request(sender, &by_correl_id(GetOptions::SYNCPOINT, channel_correl_id("TO.X")))
        .unwrap();

    estate.set_down("X", true);
    estate.reallocate("G", "X");
    estate.put("G", free, "78");
    assert_eq!(estate.arrivals(["Y"], "Q"), ["1354678"]);

    let rig = estate.on("G");
    rig.engine.backout(rig.now, sender.connection);
    estate.set_down("X", false);
    assert_eq!(estate.arrivals(["X"], "Q"), ["2b"]);
}

#[test]
fn what_was_learnt_survives_a_restart_while_the_full_repositories_are_down() {
    for_each_recovery(|recovery| {
        let (mut estate, _) = gateway();
        let rig = estate.on("Y");
        rig.engine.suspend_in_cluster(rig.now, "C", true);
        estate.settle();
        ["A", "B"].into_iter().for_each(|name| estate.set_down(name, true));
        ["G", "Y"].into_iter().for_each(|name| estate.on(name).restart_from(recovery));

        let app = estate.open("G", "Q", AS_DEFINED).unwrap();
        estate.put("G", app, "12");
        assert_eq!(estate.arrivals(["X", "Y"], "Q"), ["12", ""]);
        assert_eq!(
            estate.open("G", "NEW", AS_DEFINED).unwrap_err(),
            Reason::CLUSTER_RESOLUTION_ERROR
        );
    });
}

#[test]
fn a_member_of_two_clusters_tells_neither_of_the_other_and_can_be_their_gateway() {
    let (mut estate, _) = gateway();
    estate.add("Z", "D", [channel(Kind::ClusterReceiver, "Z", "D"), local("UNUSED")]);
    let both = Value::Texts(vec!["C".into(), "D".into()]);
    estate.define(&["G"], Object::new(Kind::Namelist, "BOTH").with(MQCA_NAMES, both));
    estate.define(
        &["G"],
        channel(Kind::ClusterReceiver, "G", "").with(MQCA_CLUSTER_NAMELIST, "BOTH"),
    );
    estate.define(&["G"], channel(Kind::ClusterSender, "Z", "D"));
    estate.define(&["G"], alias("BRIDGE", "Q").with(MQCA_CLUSTER_NAME, "D"));
    assert_eq!(estate.open("Z", "Q", AS_DEFINED).unwrap_err(), Reason::UNKNOWN_OBJECT_NAME);

    let app = estate.open("Z", "BRIDGE", AS_DEFINED).unwrap();
    estate.put("Z", app, "12");
    assert_eq!(estate.arrivals(["X", "Y"], "Q"), ["1", "2"]);
}

#[test]
fn a_caller_needs_a_right_on_the_queue_or_on_the_member_that_it_names() {
    let (mut estate, _) = gateway();
    let grant = |object_type: i32, profile: &str| {
        (Object::new(Kind::Authority, profile).with(MQIACF_OBJECT_TYPE, object_type))
            .with(MQCACF_AUTH_PROFILE_NAME, profile)
            .with(MQIACF_ENTITY_TYPE, MQZAET_PRINCIPAL)
            .with(MQCACF_ENTITY_NAME, "app")
            .with(MQIACF_AUTHORIZATION_LIST, Value::Ints(vec![MQAUTH_CONNECT, MQAUTH_OUTPUT]))
    };
    let app = Identity {
        principal: Principal { user: "app".into(), groups: Vec::new() },
        ..Identity::default()
    };
    let allowed = |estate: &mut Estate| {
        [("Q", ""), ("Q", "X"), (CLUSTER_COMMAND_QUEUE, "X")].map(|(queue, queue_manager)| {
            estate.open_as("G", app.clone(), &at(queue, queue_manager, AS_DEFINED)).is_ok()
        })
    };
    estate.define(&["G"], grant(MQOT_Q_MGR, engine::profile::SELF));
    assert_eq!(allowed(&mut estate), [false; 3]);
    estate.define(&["G"], grant(MQOT_Q, "Q"));
    assert_eq!(allowed(&mut estate), [true, false, false]);
    estate.define(&["G"], grant(MQOT_REMOTE_Q_MGR_NAME, "X"));
    assert_eq!(allowed(&mut estate), [true, true, false]);

    // This is how IBM's client finds out that a temporary queue has to be made again.
    for (caller, member) in [(app.clone(), "X"), (app, "Y"), (Identity::privileged(), "Y")] {
        let opened = estate.open_as("G", caller, &at("AMQ.1", member, OpenOptions::INQUIRE));
        assert_eq!(opened.err(), Some(Reason::UNKNOWN_REMOTE_Q_MGR));
    }
}

#[test]
fn a_publication_on_a_cluster_topic_reaches_each_subscriber_once() {
    for_each_recovery(|recovery| {
        let mut estate = Estate::with(&["G", "X", "Y"]);
        let subscription = |name, topic: &str| {
            (Object::new(Kind::Subscription, name).with(MQCA_TOPIC_STRING, topic))
                .with(MQCACF_DESTINATION, "IN")
                .with(MQIACF_PUBSUB_PROPERTIES, MQPSPROP_NONE)
        };
        estate.define(&["G", "X", "Y"], local("IN"));
        estate.define(&["G", "X"], subscription("ALL", "#"));
        estate.define(&["Y"], subscription("ONE", "news/a"));
        estate.define(
            &["Y"],
            subscription("HOME", "news/#").with(MQIACF_SUBSCRIPTION_SCOPE, MQTSCOPE_QMGR),
        );
        let topic = Object::new(Kind::Topic, "NEWS").with(MQCA_TOPIC_STRING, "news");
        estate.define(&["A"], topic.with(MQCA_CLUSTER_NAME, "C"));
        estate.on("G").restart_from(recovery);
        let publish = |estate: &mut Estate, object, string: &str, text| {
            let request = OpenRequest {
                object_type: MQOT_TOPIC,
                topic_string: string.into(),
                ..at(object, "", AS_DEFINED)
            };
            let app = estate.open_as("G", Identity::privileged(), &request).unwrap();
            estate.put("G", app, text);
        };

        publish(&mut estate, "NEWS", "a", "1");
        publish(&mut estate, "", "news/b", "2");
        publish(&mut estate, "", "gossip", "3");
        assert_eq!(estate.arrivals(["G", "X", "Y"], "IN"), ["123", "12", "1"]);

        estate.on("A").engine.delete(Namespace::Topic, "NEWS", false).unwrap();
        estate.settle();
        publish(&mut estate, "", "news/a", "4");
        assert_eq!(estate.arrivals(["G", "X", "Y"], "IN"), ["4", "", ""]);
    });
}
