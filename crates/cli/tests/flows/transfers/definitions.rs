//! What `flows check` says of a transfer.

use crate::sandbox::Sandbox;

#[test]
fn every_mistake_is_reported_with_its_line() {
    let lines = [
        ("[endpoints.qm]\nlocal = 'QM1'\n[transfers.a]", ""),
        (
            "from = { sftp = 'me:hunter2@host', directory = 'out', private_key = 'k' }",
            "user is missing",
        ),
        ("to = { endpoint = 'qm', topic = 'news' }", ""),
        ("split = true", "split needs a queue"),
        ("file_name_template = 'x'", "file_name_template is not a key here"),
        ("retry_limit = 'never'", "retry_limit cannot be \"never\". Use one of: unlimited"),
        ("[transfers.b]", ""),
        ("from = { endpoint = 'qm', queue = '\\Q' }", "queue is wrong: a path is QUEUE or"),
        (
            "to = { sftp = 'h', user = 'u', directory = '.', private_key = 'k', host_key = 'ab:cd' }",
            "host_key is wrong",
        ),
        ("file_name_template = '{now}'", "file_name_template is wrong: {now} is not a placeholder"),
        ("[transfers.c]", "one end of a transfer must have a directory"),
        ("from = { directory = 'a' }\nto = { directory = 'b' }", ""),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("f.toml", lines.map(|(line, _)| line).join("\n"));

    let printed =
        sandbox.run("flows check f.toml").expect(1, "write it as host or host:port").stderr;

    for (index, (_, problem)) in lines.iter().enumerate().filter(|(_, it)| !it.1.is_empty()) {
        assert!(
            printed.contains(&format!("f.toml:{}: error: {problem}", index + 3)),
            "{problem}: {printed}"
        );
    }
    assert!(!printed.contains("hunter2"));
}
