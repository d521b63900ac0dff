//! HTTP/1.1 on this machine, byte for byte, so that a test can say and see what a library would not.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::Value;

/// A request or an answer.
#[derive(Clone, Debug)]
pub(crate) struct Message {
    /// The three parts of its first line.
    pub first: Vec<String>,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

/// A server that keeps what it was asked.
pub(crate) struct StandIn {
    pub url: String,
    asked: Arc<Mutex<Vec<Message>>>,
}

impl Message {
    pub(crate) fn new(first: &str, body: impl ToString) -> Self {
        let (first, body) = (first.split(' ').map(str::to_owned).collect(), body.to_string());
        let length = body.len();
        Self { first, headers: Vec::new(), body }.with("content-length", length)
    }

    pub(crate) fn answer(status: u16, body: impl ToString) -> Self {
        Self::new(&format!("HTTP/1.1 {status} -"), body).with("connection", "close")
    }

    pub(crate) fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.retain(|(it, _)| it != name);
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(it, _)| it == name).map_or("", |(_, value)| value)
    }

    pub(crate) fn status(&self) -> u16 {
        self.first[1].parse().unwrap()
    }

    /// The method and the path.
    pub(crate) fn route(&self) -> (&str, &str) {
        (&self.first[0], self.first[1].split('?').next().unwrap())
    }

    pub(crate) fn query(&self, key: &str) -> Option<String> {
        let value =
            self.first[1].split(['?', '&']).find_map(|it| it.strip_prefix(&format!("{key}=")))?;
        Some(percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned())
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    pub(crate) fn write(&self, mut socket: &TcpStream) {
        let headers: String = self.headers.iter().map(|(k, v)| format!("{k}: {v}\r\n")).collect();
        // The other side may refuse before it has read it all.
        let _ = socket.write_all(
            format!("{}\r\n{headers}\r\n{}", self.first.join(" "), self.body).as_bytes(),
        );
    }

    /// There is none if the other side hangs up first.
    pub(crate) fn read(socket: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(socket);
        let mut lines = (&mut reader).lines().map_while(Result::ok).take_while(|it| !it.is_empty());
        let mut message = Self::new(&lines.next()?, "");
        for line in lines {
            let (name, value) = line.split_once(": ")?;
            message = message.with(&name.to_lowercase(), value);
        }
        let length = message.header("content-length").parse().ok()?;
        reader.take(length).read_to_string(&mut message.body).ok()?;
        Some(message)
    }
}

impl StandIn {
    pub(crate) fn start(mut answer: impl FnMut(&Message) -> Message + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let asked = Arc::<Mutex<Vec<Message>>>::default();
        let log = Arc::clone(&asked);
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let Some(request) = Message::read(&socket) else { continue };
                log.lock().unwrap().push(request.clone());
                answer(&request).write(&socket);
            }
        });
        Self { url, asked }
    }

    /// What was asked since this was last called.
    pub(crate) fn asked(&self) -> Vec<Message> {
        std::mem::take(&mut self.asked.lock().unwrap())
    }

    /// The same, other than reads, as `METHOD path`.
    pub(crate) fn writes(&self) -> Vec<String> {
        let asked = self.asked().into_iter().filter(|it| it.route().0 != "GET");
        asked.map(|it| it.first[..2].join(" ")).collect()
    }
}
