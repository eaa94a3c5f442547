//! The `quaymaster` binary.

fn main() {}
