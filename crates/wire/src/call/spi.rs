//! The private calls that IBM's Java clients make beside the MQI.
//!
//! After three integers come two blocks, each with an identifier, a version and a length: one that
//! travels both ways, and then the input or the output.

use mqi::{
    Id, Reason,
    codec::{Error, Reader, Writer},
    layout,
};

use super::Direction;
use crate::{Open, Put, SpiSubscribe};

const QUERY: i32 = 1;
const PUT: i32 = 2;
const RESERVE: i32 = 6;
const SUBSCRIBE: i32 = 7;
const NOTIFY: i32 = 11;
const OPEN: i32 = 12;

/// The identifiers of a verb's blocks: both ways, input and output.
fn identifiers(verb: i32) -> Option<[&'static str; 3]> {
    Some(match verb {
        QUERY => ["SPQU", "SPQI", "SPQO"],
        PUT => ["SPPU", "SPPI", "SPPO"],
        RESERVE => ["SPRU", "SPRI", "SPRO"],
        SUBSCRIBE => ["SPBU", "SPBI", "SPBO"],
        NOTIFY => ["SPNU", "SPNI", "SPNO"],
        OPEN => ["SPOU", "SPOI", "SPOO"],
        _ => return None,
    })
}

/// A private call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spi {
    /// The version of the output block.
    pub output_version: i32,
    /// The client's guess at the size of the reply, which repeats it and need not keep to it.
    pub reply_size: i32,
    /// The version of the block that travels both ways.
    pub shared_version: i32,
    /// Only in the call: the version of the input block.
    pub input_version: i32,
    /// What to do.
    pub verb: SpiVerb,
}

/// What a private call asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SpiVerb {
    /// Which versions of the verbs to use. The answer is [`SpiOffer::TABLE`].
    Query(Vec<SpiOffer>),
    /// A put with a delivery delay. It is always answered, even with ASYNC_RESPONSE.
    Put(SpiPut),
    /// A range of ids for asynchronous puts.
    Reserve(Reserve),
    /// How JMS subscribes.
    Subscribe(SpiSubscribe),
    /// End another thread's waiting get.
    Notify(Notify),
    /// How Java clients open queues and topics.
    Open(Open),
    /// To be sent back as it is, with `MQRC_FUNCTION_NOT_SUPPORTED`.
    Unknown {
        /// The verb's number.
        verb: i32,
        /// Its blocks.
        blocks: Vec<u8>,
    },
}

/// The highest versions that a server takes of one verb's blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpiOffer {
    /// The verb's number, which is also its row, from 1. It is 0 in an unused row.
    pub verb: i32,
    /// Of the block that travels both ways, the input and the output.
    pub versions: [i32; 3],
    /// 1 in a row that is used.
    pub flags: i32,
}

layout!(SpiOffer: [verb, versions, flags]);

impl SpiOffer {
    /// The verbs and versions that this crate reads.
    pub const TABLE: [Self; 12] = {
        const fn offer(table: &mut [SpiOffer], verb: i32, versions: [i32; 3]) {
            table[verb as usize - 1] = SpiOffer { verb, versions, flags: 1 };
        }
        let mut table = [Self { verb: 0, versions: [0; 3], flags: 0 }; 12];
        offer(&mut table, QUERY, [2, 2, 2]);
        offer(&mut table, PUT, [1, 3, 1]);
        offer(&mut table, RESERVE, [1, 1, 1]);
        offer(&mut table, SUBSCRIBE, [1, 1, 1]);
        offer(&mut table, NOTIFY, [1, 1, 1]);
        offer(&mut table, OPEN, [1, 2, 2]);
        table
    };
}

/// The arguments of the private put.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpiPut {
    /// As for MQPUT.
    pub put: Put,
    /// Only in the call; always 0.
    pub options: i32,
    /// Only in the call: how long to hold the message back.
    pub delay_ms: i64,
}

impl SpiPut {
    fn read_input(&mut self, reader: &mut Reader<'_>, version: i32) -> Result<(), Error> {
        self.options = reader.read()?;
        self.put.data_length = reader.count("data length")?;
        if version >= 2 {
            let _unknown = reader.bytes(4)?;
        }
        if version >= 3 {
            let (high, low): (i32, u32) = (reader.read()?, reader.read()?);
            self.delay_ms = i64::from(high) << 32 | i64::from(low);
        }
        Ok(())
    }

    fn write_input(&self, writer: &mut Writer<'_>, version: i32) {
        writer.write(&self.options);
        writer.count(self.put.data.len());
        if version >= 2 {
            writer.zeros(4);
        }
        if version >= 3 {
            writer.write(&[(self.delay_ms >> 32) as i32, self.delay_ms as i32]);
        }
    }
}

/// A request for a range of ids, and the grant. A client keeps its range across connections, so
/// none may ever be granted twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reserve {
    /// Only in the call: the bytes in an id, 24.
    pub id_size: i32,
    /// How many ids are wanted, and in the reply how many are granted.
    pub count: i32,
    /// Only in the reply: where in the id the little-endian counter begins, counted from 1.
    pub counter_position: i32,
    /// Only in the reply: the first id.
    pub first_id: Id,
}

impl Reserve {
    /// Grants as many as are wanted of the ids that share the first 21 bytes of `prefix`.
    pub fn grant(&mut self, prefix: Id) {
        self.count = self.count.clamp(0, 0xff_ffff);
        self.counter_position = 22;
        self.first_id = prefix;
        self.first_id.0[21..].fill(0);
    }
}

