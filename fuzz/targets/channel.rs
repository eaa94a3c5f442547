//! See [`fuzz::channel`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| fuzz::channel(input));
