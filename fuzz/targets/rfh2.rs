//! See [`fuzz::rfh2`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| fuzz::rfh2(input));
