//! What holds for any frame and any bytes.

use std::{env, panic};

use fastrand::Rng;
use mqi::codec::Form;
use wire::{Agreed, Conversation, Encoder, Frame};

use crate::{agreed, decode, decoder, encode, feed, samples::Samples, segments};

/// Runs `property` once for each seed, on random terms. `WIRE_SEEDS` sets how many seeds.
fn check(property: fn(&mut Samples, Agreed)) {
    let seeds = env::var("WIRE_SEEDS").map_or(2000, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let outcome = panic::catch_unwind(|| {
            let mut rng = Rng::with_seed(seed);
            let ccsid = rng.choice([819, 1208, 37, 500, 1141]).unwrap();
            let form = Form::new(rng.i32(1..=2), ccsid).unwrap();
            let terms = Agreed { form, transmission_bytes: rng.usize(1024..1400), ..agreed() };
            property(&mut Samples(rng), terms);
        });
        assert!(outcome.is_ok(), "seed {seed} fails");
    }
}

#[test]
fn a_frame_survives_the_round_trip_in_any_form() {
    check(|samples, agreed| {
        let frame = samples.frame();
        let bytes = encode(&frame, &agreed);
        let mut decoder = decoder(&agreed);
        assert_eq!(decoder.decode(&bytes), Ok((bytes.len(), Some(frame))));
        assert_eq!(decoder.form(), agreed.form);
        assert!(!decoder.has_unfinished());
    });
}

#[test]
fn segments_keep_to_the_transmission_size_however_they_are_asked_for() {
    check(|samples, agreed| {
        let frame = samples.frame();
        let segments = segments(&frame, &agreed);
        assert!(segments.iter().all(|segment| segment.len() <= agreed.transmission_bytes));

        let mut output = samples.bytes(7);
        let expected = [output.clone(), segments.concat()].concat();
        Encoder::new(&agreed).encode(&frame, &mut output);
        assert_eq!(output, expected);
    });
}

#[test]
fn it_does_not_matter_where_the_stream_is_cut() {
    check(|samples, agreed| {
        let frames: Vec<Frame> = (0..3).map(|_| samples.frame()).collect();
        let stream: Vec<u8> = frames.iter().flat_map(|frame| encode(frame, &agreed)).collect();
        let (mut rest, most) = (&stream[..], samples.0.choice([9, 100, 3000]).unwrap());
        let chunks = std::iter::from_fn(|| {
            let length = samples.0.usize(1..most).min(rest.len());
            rest.split_off(..length).filter(|chunk| !chunk.is_empty())
        });
        assert_eq!(feed(&mut decoder(&agreed), chunks), Ok(frames));
    });
}

#[test]
fn conversations_may_interleave_and_differ_in_form() {
    check(|samples, agreed| {
        let frames =
            [1, 3].map(|id| Frame { conversation: Conversation::Shared(id), ..samples.frame() });
        let native = Agreed { form: Form::NATIVE, ..agreed };
        let mut queues = [segments(&frames[0], &agreed), segments(&frames[1], &native)];
        let mut stream = Vec::new();
        while let Some(queue) =
            samples.0.choice(queues.iter_mut().filter(|it| !it.is_empty()).collect::<Vec<_>>())
        {
            stream.extend(queue.remove(0));
        }
        let mut decoded = decode(&stream, &agreed).unwrap();
        decoded.sort_by_key(|frame| frame.conversation);
        assert_eq!(decoded, frames);
    });
}

#[test]
fn a_stream_that_stops_early_gives_no_frame() {
    check(|samples, agreed| {
        let bytes = encode(&samples.frame(), &agreed);
        assert_eq!(decode(&bytes[..samples.0.usize(..bytes.len())], &agreed), Ok(Vec::new()));
    });
}

/// An error makes one clean line, and what is accepted can be sent back at about its own size.
fn check_harmless(bytes: &[u8], agreed: &Agreed) {
    match decode(bytes, agreed) {
        Err(error) => assert!(error.to_string().bytes().all(|byte| (b' '..=b'~').contains(&byte))),
        Ok(frames) => {
            for frame in frames {
                let echo = encode(&frame, agreed);
                assert!(echo.len() <= 8 * bytes.len(), "{frame:?}");
            }
        }
    }
}

#[test]
fn damaged_frames_are_harmless() {
    check(|samples, agreed| {
        let original = encode(&samples.frame(), &agreed);
        for _ in 0..20 {
            let mut bytes = original.clone();
            for _ in 0..samples.0.u8(1..4) {
                let at = samples.0.usize(..bytes.len().min(1000) - 4);
                let extreme = samples.0.choice([0, 1, -1, 0x7f, 0x7f00_0000, i32::MAX, i32::MIN]);
                match samples.0.bool() {
                    true => bytes[at] = samples.0.u8(..),
                    false => bytes[at & !3..][..4].copy_from_slice(&extreme.unwrap().to_le_bytes()),
                }
            }
            check_harmless(&bytes, &agreed);
        }
    });
}

#[test]
fn noise_is_harmless_even_behind_a_good_header() {
    check(|samples, agreed| {
        check_harmless(&samples.bytes(100), &agreed);

        let mut segment = segments(&samples.frame(), &agreed).remove(0);
        segment.truncate(samples.0.usize(28..=segment.len()));
        segment.extend(samples.bytes(200));
        let length = segment.len() as u32;
        segment[4..8].copy_from_slice(&length.to_be_bytes());
        check_harmless(&segment, &agreed);
    });
}
