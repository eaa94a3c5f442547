//! The flows of message channels, and their terms.

use std::time::Duration;

use wire::{
    Error, StatusCode,
    transfer::{Call, Flow, FlowReader, Offer, Terms},
};

const SEGMENT_BYTES: usize = 1024;

fn offer(batch_size: u32, heartbeat_seconds: u64, fast: bool) -> Offer {
    let terms = Terms {
        batch_size,
        segment_bytes: SEGMENT_BYTES,
        message_bytes: 5000,
        sequence_wrap: 999,
        heartbeat: (heartbeat_seconds > 0).then(|| Duration::from_secs(heartbeat_seconds)),
        fast,
        overlaps: true,
    };
    Offer {
        channel: "C".into(),
        queue_manager: "A".into(),
        queue_manager_id: "A_1".into(),
        ccsid: 819,
        terms,
    }
}

fn any_flow(rng: &mut fastrand::Rng) -> Flow {
    let (luwid, number, value) = (rng.u64(..), rng.u32(..), rng.i32(..));
    let mut data = |longest| (0..rng.usize(..longest)).map(|index| index as u8).collect();
    match number % 10 {
        0 => offer(50, 300, true).call(Call::Request),
        1 => Flow::Resync {
            committed: (luwid, number),
            doubt: (value > 0).then_some((!luwid, !number)),
        },
        2 => Flow::Reset { next: number },
        3 => Flow::Confirm { luwid },
        4 => Flow::Confirmed { luwid },
        5 => Flow::Failed { code: StatusCode::BATCH_FAILURE, value },
        6 => Flow::Close { code: Some(StatusCode::TIMEOUT), value },
        7 => Flow::Heartbeat { asks: value > 0 },
        8 => Flow::Ping(data(900)),
        _ => Flow::Message { luwid, sequence: number, data: data(5000), ends_batch: value > 0 },
    }
}

/// Reads bytes that arrive in pieces of this size.
fn read_all(bytes: &[u8], piece_bytes: usize) -> Result<Vec<Flow>, Error> {
    let (mut reader, mut unread, mut flows) = (FlowReader::default(), Vec::new(), Vec::new());
    reader.message_bytes_max = 5000;
    for piece in bytes.chunks(piece_bytes) {
        unread.extend_from_slice(piece);
        loop {
            let (consumed, flow) = reader.read(&unread)?;
            unread.drain(..consumed);
            let Some(flow) = flow else { break };
            flows.push(flow);
        }
    }
    Ok(flows)
}

#[test]
fn flows_are_read_as_they_were_written_and_damage_causes_no_panic() {
    for seed in 0..300 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let (flows, mut bytes): (Vec<_>, _) = ((0..8).map(|_| any_flow(rng)).collect(), Vec::new());
        flows.iter().for_each(|flow| flow.write(SEGMENT_BYTES, &mut bytes));
        assert_eq!(read_all(&bytes, rng.usize(1..3000)), Ok(flows), "seed {seed}");
        for _ in 0..20 {
            let at = rng.usize(..bytes.len().min(200));
            bytes[at] = rng.u8(..);
            _ = read_all(&bytes, 4096);
        }
    }
}

#[test]
fn a_message_above_the_agreed_size_is_refused_at_its_first_segment() {
    let mut bytes = Vec::new();
    let message =
        Flow::Message { luwid: 1, sequence: 1, data: vec![0; 5001].into(), ends_batch: false };
    assert!(message.write_segment(0, SEGMENT_BYTES, &mut bytes));
    assert_eq!(read_all(&bytes, 4096), Err(Error::MessageTooLong { length: 5001, limit: 5000 }));
}

#[test]
fn the_ends_take_the_smaller_batch_and_the_longer_heartbeat_in_two_rounds() {
    let data = |flow| match flow {
        Flow::Initial { data, is_counter_offer } => (data, is_counter_offer),
        other => panic!("{other:?}"),
    };
    for (own, other, agreed) in [(5, 9, 9), (0, 9, 0), (9, 0, 0)] {
        let (mut caller, mut called) = (offer(50, own, true), offer(7, other, false));
        let countered = [(); 2].map(|()| {
            let (call, _) = data(caller.call(Call::Send));
            assert_eq!(Call::of(&call), Some(Call::Send));
            called.terms = called.terms.meet(&call).unwrap();
            let (answer, is_counter_offer) = data(called.answer(&call));
            caller.terms = caller.terms.meet(&answer).unwrap();
            is_counter_offer
        });
        assert_eq!(countered, [true, false]);
        assert_eq!([caller.terms, called.terms], [offer(7, agreed, false).terms; 2]);
    }
}
