//! `quaymaster put`, `get` and `browse`.

use std::{fs::File, io};

use crate::sandbox::{Ran, Sandbox};

#[test]
fn messages_come_from_arguments_or_lines_and_leave_in_order() {
    let sandbox = Sandbox::running();
    sandbox.run("put Q one two").expect(0, "Put 2 messages on Q.");
    sandbox.feed("put Q -m QM1", "drei €\r\n\nlast").expect(0, "Put 3 messages on Q.");
    sandbox.run("put Q urgent --priority 9").expect(0, "Put 1 message on Q.");
    sandbox.run("browse Q").prints("urgent\none\ntwo\ndrei €\n\nlast\n");
    sandbox.run("browse Q --count 1").prints("urgent\n");
    sandbox.run("get Q").prints("urgent\n");
    sandbox.run("get Q --count 2").prints("one\ntwo\n");
    sandbox.run("get Q --all").prints("drei €\n\nlast\n");
    sandbox.run("get Q --all").prints("");
    sandbox.run("get Q").expect(3, "no messages");
}

#[test]
fn a_file_comes_back_byte_for_byte() {
    let sandbox = Sandbox::running();
    let binary: Vec<_> = (0..=255).cycle().take(3_000_000).collect();
    for (contents, get) in [(&binary[..], "get Q"), (b"text\r\n", "get Q --raw")] {
        sandbox.write("file", contents);
        sandbox.run("put Q --file file").expect(0, "Put 1 message");
        assert!(sandbox.command(get).output().unwrap().stdout == contents, "{get}");
    }
}

#[test]
fn get_waits_if_asked_to() {
    let sandbox = Sandbox::running();
    let getter = sandbox.command("get Q --wait 60").spawn().unwrap();
    while !sandbox.mqsc("DIS QL(Q) IPPROCS").stdout.contains("IPPROCS(1)") {}
    sandbox.run("put Q late").expect(0, "");
    Ran::from(getter.wait_with_output().unwrap()).prints("late\n");
}

#[test]
fn a_message_that_cannot_be_written_stays_on_its_queue() {
    let sandbox = Sandbox::running();
    sandbox.run("put Q precious").expect(0, "");
    let (reader, closed_pipe) = io::pipe().unwrap();
    drop(reader);
    Ran::of(sandbox.command("get Q").stdout(closed_pipe)).expect(1, "");
    let full_disk = File::options().write(true).open("/dev/full").unwrap();
    Ran::of(sandbox.command("get Q").stdout(full_disk)).expect(1, "stays on Q");
    sandbox.run("get Q").prints("precious\n");
}

#[test]
fn refusals_give_the_reason_code_and_a_remedy() {
    let sandbox = Sandbox::running();
    sandbox.mqsc("ALTER QLOCAL(Q) MAXDEPTH(2) MAXMSGL(5)").expect(0, "");
    sandbox.run("put q text").expect(1, "2085").expect(1, "DEFINE QLOCAL('q')");
    sandbox.run(&format!("put {} text", "Q".repeat(49))).expect(2, "48");
    sandbox.run("put Q lengthy").expect(1, "2030").expect(1, "MAXMSGL");
    sandbox.run("put Q a b c").expect(1, "2053").expect(1, "message 3");
    sandbox.run("browse Q").prints("a\nb\n");
    sandbox.run("endmqm -i QM1").expect(0, "");
    sandbox.run("get Q").expect(1, "QM1 is not running");
    Sandbox::new().run("get Q").expect(1, "quaymaster dev");
}

#[test]
fn put_sets_properties_and_converts_text() {
    let sandbox = Sandbox::running();
    sandbox.run("put Q --property colour=a=b --property size:int=3 one").expect(0, "");
    let mut browse = sandbox.command("browse Q --selector");
    Ran::of(browse.arg("colour = 'a=b' AND size > 2")).prints("one\n");
    sandbox.run("get Q").prints("one\n");
    sandbox.run("put Q --ccsid 819 --ccsid 1140 5€").expect(0, "");
    sandbox.run("browse Q --json").expect(0, "\"CodedCharSetId\":1140,\"Length\":2");
    sandbox.run("get Q").prints("5€\n");

    sandbox.run("put Q --property size:byte=300 x").expect(2, "cannot hold");
    sandbox.run("put Q --property 1st=a x").expect(1, "cannot name a property");
    sandbox.run("put Q --ccsid 819 5€").expect(1, "CCSID 819");
    sandbox.run("put Q --ccsid 9999 x").expect(1, "CCSID 9999");
    sandbox.run("get Q").expect(3, "no messages");
}
