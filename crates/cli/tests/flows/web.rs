//! An HTTP service for flows to call, and a client to call flows with. Neither shares their code.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

/// A request or a response.
#[derive(Clone, Debug)]
pub(crate) struct Http {
    pub(crate) first_line: String,
    headers: Vec<(String, String)>,
    pub(crate) body: String,
}

pub(crate) struct Service {
    pub(crate) address: SocketAddr,
    requests: Arc<Mutex<Vec<Http>>>,
}

impl Http {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, it)| it.as_str())
    }

    /// Of a response.
    pub(crate) fn outcome(&self) -> (u16, &str) {
        (self.first_line[9..12].parse().unwrap(), &self.body)
    }

    /// A body must come with its length.
    fn read(input: &mut impl BufRead) -> io::Result<Self> {
        let mut lines = input.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let first_line = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?;
        let header =
            |line: String| line.split_once(": ").map(|(name, it)| (name.into(), it.into()));
        let mut http =
            Self { first_line, headers: lines.filter_map(header).collect(), body: String::new() };
        let length = http.header("content-length").map_or(0, |it| it.parse().unwrap());
        input.take(length).read_to_string(&mut http.body)?;
        Ok(http)
    }
}

impl Service {
    /// `answer` gives the status and the text of each response.
    pub(crate) fn start(answer: impl Fn(&Http) -> (u16, String) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let service = Self { address: listener.local_addr().unwrap(), requests: Arc::default() };
        let requests = Arc::clone(&service.requests);
        let converse = Arc::new(move |mut socket: &TcpStream| -> io::Result<()> {
            let mut input = BufReader::new(socket);
            loop {
                let request = Http::read(&mut input)?;
                requests.lock().unwrap().push(request.clone());
                let (status, body) = answer(&request);
                let head = format!(
                    "HTTP/1.1 {status} X\r\nContent-Type: text/plain\r\nContent-Length: {}",
                    body.len()
                );
                socket.write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
            }
        });
        thread::spawn(move || {
            for socket in listener.incoming().map_while(Result::ok) {
                let converse = Arc::clone(&converse);
                thread::spawn(move || converse(&socket));
            }
        });
        service
    }

    /// It answers in capitals, and refuses a body with "bad" in it.
    pub(crate) fn shouting() -> Self {
        Self::start(|request| {
            (if request.body.contains("bad") { 500 } else { 200 }, request.body.to_uppercase())
        })
    }

    pub(crate) fn requests(&self) -> Vec<Http> {
        self.requests.lock().unwrap().clone()
    }
}

/// `start` is a method and a path. Each of `headers` ends with CRLF.
pub(crate) fn call(address: SocketAddr, start: &str, headers: &str, body: &str) -> Http {
    let mut socket = TcpStream::connect(address).unwrap();
    let length = body.len();
    let request = format!(
        "{start} HTTP/1.1\r\nHost: {address}\r\nContent-Length: {length}\r\n{headers}\r\n{body}"
    );
    socket.write_all(request.as_bytes()).unwrap();
    Http::read(&mut BufReader::new(socket)).unwrap()
}
