//! A folder, a queue, an SFTP server, a queue and a folder, while each process is killed at random.
//!
//! `QUAYMASTER_TEST_FILES` is the number of files, and `QUAYMASTER_TEST_SEED` repeats the choices.

use std::{collections::BTreeMap, env, fs, thread, time::Duration};

use openssl::sha::sha256;

use super::{BRISK, BY_OWN_NAME, await_files, await_names, drop_off, noise, sending, sshd::Sshd};
use crate::{
    fixture::{Manager, Runner},
    sandbox::Sandbox,
};

/// Between one kill and the next.
const FILES_IN_A_ROUND: usize = 25;

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|text| text.parse().expect(name))
}

#[test]
fn every_file_arrives_once_and_whole() {
    let count = setting("QUAYMASTER_TEST_FILES").unwrap_or(300) as usize;
    let seed = setting("QUAYMASTER_TEST_SEED").unwrap_or(1);
    let mut random = fastrand::Rng::with_seed(seed);
    let sandbox = Sandbox::new();
    let (mut manager, mut sshd) = (Manager::start(&sandbox, "QM1"), Sshd::started(&sandbox));
    for folder in ["inbox", "remote/box"] {
        fs::create_dir(sandbox.path(folder)).unwrap();
    }
    let (remote, split) = (sshd.end("box"), "split = true\npart_size = 100000\n");
    let receiving = format!("{BY_OWN_NAME}retry_interval = 0.1\nretry_limit = 'unlimited'\n");
    let file = format!(
        "{}{split}retry_limit = 'unlimited'\n\
         [transfers.upload]\nfrom = {{ endpoint = 'qm', queue = 'DEV.QUEUE.1' }}\nto = {remote}\n{receiving}\
         [transfers.download]\nfrom = {remote}\nto = {{ endpoint = 'qm', queue = 'DEV.QUEUE.2' }}\n\
         {BRISK}{split}retry_limit = 'unlimited'\n\
         [transfers.receive]\nfrom = {{ endpoint = 'qm', queue = 'DEV.QUEUE.2' }}\n\
         to = {{ directory = 'inbox' }}\n{receiving}",
        sending(&sandbox, &manager)
    );
    let mut runner = Runner::start(&sandbox, &file);

    let (mut sent, mut kills) = (BTreeMap::new(), [0; 3]);
    for number in 0..count {
        let kind =
            ["report.csv", "Überweisung März.xml", " 請求書 & <co>", "no-extension"][number % 4];
        let length = match random.u8(..100) {
            0..5 => 0,
            5..97 => random.usize(..20_000),
            _ => random.usize(..600_000),
        };
        let (name, contents) = (format!("{number}{kind}"), noise(random.u64(..), length));
        drop_off(&sandbox, &format!("outbox/{name}"), &contents);
        sent.insert(name, sha256(&contents));
        if number % FILES_IN_A_ROUND == FILES_IN_A_ROUND - 1 {
            thread::sleep(Duration::from_millis(random.u64(..800)));
            let victim = [0, 0, 0, 1, 2][random.usize(..5)];
            kills[victim] += 1;
            match victim {
                0 => runner.kill(),
                1 => manager.kill(),
                _ => sshd.kill(),
            }
            match victim {
                0 => runner.restart(),
                1 => manager.restart(),
                _ => sshd.start(),
            }
        }
    }

    await_names(&sandbox, "outbox", &[]);
    await_files(&sandbox, "inbox", count);
    await_names(&sandbox, "remote/box", &[]);
    assert_eq!(runner.count("upload", "spooled"), 0);
    assert_eq!(runner.terminate(), Some(0));
    assert_eq!([manager.depth("DEV.QUEUE.1"), manager.depth("DEV.QUEUE.2")], [0, 0]);
    assert_eq!(manager.connect().xa_recover().unwrap(), []);
    let checksum = |name: &String| sha256(&fs::read(sandbox.path("inbox").join(name)).unwrap());
    let arrived = sandbox.list("inbox").into_iter().map(|name| (name.clone(), checksum(&name)));
    assert!(arrived.collect::<BTreeMap<_, _>>() == sent, "the files differ, with seed {seed}");
    println!("{count} files; kills of the runner, the queue manager and sshd: {kills:?}");
}