/// A request to end a waiting get. The reply repeats none of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Notify {
    /// Always 1.
    pub options: i32,
    /// What the get is to fail with.
    pub reason: Reason,
    /// The connection that waits, which may be on another socket.
    pub connection_id: Id,
}

layout!(Notify: [options, reason, connection_id]);

impl Spi {
    pub(super) fn reply_room(&self) -> usize {
        match &self.verb {
            SpiVerb::Query(_) => size_of_val(&SpiOffer::TABLE),
            SpiVerb::Open(open) => open.string_room(),
            _ => 0,
        }
    }

    pub(super) fn read(reader: &mut Reader<'_>, direction: Direction) -> Result<Self, Error> {
        let [number, output_version, reply_size] = reader.read()?;
        let Some([shared, input, output]) = identifiers(number) else {
            let blocks = reader.bytes(reader.rest().len())?.to_vec();
            let verb = SpiVerb::Unknown { verb: number, blocks };
            return Ok(Self {
                output_version,
                reply_size,
                shared_version: 0,
                input_version: 0,
                verb,
            });
        };
        let call = direction == Direction::Call;
        let shared_version = read_block_start(reader, shared)?;
        let put = (number == PUT).then(|| Put::read_structures(reader)).transpose()?;
        let origin = reader.clone();
        let version = read_block_start(reader, if call { input } else { output })?;
        let verb = match (number, put) {
            (_, Some(put)) => {
                let mut put = SpiPut { put, options: 0, delay_ms: 0 };
                if call {
                    put.read_input(reader, version)?;
                }
                SpiVerb::Put(put)
            }
            (OPEN, _) => SpiVerb::Open(Open::read_private(reader, origin, direction)?),
            (SUBSCRIBE, _) => SpiVerb::Subscribe(reader.read()?),
            (NOTIFY, _) => SpiVerb::Notify(if call { reader.read()? } else { Notify::default() }),
            (RESERVE, _) if call => {
                let [id_size, count] = reader.read()?;
                SpiVerb::Reserve(Reserve { id_size, count, ..Reserve::default() })
            }
            (RESERVE, _) => {
                let ([count, counter_position], first_id) = (reader.read()?, reader.read()?);
                SpiVerb::Reserve(Reserve { id_size: 0, count, counter_position, first_id })
            }
            _ => {
                let rows = if call { 0 } else { reader.count("number of verbs")? };
                SpiVerb::Query(reader.list(rows)?)
            }
        };
        let input_version = if call { version } else { 0 };
        Ok(Self { output_version, reply_size, shared_version, input_version, verb })
    }

    pub(super) fn write(&self, writer: &mut Writer<'_>, direction: Direction) {
        let number = self.verb.number();
        writer.write(&[number, self.output_version, self.reply_size]);
        if let SpiVerb::Unknown { blocks, .. } = &self.verb {
            return writer.bytes(blocks);
        }
        let [shared, input, output] = identifiers(number).unwrap_or_default();

        let start = begin_block(writer, shared, self.shared_version);
        if let SpiVerb::Put(delayed) = &self.verb {
            delayed.put.write_structures(writer);
        }
        end_block(writer, start, 0);

        let call = direction == Direction::Call;
        let start = match direction {
            Direction::Call => begin_block(writer, input, self.input_version),
            Direction::Reply => begin_block(writer, output, self.output_version),
        };
        let mut data_bytes = 0;
        match &self.verb {
            SpiVerb::Open(open) => open.write_private(writer, start, direction),
            SpiVerb::Subscribe(subscribe) => writer.write(subscribe),
            SpiVerb::Put(delayed) if call => {
                delayed.write_input(writer, self.input_version);
                data_bytes = delayed.put.data.len();
            }
            SpiVerb::Notify(notify) if call => writer.write(notify),
            SpiVerb::Reserve(reserve) if call => writer.write(&[reserve.id_size, reserve.count]),
            SpiVerb::Reserve(reserve) => {
                writer.write(&[reserve.count, reserve.counter_position]);
                writer.write(&reserve.first_id);
            }
            SpiVerb::Query(table) if !call => {
                writer.count(table.len());
                writer.list(table);
            }
            SpiVerb::Query(_) | SpiVerb::Put(_) | SpiVerb::Notify(_) | SpiVerb::Unknown { .. } => {}
        }
        end_block(writer, start, data_bytes);
    }
}

impl SpiVerb {
    fn number(&self) -> i32 {
        match self {
            Self::Query(_) => QUERY,
            Self::Put(_) => PUT,
            Self::Reserve(_) => RESERVE,
            Self::Subscribe(_) => SUBSCRIBE,
            Self::Notify(_) => NOTIFY,
            Self::Open(_) => OPEN,
            Self::Unknown { verb, .. } => *verb,
        }
    }
}

/// Returns the block's version. Its length is not needed, since what it holds has its own sizes.
fn read_block_start(reader: &mut Reader<'_>, identifier: &'static str) -> Result<i32, Error> {
    let version = reader.version(identifier, i32::MAX)?;
    reader.count("block length")?;
    Ok(version)
}

fn begin_block(writer: &mut Writer<'_>, identifier: &str, version: i32) -> usize {
    let start = writer.position();
    writer.version(identifier, version);
    writer.count(0);
    start
}

/// Sets the length of the block that began at `start`, and of which `data_bytes` are yet to come.
fn end_block(writer: &mut Writer<'_>, start: usize, data_bytes: usize) {
    writer.set_count(start + 8, writer.position() - start + data_bytes);
}
