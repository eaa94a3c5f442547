//! See [`fuzz::mqsc`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| fuzz::mqsc(input));
