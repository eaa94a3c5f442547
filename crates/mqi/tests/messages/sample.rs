//! Builds messages byte by byte, without the code under test.

use bytes::Bytes;
use mqi::{
    Descriptor, Format,
    codec::{Form, Writer},
};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

pub(crate) const BIG: i32 = 273;
pub(crate) const LITTLE: i32 = 546;

pub(crate) const MCD: &str = "<mcd><Msd>jms_text</Msd></mcd>";
pub(crate) const USR: &str = "<usr><colour>red</colour></usr>";
pub(crate) const MQPS: &str = "<mqps><Top>a/b</Top></mqps>";
pub(crate) const PSC: &str = "<psc><Command>Publish</Command></psc>";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Message {
    pub(crate) descriptor: Descriptor,
    pub(crate) data: Bytes,
}

pub(crate) fn message(format: &str, ccsid: i32, encoding: i32, data: &[u8]) -> Message {
    let format = Format::new(format);
    let descriptor = Descriptor { format, ccsid, encoding, ..Descriptor::default() };
    Message { descriptor, data: Bytes::copy_from_slice(data) }
}

pub(crate) fn hello() -> Message {
    message("MQSTR", 1208, LITTLE, b"hello")
}

pub(crate) fn written(ccsid: i32, encoding: i32, write: impl FnOnce(&mut Writer<'_>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut Writer::new(&mut bytes, Form::new(encoding, ccsid).unwrap()));
    bytes
}

pub(crate) fn padded(writer: &mut Writer<'_>, text: &str, length: usize) {
    writer.text(format!("{text:length$}").as_bytes());
}

impl Message {
    /// Puts a header with the common first 32 bytes in front. `rest` writes from the 33rd on.
    pub(crate) fn under(
        self,
        (format, identifier, version): (&str, &str, i32),
        ccsid: i32,
        encoding: i32,
        rest: impl FnOnce(&mut Writer<'_>),
    ) -> Self {
        let data = written(ccsid, encoding, |writer| {
            writer.version(identifier, version);
            writer.count(0);
            self.write_link(writer);
            writer.zeros(4);
            rest(writer);
            writer.set_count(8, writer.position());
            writer.bytes(&self.data);
        });
        message(format, ccsid, encoding, &data)
    }

    /// Puts an MQRFH2 in front, as JMS writes it.
    pub(crate) fn rfh2(self, folders: &[&str]) -> Self {
        self.rfh2_in(819, BIG, 1208, folders)
    }

    pub(crate) fn rfh2_in(
        self,
        ccsid: i32,
        encoding: i32,
        folder_ccsid: i32,
        folders: &[&str],
    ) -> Self {
        self.under(("MQHRF2", "RFH ", 2), ccsid, encoding, |writer| {
            writer.write(&folder_ccsid);
            for folder in folders {
                let start = writer.position();
                writer.count(0);
                let mut text = *folder;
                while !text.is_empty() || writer.position() % 4 != 0 {
                    match folder_ccsid {
                        1200 => writer.list(&text.encode_utf16().collect::<Vec<_>>()),
                        _ => writer.bytes(text.as_bytes()),
                    }
                    text = if writer.position() % 4 == 0 { "" } else { " " };
                }
                writer.set_count(start, writer.position() - start - 4);
            }
        })
    }

    pub(crate) fn dead_letter(self, ccsid: i32, encoding: i32) -> Self {
        let data = written(ccsid, encoding, |writer| {
            writer.version("DLH ", 1);
            writer.write(&2053);
            padded(writer, "ORDERS", 48);
            padded(writer, "QM1", 48);
            self.write_link(writer);
            writer.write(&7);
            padded(writer, "mover", 28);
            writer.text(b"2026123123595999");
            writer.bytes(&self.data);
        });
        message("MQDEAD", ccsid, encoding, &data)
    }

    pub(crate) fn transmission(self, ccsid: i32, encoding: i32) -> Self {
        let data = written(ccsid, encoding, |writer| {
            writer.version("XQH ", 1);
            padded(writer, "ORDERS", 48);
            padded(writer, "QM2", 48);
            let inner = Descriptor {
                msg_id: mqi::Id([b'A'; 24]),
                accounting_token: [b'B'; 32],
                reply_to_q: "REPLIES".into(),
                put_appl_type: 28,
                appl_origin_data: "last".into(),
                ..self.descriptor.clone()
            };
            inner.write(1, writer);
            writer.bytes(&self.data);
        });
        message("MQXMIT", ccsid, encoding, &data)
    }

    /// Overwrites bytes of the data.
    pub(crate) fn patched(mut self, offset: usize, bytes: &[u8]) -> Self {
        let mut data = self.data.to_vec();
        data[offset..][..bytes.len()].copy_from_slice(bytes);
        self.data = data.into();
        self
    }

    pub(crate) fn cut(mut self, length: usize) -> Self {
        self.data.truncate(length);
        self
    }

    pub(crate) fn with(mut self, change: impl FnOnce(&mut Descriptor)) -> Self {
        change(&mut self.descriptor);
        self
    }

    /// The message that an operation makes of this one.
    pub(crate) fn after(&self, operation: impl FnOnce(&mut Descriptor, Bytes) -> Bytes) -> Self {
        let mut descriptor = self.descriptor.clone();
        let data = operation(&mut descriptor, self.data.clone());
        Self { descriptor, data }
    }

    fn write_link(&self, writer: &mut Writer<'_>) {
        writer.list(&[self.descriptor.encoding, self.descriptor.ccsid]);
        writer.write(&self.descriptor.format);
    }
}

/// The same cases on every run, unless `PROPTEST_RNG_SEED` asks for others.
pub(crate) fn seeded() -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1414);
    }
    config
}

/// A string under a few valid headers.
pub(crate) fn chains() -> impl Strategy<Value = Message> {
    use proptest::sample::{select, subsequence};
    let folders = subsequence(vec![MCD, PSC, MQPS, USR, "<usr/>", ""], 0..4);
    let header = (0..5, select(&[819, 1208, 500]), select(&[BIG, LITTLE]), folders);
    prop::collection::vec(header, 0..4).prop_map(|headers| {
        headers.into_iter().fold(hello(), |inner, (kind, ccsid, encoding, folders)| match kind {
            0 => inner.dead_letter(ccsid, encoding),
            1 => inner.transmission(ccsid, encoding),
            2 => inner.rfh2_in(ccsid, encoding, 1200, &folders),
            _ => inner.rfh2_in(ccsid, encoding, 1208, &folders),
        })
    })
}

/// Messages with some bytes overwritten, and often cut short.
pub(crate) fn damaged(messages: impl Strategy<Value = Message>) -> impl Strategy<Value = Message> {
    let byte = prop_oneof![any::<u8>(), Just(0), Just(0xff), Just(b'<')];
    let damage = prop::collection::vec((any::<Index>(), byte), 0..6);
    (messages, damage, any::<Option<Index>>()).prop_map(|(message, damage, end)| {
        let length = message.data.len();
        let message =
            damage.iter().fold(message, |m, (at, byte)| m.patched(at.index(length), &[*byte]));
        message.cut(end.map_or(length, |end| end.index(length)))
    })
}
