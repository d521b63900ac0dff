//! An external program that answers `health` and `retrieve` with an envelope.

use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use forge_core::text::{duration, headline};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::entry::{MOST_CHARACTERS, Stored, one_line};
use crate::envelope::CONTRACT_VERSION;
use crate::{Origin, Query, Slug, Source, Status};

const PROBE: Duration = Duration::from_secs(2);
const RETRIEVAL: Duration = Duration::from_secs(5);
const MOST_BYTES: u64 = 4 << 20;
/// Of a query, which may be a whole plan and has to fit in an argument.
const MOST_QUERY: usize = 4_000;
/// Set for the backend, so that one which is Forge itself asks no backend in turn.
const NESTED: &str = "FORGE_MEMORY_BACKEND";

/// What the probe of an external backend found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "status", content = "reason", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Presence {
    /// It is healthy, and is used.
    Present,
    /// Its program is not installed.
    Absent,
    /// It is there and does not work, for this reason.
    Misconfigured(String),
}

impl Presence {
    /// What to tell the user, if anything.
    pub fn warning(&self) -> Option<String> {
        let Self::Misconfigured(why) = self else { return None };
        Some(format!("the memory backend {why}, so only the files are used"))
    }
}

pub(crate) struct Backend<'b> {
    pub command: &'b [String],
    pub root: &'b Path,
}

/// What a backend found, each with its confidence, and what it says went wrong.
pub(crate) struct Retrieved {
    pub entries: Vec<(Stored<'static>, f64)>,
    pub fault: Option<String>,
    /// Whether it took all the time that it had.
    pub hung: bool,
}

#[derive(Deserialize)]
struct Answer {
    contract_version: u32,
    status: Status,
    #[serde(default)]
    entries: Vec<Value>,
    #[serde(default)]
    errors: Vec<Value>,
}

#[derive(Deserialize)]
struct Offered {
    id: String,
    #[serde(rename = "type")]
    kind: Slug,
    confidence: f64,
    body: String,
}

enum Trouble {
    Missing,
    Other(String),
}

impl Backend<'_> {
    pub(crate) fn probe(&self) -> Presence {
        if std::env::var_os(NESTED).is_some() {
            return Presence::Absent;
        }
        match self.ask(&["health"], PROBE) {
            Ok(answer) if answer.status == Status::Error => {
                Presence::Misconfigured(answer.complaint())
            }
            Ok(_) => Presence::Present,
            Err(Trouble::Missing) => Presence::Absent,
            Err(Trouble::Other(why)) => Presence::Misconfigured(why),
        }
    }

    pub(crate) fn retrieve(&self, query: &Query) -> Retrieved {
        // With a dash in front, the text would be an option.
        let text = headline(one_line(&query.text).trim_start_matches(['-', ' ']), MOST_QUERY);
        let limit = query.limit.to_string();
        let mut arguments = vec!["retrieve", &text, "--limit", &limit];
        arguments.extend(query.kind.iter().flat_map(|kind| ["--type", kind.as_str()]));
        let start = Instant::now();
        let failed = |why| Retrieved {
            entries: Vec::new(),
            fault: Some(why),
            hung: start.elapsed() >= RETRIEVAL,
        };
        let answer = match self.ask(&arguments, RETRIEVAL) {
            Ok(answer) => answer,
            Err(Trouble::Missing) => return failed("is gone".into()),
            Err(Trouble::Other(why)) => return failed(why),
        };
        let entries: Vec<_> = answer.entries.iter().filter_map(offered).collect();
        let fault = match answer.entries.len() - entries.len() {
            _ if answer.status != Status::Ok => Some(answer.complaint()),
            0 => None,
            _ => Some("gave entries that lack an id, a type, a confidence or a body".to_owned()),
        };
        Retrieved { entries, fault, hung: false }
    }

    fn ask(&self, arguments: &[&str], patience: Duration) -> Result<Answer, Trouble> {
        let (program, first) = self.command.split_first().ok_or(Trouble::Missing)?;
        let mut command = match program.contains('/') {
            true => Command::new(self.root.join(program)),
            false => Command::new(program),
        };
        command
            .args(first)
            .args(arguments)
            .current_dir(self.root)
            .env(NESTED, "1")
            .process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let child = command.spawn().map_err(|error| match error.kind() {
            // A script whose interpreter is missing fails in the same way.
            io::ErrorKind::NotFound if !is_installed(program, self.root) => Trouble::Missing,
            _ => Trouble::Other(format!("does not start: {error}")),
        })?;
        let answer = first_value(child, patience).map_err(Trouble::Other)?;
        match Answer::deserialize(answer) {
            Ok(answer) if answer.contract_version == CONTRACT_VERSION => Ok(answer),
            Ok(Answer { contract_version, .. }) => {
                Err(Trouble::Other(format!("speaks contract version {contract_version}")))
            }
            Err(_) => Err(Trouble::Other("answers with no contract_version or status".to_owned())),
        }
    }
}

fn is_installed(program: &str, root: &Path) -> bool {
    if program.contains('/') {
        return root.join(program).exists();
    }
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join(program).is_file())
}

/// The first JSON value that a child prints. The child has then had its say, and is ended with all
/// that it started. Until it is waited for, the number of its group can be no one else's.
fn first_value(mut child: Child, patience: Duration) -> Result<Value, String> {
    let (sender, receiver) = mpsc::channel();
    let output = child.stdout.take().map(|output| io::BufReader::new(output.take(MOST_BYTES)));
    let read = move || {
        let first =
            output.and_then(|it| serde_json::Deserializer::from_reader(it).into_iter().next());
        drop(sender.send(first.and_then(Result::ok)));
    };
    let heard = std::thread::Builder::new().spawn(read).map(|_| receiver.recv_timeout(patience));
    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    let ended = child.wait();
    match heard.map_err(|error| format!("cannot be heard: {error}"))? {
        Ok(Some(value)) => Ok(value),
        Ok(None) => {
            Err(match ended.ok().and_then(|status| status.code()).filter(|code| *code != 0) {
                Some(code) => format!("exits {code} and prints no JSON"),
                None => "prints no JSON".to_owned(),
            })
        }
        Err(_) => Err(format!("does not answer in {}", duration(patience))),
    }
}

/// Whatever source it claims, only a file of this repository is a repository entry.
fn offered(value: &Value) -> Option<(Stored<'static>, f64)> {
    let Offered { id, kind, confidence, body } = Offered::deserialize(value).ok()?;
    let body = one_line(&body);
    let entry = Stored {
        id: id.parse().unwrap_or_else(|_| Slug::of_body(&id)),
        text_id: Slug::of_body(&body),
        kind,
        source: Source::Operational,
        origin: Origin::Backend,
        created: None,
        body: body.into(),
        about: "".into(),
        task: None,
        anchors: Vec::new(),
    };
    let fits = (1..=16 * MOST_CHARACTERS).contains(&entry.body.len());
    fits.then_some((entry, confidence.clamp(0.0, 1.0)))
}

impl Answer {
    fn complaint(&self) -> String {
        let first =
            self.errors.first().and_then(|error| error.as_str().or(error["message"].as_str()));
        format!(
            "reports an error{}",
            first.map(|said| format!(": {}", one_line(said))).unwrap_or_default()
        )
    }
}
