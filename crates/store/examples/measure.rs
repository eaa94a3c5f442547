//! Measures the store alone, with the default settings, in the folder given as the argument.
//!
//! ```text
//! cargo run --release -p quaymaster-store --example measure -- FOLDER
//! ```
//!
//! It times creating and opening a store, commits of 1, 32 and 256 records of 2 KiB, and opening
//! it again after that use. A folder on the disk in question gives that disk's cost, and one on
//! tmpfs the processor's alone. A hypervisor may cache writes, so a physical disk can be slower
//! than a virtual one.

use std::sync::Arc;
use std::time::Instant;

use store::{Disk, Layout, LogSettings, Opened};

const RECORD_BYTES: usize = 2048;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = tempfile::tempdir_in(std::env::args().nth(1).ok_or("usage: measure FOLDER")?)?;
    let layout = Layout { data_dir: root.path().join("data"), log_dir: root.path().join("log") };
    let settings = LogSettings::default();
    let open = || {
        let mut recovery = store::open(Arc::new(Disk), &layout, &settings)?;
        while recovery.next_record()?.is_some() {}
        recovery.finish()
    };

    let start = Instant::now();
    store::create(Arc::new(Disk), &layout, &settings, b"")?;
    let mut opened = open()?;
    println!("create and open: {:.1?}", start.elapsed());

    // The first round makes the segments that the others reuse.
    write(&mut opened, 256, 200)?;
    for (records, commits) in [(1, 5000), (32, 5000), (256, 2000)] {
        let seconds = write(&mut opened, records, commits)?;
        let micros = seconds * 1e6 / commits as f64;
        let megabytes = (records * RECORD_BYTES) as f64 / micros;
        println!("commit of {records} records: {micros:.0} µs, {megabytes:.0} MB/s");
    }

    drop(opened);
    let start = Instant::now();
    open()?;
    println!("open again: {:.1?}", start.elapsed());
    Ok(())
}

/// Returns the seconds spent in the log. Checkpoints do not count, as a server runs them elsewhere.
fn write(opened: &mut Opened, records: usize, commits: usize) -> store::Result<f64> {
    let record = [b'x'; RECORD_BYTES];
    let mut seconds = 0.0;
    for _ in 0..commits {
        let start = Instant::now();
        for _ in 0..records {
            opened.log.append(|writer| writer.write_all(&record))?;
        }
        opened.log.sync()?;
        seconds += start.elapsed().as_secs_f64();
        if opened.log.wants_checkpoint() {
            opened.checkpointer.begin(opened.log.cut()).commit(b"", &[])?;
        }
    }
    Ok(seconds)
}
