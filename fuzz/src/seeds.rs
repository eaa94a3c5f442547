//! Sound inputs, made by our own encoders, for each target to start from.

use std::sync::Arc;

use bytes::Bytes;
use cluster::{Declaration, Owner, Receiver, Repository, Subject};
use engine::{Engine, Hobj, Identity, OpenRequest, PutRequest, Time, Tuning};
use mqi::{consts::*, *};
use objects::{Kind, Object};
use wire::{Body, Call, Conversation, Encoder, Frame, Get, Open, Put, Verb, transfer::Flow};

/// A target's name, its function and its seeds.
pub type Target = (&'static str, fn(&[u8]), Vec<Vec<u8>>);

/// Every target.
pub fn targets() -> [Target; 8] {
    let texts = |texts: &[&str]| texts.iter().map(|text| text.as_bytes().to_vec()).collect();
    let scripts = [
        "DEFINE QLOCAL('a''b') +\n* note\n  MAXDEPTH(5) DESCR('x') NOSHARE LIKE(Q) REPLACE;",
        "DIS Q(A*) WHERE(CURDEPTH GT 0) ALL\nALTER CHL(C) CHLTYPE(SVRCONN) COMPMSG(RLE,NONE)",
        "DEFINE SUB('s') TOPICSTR('a/#') DEST(Q) DESTCORL(00FF)\nDELETE QL(Q) PURGE",
    ];
    let selectors = [
        "colour LIKE 'r_d!%' ESCAPE '!' AND (size + 1) * 2.5e1 BETWEEN 0x10 AND 99L",
        "NOT JMSCorrelationID IN ('a', 'b') OR JMSPriority <> -4 OR Root.MQMD.MsgId = 0x\"AB\" OR x IS NULL",
    ];
    [
        ("protocol", crate::protocol, frames()),
        ("channel", crate::channel, vec![batch()]),
        ("cluster", crate::cluster, letters()),
        ("mqsc", crate::mqsc, texts(&scripts)),
        ("selector", crate::selector, texts(&selectors)),
        ("rfh2", crate::rfh2, vec![message().into()]),
        ("pcf", crate::pcf, vec![admin::escape("DISPLAY QMGR").1]),
        ("log", crate::log, vec![records(), vec![1; 500], vec![2, 1, 32, 80, 9]]),
    ]
}

pub(crate) fn message() -> Bytes {
    let mut descriptor = crate::described(MQFMT_STRING);
    let folders = [
        "<jms><Cid>a&amp;b</Cid></jms>",
        "<usr><colour>red</colour><size dt='i4'>7</size><x xsi:nil='true'/></usr>",
        "<a content='properties'><b><c dt=\"bin.hex\">AB</c></b></a>",
    ];
    folders
        .iter()
        .fold("body".into(), |data, folder| properties::with_folder(&mut descriptor, &data, folder))
}

/// A full repository with one queue, which is about to greet another.
pub(crate) fn repository(name: &str, contact: &str) -> Repository {
    let channel = Arc::new(Object::new(Kind::ClusterReceiver, name));
    let receiver = Receiver { channel, is_repository: true, is_suspended: false };
    let queue = Arc::new(Object::new(Kind::LocalQueue, "Q").with(MQIA_CLWL_Q_RANK, 3));
    let adverts = [
        (Subject::Channel(name.into()), cluster::Body::Receiver(receiver)),
        (Subject::Queue("Q".into()), cluster::Body::Definition(queue)),
    ];
    let mut repository = Repository::new("C", Owner { name: name.into(), id: name.into() });
    repository
        .declare(0, Declaration { adverts: adverts.into(), contacts: [contact.into()].into() });
    repository
}

fn letters() -> Vec<Vec<u8>> {
    let letters = repository("QM2", "QM1").take_output().letters;
    assert!(!letters.is_empty());
    letters.iter().map(|(_, letter)| letter.encode()).collect()
}

fn frames() -> Vec<Vec<u8>> {
    let put = |bytes: usize| {
        Put::new(Descriptor::default(), PutMessageOptions::default(), vec![7; bytes].into())
    };
    let object = ObjectDescriptor {
        version: 4,
        selection_string: VariableString::new("a = 1"),
        ..ObjectDescriptor::default()
    };
    let verbs = [
        Verb::Connect(Box::new(wire::Connect::new("QM1".into(), "fuzz".into(), 17))),
        Verb::Open(Box::new(Open::new(object.clone(), OpenOptions::OUTPUT))),
        Verb::Put(Box::new(put(1500))),
        Verb::Put1(Box::new(object), Box::new(put(8))),
        Verb::Get(Box::new(Get::new(Descriptor::default(), GetMessageOptions::default(), 4096))),
        Verb::Commit,
    ];
    let encode = |verb| {
        let mut bytes = Vec::new();
        let frame = Frame::new(Conversation::FIRST, 0, Body::Call(Call { handle: 2, verb }));
        Encoder::new(&crate::agreed()).encode(&frame, &mut bytes);
        bytes
    };
    verbs.map(encode).into()
}

/// A checkpoint with a page and a unit of work, and then some of the log.
fn records() -> Vec<u8> {
    let (mut engine, now) = (Engine::new(Tuning::default()), Time(0));
    let wanted = ["QM1", "SYSTEM.DEFAULT.LOCAL.QUEUE", "SYSTEM.BASE.TOPIC"];
    for object in
        admin::default_objects("QM1").into_iter().filter(|object| wanted.contains(&&*object.name))
    {
        engine.define(now, object, false).expect("the default objects are sound");
    }
    engine.start(now);
    let connection =
        engine.connect(now, &Name::BLANK, Identity::privileged()).expect("anybody may connect");
    let request = OpenRequest::queue(wanted[1], OpenOptions::OUTPUT);
    let hobj: Hobj = engine.open(now, connection, &request).expect("the queue exists").hobj;
    let put = |engine: &mut Engine| {
        let descriptor = &mut Descriptor { persistence: MQPER_PERSISTENT, ..Descriptor::default() };
        engine
            .put(
                now,
                connection,
                hobj,
                PutRequest::new(descriptor, PutOptions::SYNCPOINT, "x".into()),
            )
            .expect("the put is sound");
    };
    put(&mut engine);
    engine.take_records(&mut Vec::new());
    let mut bytes = [vec![0], engine.snapshot().state()].concat();
    put(&mut engine);
    engine.commit(now, connection);
    let mut records = Vec::new();
    engine.take_records(&mut records);
    records
        .iter()
        .for_each(|record| record.encode(&mut bytes).expect("writing to memory cannot fail"));
    bytes
}

fn batch() -> Vec<u8> {
    let (remote_q_name, remote_q_mgr_name) = ("Q".into(), "QM2".into());
    let descriptor = Descriptor { msg_flags: MQMF_MSG_IN_GROUP, ..Descriptor::default() };
    let header = headers::TransmissionHeader { remote_q_name, remote_q_mgr_name, descriptor };
    let data = header.prepend(vec![0; 600].into());
    let mut bytes = Vec::new();
    for flow in [
        Flow::Resync { committed: (1, 1), doubt: Some((2, 2)) },
        Flow::Message { luwid: 3, sequence: 3, data, ends_batch: false },
        Flow::Confirm { luwid: 3 },
    ] {
        flow.write(1024, &mut bytes);
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The checks are the targets' own assertions, and that nothing panics.
    #[test]
    fn every_target_takes_its_seeds_whole_and_cut_short() {
        for (name, target, seeds) in targets() {
            assert!(!seeds.is_empty(), "{name} has no seed");
            for seed in seeds {
                (0..=seed.len()).for_each(|length| target(&seed[..length]));
            }
        }
    }
}
