//! Enough of the Language Server Protocol to ask where a name is defined.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use crate::language::paths;

/// The first answer waits for the server to read the project.
const PATIENCE: Duration = Duration::from_secs(120);
pub(super) const MISSING: &str = "is not on PATH";
const GRACE: Duration = Duration::from_secs(2);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Program {
    Pyright,
    TypeScript,
}

/// An error is the end of a sentence that starts with the server's name.
#[derive(Debug)]
pub(super) struct Server {
    child: Child,
    /// A thread writes, so that a server which does not read cannot hold the caller up.
    outgoing: Sender<String>,
    incoming: Receiver<Value>,
    requests: u64,
    opened: BTreeSet<PathBuf>,
}

/// From 0, and in UTF-16 units.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Position {
    pub line: u32,
    pub character: usize,
}

impl Program {
    pub(super) fn of(path: &str) -> Option<Self> {
        language_id(path).map(|id| if id == "python" { Self::Pyright } else { Self::TypeScript })
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Pyright => "pyright-langserver",
            Self::TypeScript => "typescript-language-server",
        }
    }

    pub(super) fn packages(self) -> &'static str {
        match self {
            Self::Pyright => "pyright",
            Self::TypeScript => "typescript-language-server typescript",
        }
    }
}

impl Server {
    pub(super) fn start(program: Program, root: &Path) -> Result<Self, String> {
        let mut command = Command::new(program.name());
        command.arg("--stdio").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => MISSING.to_owned(),
            _ => format!("does not start: {error}"),
        })?;
        let ((outgoing, to_write), (read, incoming)) = (mpsc::channel::<String>(), mpsc::channel());
        let pipes = child.stdin.take().zip(child.stdout.take());
        let mut server = Self { child, outgoing, incoming, requests: 0, opened: BTreeSet::new() };
        if let Some((mut input, output)) = pipes {
            let write = move || to_write.iter().try_for_each(|it| input.write_all(it.as_bytes()));
            let listen = move || {
                let mut output = BufReader::new(output);
                std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| read.send(it))
            };
            let started = thread::Builder::new()
                .spawn(write)
                .and_then(|_| thread::Builder::new().spawn(listen));
            started.map_err(|error| format!("cannot be listened to: {error}"))?;
        }
        let parameters = json!({
            "processId": std::process::id(),
            "rootUri": uri(root),
            "workspaceFolders": [{"uri": uri(root), "name": "root"}],
            "capabilities": {},
            // It would otherwise download types, and give its first answers from syntax alone.
            "initializationOptions": {
                "disableAutomaticTypingAcquisition": true,
                "tsserver": {"useSyntaxServer": "never"},
            },
        });
        if let Err(refusal) = server.request("initialize", parameters, PATIENCE)? {
            return Err(format!("refused to start: {refusal}"));
        }
        server.send(json!({"method": "initialized", "params": {}}))?;
        Ok(server)
    }

    pub(super) fn open(&mut self, file: &Path, text: &str) -> Result<(), String> {
        if !self.opened.insert(file.to_owned()) {
            return Ok(());
        }
        let language = language_id(&file.to_string_lossy());
        let document =
            json!({"uri": uri(file), "languageId": language, "version": 1, "text": text});
        self.send(json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}))
    }

    /// Each one's file and line, from 1. There is none if the server cannot tell.
    pub(super) fn definitions(
        &mut self,
        file: &Path,
        at: Position,
    ) -> Result<Vec<(PathBuf, u32)>, String> {
        let parameters = json!({"textDocument": {"uri": uri(file)}, "position": at});
        let locations = match self.request("textDocument/definition", parameters, PATIENCE)? {
            Ok(Value::Array(locations)) => locations,
            other => Vec::from_iter(other),
        };
        let place = |location: &Value| {
            let path = percent_decode_str(location["uri"].as_str()?.strip_prefix("file://")?);
            let line = location["range"]["start"]["line"].as_u64()?;
            Some((
                OsString::from_vec(path.collect()).into(),
                u32::try_from(line).ok()?.saturating_add(1),
            ))
        };
        Ok(locations.iter().filter_map(place).collect())
    }

    /// The inner error is the server's own answer.
    fn request(
        &mut self,
        method: &str,
        parameters: Value,
        patience: Duration,
    ) -> Result<Result<Value, String>, String> {
        self.requests += 1;
        self.send(json!({"id": self.requests, "method": method, "params": parameters}))?;
        let deadline = Instant::now() + patience;
        loop {
            let left = deadline.checked_duration_since(Instant::now());
            let mut message = match left.map(|left| self.incoming.recv_timeout(left)) {
                Some(Ok(message)) => message,
                Some(Err(RecvTimeoutError::Disconnected)) => return Err("has ended".to_owned()),
                _ => return Err(format!("gave no answer in {} s", patience.as_secs())),
            };
            match (message.get("id"), message.get("method")) {
                (Some(id), Some(_)) => self.send(json!({"id": id, "result": null}))?,
                (Some(id), None) if *id == self.requests => {
                    let refusal = message["error"]["message"].as_str().map(str::to_owned);
                    return Ok(refusal.map_or_else(|| Ok(message["result"].take()), Err));
                }
                _ => {}
            }
        }
    }

    fn send(&self, mut message: Value) -> Result<(), String> {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.outgoing.send(framed).map_err(|_| "has ended".to_owned())
    }
}

impl Drop for Server {
    /// Asked first, it ends the processes that it has started.
    fn drop(&mut self) {
        if self.request("shutdown", Value::Null, GRACE).is_ok() {
            let deadline = Instant::now() + GRACE;
            let _ = self.send(json!({"method": "exit"}));
            while (deadline.checked_duration_since(Instant::now()))
                .is_some_and(|left| self.incoming.recv_timeout(left).is_ok())
            {}
        }
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut length = None;
    for line in output.by_ref().lines() {
        match line.ok()?.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse().ok();
            }
            None if length.is_some() => break,
            _ => {}
        }
    }
    serde_json::from_reader(output.take(length?)).ok().filter(Value::is_object)
}

fn uri(path: &Path) -> String {
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED))
}

fn language_id(path: &str) -> Option<&'static str> {
    Some(match paths::extension(path) {
        "py" | "pyi" => "python",
        "ts" | "mts" | "cts" => "typescript",
        "tsx" => "typescriptreact",
        "js" | "mjs" | "cjs" => "javascript",
        "jsx" => "javascriptreact",
        _ => return None,
    })
}
