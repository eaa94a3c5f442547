//! Which source of channels counts, and tables at URLs.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    thread::{self, JoinHandle},
};

use discovery::Location;
use mqi::Reason;

use crate::site::{Site, json};

#[test]
fn each_source_beats_those_after_it() {
    let site = Site::new();
    for (file, channel) in [
        ("url", "URL"),
        ("variable/variable.json", "VARIABLES"),
        ("file/variable.json", "MIXED"),
        ("file/file.json", "FILE"),
        ("data/AMQCLCHL.TAB", "USUAL"),
    ] {
        site.write(file, json(&[(channel, "", "")]));
    }
    let data = site.path("data");
    let mut sources = vec![
        ("SERVER", "MQSERVER", "SERVER/TCP/a"),
        ("PARAMETERS", "ServerConnectionParms", "PARAMETERS/TCP/a"),
        ("URL", "MQCCDTURL", "file:url"),
        ("VARIABLES", "MQCHLLIB", "variable"),
        ("MIXED", "MQCHLTAB", "variable.json"),
        ("FILE", "ChannelDefinitionDirectory", "file\nChannelDefinitionFile=file.json"),
        ("USUAL", "MQ_OVERRIDE_DATA_PATH", data.to_str().unwrap()),
    ];
    while !sources.is_empty() {
        let (variables, keys): (Vec<_>, Vec<_>) = (sources.iter())
            .map(|&(_, name, value)| (name, value))
            .partition(|(name, _)| name.starts_with("MQ"));
        let lines: String = keys.iter().map(|(key, value)| format!("{key}={value}\n")).collect();
        let found = site.write("mqclient.ini", format!("Channels:\n{lines}")).find("", &variables);
        assert_eq!(found.unwrap().channels[0].name, sources.remove(0).0);
    }
    let error = site.find("QM1", &[]).unwrap_err();
    assert_eq!(error.reason(), Reason::Q_MGR_NAME_ERROR);
    assert!(error.to_string().contains("set MQSERVER"));
}

#[test]
fn a_file_url_has_several_forms() {
    for url in ["/a b/t", "file:/a b/t", "FILE:///a%20b/t", "file://localhost/a%20b/t"] {
        assert_eq!(Location::parse(url).unwrap(), Location::File("/a b/t".into()), "{url}");
    }
}

/// Answers one request, and gives its lines.
fn serve(status: &'static str, body: String) -> (u16, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let server = thread::spawn(move || {
        let (mut socket, _) = listener.accept().unwrap();
        let lines = BufReader::new(&socket).lines().map(Result::unwrap);
        let request = lines.take_while(|line| !line.is_empty()).collect();
        let answer = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        socket.write_all(answer.as_bytes()).unwrap();
        request
    });
    (port, server)
}

#[test]
fn a_table_is_fetched_with_the_login_in_its_url() {
    let (port, server) = serve("200 OK", json(&[("WEB", "QM1", "")]));
    let url = format!("http://me:p%40ss@127.0.0.1:{port}/@ipcc/");
    let found = Site::new().find("QM1", &[("MQCHLLIB", &url)]).unwrap();
    assert_eq!(found.channels[0].name, "WEB");
    let request = server.join().unwrap();
    assert_eq!(request[0], "GET /@ipcc/AMQCLCHL.TAB HTTP/1.1");
    assert!(request.contains(&"authorization: Basic bWU6cEBzcw==".to_owned()), "{request:?}");
}

#[test]
fn an_error_names_the_url_and_never_its_password() {
    let (port, _server) = serve("404 Not Found", String::new());
    for (scheme, cause) in [("http", "404"), ("ftp", "use a file:// or an http:// URL")] {
        let url = format!("{scheme}://me:hunter2@127.0.0.1:{port}/@ipcc/t?key=hunter2");
        let site = Site::new();
        let error = site.find("", &[("MQCCDTURL", &url)]).unwrap_err();
        let text = format!("{error} {error:?} {:?}", site.load(&[("MQCCDTURL", &url)]));
        assert_eq!(error.reason(), Reason::CCDT_URL_ERROR);
        assert!(text.contains(&format!("{scheme}://127.0.0.1:{port}/@ipcc/t ")), "{text}");
        assert!(text.contains(cause) && !text.contains("hunter2"), "{text}");
    }
}
