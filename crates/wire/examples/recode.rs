//! Checks the codec against recorded traffic: each segment must decode, and encode again to the
//! very same bytes.
//!
//! `cargo run -p quaymaster-wire --example recode -- FILE...`
//!
//! A file holds the traffic of one socket, one whole transmission to a line, in hex after any
//! labels. Lines that begin with `#` are comments.

use std::{error::Error, fs, process::ExitCode};

use wire::{Agreed, Body, Decoder, Encoder};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let paths: Vec<String> = std::env::args().skip(1).collect();
    if paths.is_empty() {
        return Err("usage: recode FILE...".into());
    }
    let mut code = ExitCode::SUCCESS;
    for path in paths {
        let mut agreed = Agreed::default();
        let (mut matched, mut total) = (0, 0);
        for (index, line) in fs::read_to_string(&path)?.lines().enumerate() {
            let Some(hex) = line.split_whitespace().last().filter(|_| !line.starts_with('#'))
            else {
                continue;
            };
            total += 1;
            match recode(hex, &mut agreed) {
                Ok(()) => matched += 1,
                Err(error) => {
                    eprintln!("{path}:{}: {error}", index + 1);
                    code = ExitCode::FAILURE;
                }
            }
        }
        println!("{path}: {matched} of {total} segments match");
    }
    Ok(code)
}

fn recode(hex: &str, agreed: &mut Agreed) -> Result<(), Box<dyn Error>> {
    let original = (hex.as_bytes().chunks(2))
        .map(|pair| Ok(u8::from_str_radix(str::from_utf8(pair)?, 16)?))
        .collect::<Result<Vec<u8>, Box<dyn Error>>>()?;
    let mut decoder = Decoder::new();
    decoder.agree(agreed);
    let frame = decoder.decode(&original)?.1.ok_or("the transmission is incomplete")?;
    if let Body::InitialData(data) = &frame.body {
        agreed.level = data.level;
        agreed.transmission_bytes = data.transmission_size.try_into()?;
        agreed.message_bytes = data.message_size.try_into()?;
    }

    agreed.form = decoder.form();
    let mut copy = Vec::new();
    Encoder::new(agreed).with_encoding(decoder.encoding()).encode(&frame, &mut copy);
    if copy == original {
        return Ok(());
    }
    let offset = original.iter().zip(&copy).take_while(|(old, new)| old == new).count();
    Err(format!("a segment of type {} differs from offset {offset}", frame.body.kind()).into())
}
