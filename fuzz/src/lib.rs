//! What each fuzz target does with its input. None may panic, hang or run out of memory.

mod seeds;

use std::sync::Arc;

use admin::mqsc::{self as script, Entry, Script};
use bytes::Bytes;
use cluster::Letter;
use engine::{Engine, Page, Record, Time, Tuning};
use mqi::{Descriptor, GetOptions, consts::*, headers, properties};
use selector::Selector;
use store::{Layout, LogSettings, sim::SimDisk};
use wire::{
    Agreed, Decoder, Encoder,
    transfer::{Flow, FlowReader},
};

pub use seeds::{Target, targets};

fn agreed() -> Agreed {
    Agreed {
        level: 17,
        transmission_bytes: 1024,
        message_bytes: 1 << 20,
        conversations: 10,
        ..Agreed::default()
    }
}

/// A socket's bytes. Whatever decodes must also encode.
pub fn protocol(mut input: &[u8]) {
    let (mut decoder, encoder) = (Decoder::new(), Encoder::new(&agreed()));
    decoder.agree(&agreed());
    while let Ok((consumed, Some(frame))) = decoder.decode(input) {
        input = &input[consumed..];
        encoder.encode(&frame, &mut Vec::new());
    }
}

/// The bytes of a channel between queue managers. Each message's header is then read.
pub fn channel(mut input: &[u8]) {
    let mut reader = FlowReader::default();
    reader.message_bytes_max = 1 << 20;
    while let Ok((consumed, Some(flow))) = reader.read(input) {
        input = &input[consumed..];
        if let Flow::Message { data, .. } = &flow {
            _ = headers::TransmissionHeader::take(headers::TransmissionHeader::CONTENT, data);
        }
        flow.write(1024, &mut Vec::new());
    }
}

/// A message on the cluster command queue, which a full repository then acts on.
pub fn cluster(input: &[u8]) {
    if let Ok(letter) = Letter::decode(input) {
        let mut repository = seeds::repository("QM1", "QM2");
        repository.receive(1, letter);
        repository.tick(repository.next_tick());
        repository.take_output().letters.iter().for_each(|(_, letter)| _ = letter.encode());
    }
}

/// A script. Each command that parses must print as one that parses to the same.
pub fn mqsc(input: &[u8]) {
    for entry in Script::new(input).map_while(Result::ok) {
        if let Entry::Command(statement) = entry
            && let Ok(command) = statement.text.and_then(|text| script::parse(&text))
        {
            assert_eq!(script::parse(&script::print(&command)).ok(), Some(command));
        }
    }
}

/// A selector, which is then tried on a message.
pub fn selector(input: &[u8]) {
    match Selector::parse(&String::from_utf8_lossy(input)) {
        Ok(Some(selector)) => {
            _ = selector.matches(&described(MQFMT_RF_HEADER_2), &seeds::message())
        }
        Ok(None) => {}
        Err(error) => _ = error.to_string(),
    }
}

/// A message that starts with an MQRFH2, through all that a put, a publication and a get do to it.
pub fn rfh2(input: &[u8]) {
    let (descriptor, data) = (described(MQFMT_RF_HEADER_2), Bytes::copy_from_slice(input));
    _ = properties::check(&descriptor, &data);
    for name in ["colour", "jms.Cid", "a.b.c", "mqps.Top"] {
        _ = properties::get(&descriptor, &data, name);
    }
    for options in [GetOptions::empty(), GetOptions::NO_PROPERTIES] {
        let view = properties::View::new(options, MQPROP_COMPATIBILITY);
        assert_eq!(
            view.length(&descriptor, &data),
            view.apply(&mut descriptor.clone(), data.clone()).len()
        );
    }
    properties::with_folder(&mut descriptor.clone(), &data, "<mqps><Top>t</Top></mqps>");
    headers::report_length(&descriptor, &data);
    convert(&descriptor, &data);
}

/// A message on the command queue.
pub fn pcf(input: &[u8]) {
    let descriptor = described(MQFMT_ADMIN);
    if let Ok(message) = mqi::pcf::Message::decode(input, descriptor.encoding, descriptor.ccsid) {
        message.encode();
    }
    admin::Request::decode(&descriptor, input);
    convert(&descriptor, &Bytes::copy_from_slice(input));
}

/// Stored bytes. The first chooses what the rest is: records that passed their checksums, a page
/// that did, or changes to a sound store's files.
pub fn log(input: &[u8]) {
    match input.split_first() {
        Some((0, records)) => {
            let mut engine = Engine::new(Tuning::default());
            if engine.restore(records).is_ok() {
                engine.start(Time(0));
            }
        }
        Some((1, page)) => read_page(page),
        Some((2, changes)) => _ = recover_after(changes),
        _ => {}
    }
}

fn recover_after(changes: &[u8]) -> store::Result<()> {
    let disk = Arc::new(SimDisk::new(0));
    let layout = Layout { data_dir: "/data".into(), log_dir: "/log".into() };
    let settings =
        LogSettings { segment_bytes: 256 << 10, primary: 2, secondary: 1, is_linear: false };
    store::create(disk.clone(), &layout, &settings, b"state")?;
    let mut log = store::open(disk.clone(), &layout, &settings)?.finish()?.log;
    let written = [&[1; 10][..], &[2; 5000], &[3; 100]];
    written
        .iter()
        .try_for_each(|record| log.append(|out| out.write_all(record)).and_then(|()| log.sync()))?;
    drop(log);
    let files = disk.files();
    for &[file, high, low, byte] in changes.as_chunks().0 {
        _ = disk.tamper(&files[usize::from(file) % files.len()], |bytes| {
            if let Some(place) = bytes.get_mut(usize::from(u16::from_be_bytes([high, low]))) {
                *place = byte;
            }
        });
    }
    let mut recovery = store::open(disk, &layout, &settings)?;
    let mut expected = written.into_iter();
    while let Some(record) = recovery.next_record()? {
        assert_eq!(Some(record), expected.next(), "a damaged record was replayed");
        _ = Record::decode(record);
    }
    Ok(())
}

fn described(format: &str) -> Descriptor {
    Descriptor { format: format.into(), ccsid: 1208, ..Descriptor::default() }
}

fn convert(descriptor: &Descriptor, data: &Bytes) {
    for ccsid in [500, 1200, 943] {
        mqi::convert(&mut descriptor.clone(), data.clone(), ccsid, MQENC_NORMAL, 4096, true);
    }
}
/// Reads a page whole, and then its last message alone.
fn read_page(bytes: &[u8]) {
    let Ok(page) = Page::decode(bytes) else { return };
    let Some(&(position, _)) = page.messages().last() else { return };
    Page::pick(engine::PageId(0), position, |part| {
        Some(bytes.get(part.start..part.end.min(bytes.len()))?.to_vec())
    });
}
