//! `steering-queue.jsonl`, to which people and tools append.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use forge_core::text::{decode, sha256, shell_quote};
use forge_core::{Catalog, Diagnostic, PLANNING_DIR, PhaseId, TaskId, as_text, file};
use forge_redact::Redactor;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Deserializer, Value};

use super::{Guidance, Scope};
use crate::views::files;
use crate::{Error, Event, Ledger, PhaseState, RunEvent};

/// Guidance goes into every prompt, so there is a limit to it.
const INSTRUCTION_LIMIT: usize = 16 << 10;
const SIZE_LIMIT: u64 = 1 << 20;
const MOST_FAULTS: usize = 20;
const SHAPE: &str = r#"a line is like {"id": "a", "timestamp": "2030-01-01T00:00:00Z", "instruction": "Use Redis", "scope": "global"}"#;

/// The steering queue of a checkout, as it was when read. Lines are only ever added to it.
#[derive(Clone, Debug, Default)]
pub struct SteeringQueue {
    entries: Vec<Entry>,
    cancelled: HashSet<String>,
    /// How many lines have had each id.
    uses: HashMap<String, usize>,
    /// A warning for each of the first 20 lines that could not be read.
    pub faults: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
struct Entry {
    guidance: Guidance,
    /// With none, and a scope that is not global, it is for the first phase that reads it.
    phase: Option<PhaseId>,
}

/// A line as anyone may write it. Ids may be numbers.
#[derive(Deserialize)]
struct Read {
    id: Option<Value>,
    instruction: Option<String>,
    scope: Option<String>,
    phase: Option<Value>,
    #[serde(alias = "task_id", alias = "plan")]
    task: Option<Value>,
    cancel: Option<Value>,
}

#[derive(Serialize)]
struct Written<'a> {
    schema_version: u32,
    id: &'a str,
    timestamp: Timestamp,
    #[serde(flatten)]
    change: Change<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Change<'a> {
    Add { instruction: &'a str, scope: Scope, phase: Option<&'a PhaseId>, task: Option<&'a TaskId> },
    Cancel { cancel: &'a str },
}

impl SteeringQueue {
    /// The queue's path from the top of a checkout.
    pub fn file() -> PathBuf {
        Path::new(PLANNING_DIR).join("steering-queue.jsonl")
    }

    /// Reads the queue of the checkout at `root`. What cannot be read is a fault, never an error.
    pub fn read(root: &Path) -> Self {
        let mut queue = Self::default();
        match file::bytes(&root.join(Self::file()), SIZE_LIMIT) {
            // One line in another encoding must not cost the others.
            Ok(bytes) => queue.parse(&as_text(&bytes)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => {
                let fault =
                    Diagnostic::warning(format!("none of the steering queue is applied: {error}"));
                queue.faults.push(
                    fault
                        .at(Self::file(), 1)
                        .hint("remove the lines that no longer apply, or the file"),
                );
            }
        }
        queue
    }

    /// The queue with the secrets in it masked, as they are in the journal.
    pub fn redacted(mut self, redactor: &Redactor) -> Self {
        for Entry { guidance, .. } in &mut self.entries {
            guidance.instruction = redactor.redact(&guidance.instruction).into_owned();
        }
        self
    }

    /// Appends guidance, and returns its id.
    pub fn add(
        root: &Path,
        instruction: &str,
        phase: Option<&PhaseId>,
        task: Option<&TaskId>,
    ) -> Result<String, Error> {
        let scope = scope_of(phase.is_some(), task.is_some());
        let instruction = checked(instruction).map_err(Error::Guidance)?;
        append(
            root,
            Change::Add { instruction, scope, phase: phase.or(task.map(TaskId::phase)), task },
        )
    }

    /// Appends the withdrawal of the guidance with this id.
    pub fn cancel(root: &Path, id: &str) -> Result<(), Error> {
        append(root, Change::Cancel { cancel: id }).map(drop)
    }

    /// The guidance that is not withdrawn, each with the phase that it names.
    pub fn standing(&self) -> impl Iterator<Item = (&Guidance, Option<&PhaseId>)> {
        let entries = self.entries.iter().filter(|entry| !self.is_cancelled(&entry.guidance.id));
        entries.map(|entry| (&entry.guidance, entry.phase.as_ref()))
    }

    /// A warning for each item of guidance that names a task or a phase which has no plan.
    #[doc(hidden)]
    pub fn strays(&self, catalog: &Catalog) -> Vec<Diagnostic> {
        let strays =
            self.standing().filter_map(|(guidance, phase)| {
                let phase = phase
                    .filter(|phase| catalog.phase(phase).is_none())
                    .map(|phase| format!("phase {phase}"));
                let task = guidance
                    .task
                    .as_ref()
                    .filter(|task| catalog.plan(task).is_none())
                    .map(ToString::to_string);
                let fault = Diagnostic::warning(format!(
                    "the guidance {} is for {}, which does not exist",
                    guidance.id,
                    task.or(phase)?
                ));
                Some(fault.hint(format!(
                    "`forge steer --cancel {}` withdraws it",
                    shell_quote(&guidance.id)
                )))
            });
        strays.collect()
    }

    /// Whether the queue withdraws the guidance with this id.
    pub fn is_cancelled(&self, id: &str) -> bool {
        self.cancelled.contains(id)
    }

    /// The events that tell a phase what it has not heard yet.
    #[doc(hidden)]
    pub fn news_for(&self, state: &PhaseState, ledger: &Ledger) -> Vec<Event> {
        let has = |state: &PhaseState, guidance: &Guidance| {
            state.steering.iter().any(|steer| steer.guidance == *guidance)
        };
        let received = self.standing().filter(|(guidance, phase)| {
            let is_ours = match phase {
                _ if guidance.scope == Scope::Global => true,
                Some(phase) => **phase == state.id,
                None => !ledger.phases().any(|other| has(other, guidance)),
            };
            is_ours && !has(state, guidance)
        });
        let cancelled = state
            .steering
            .iter()
            .filter(|steer| !steer.cancelled && self.is_cancelled(&steer.guidance.id));
        let cancelled = cancelled
            .map(|steer| RunEvent::SteeringCancelled { steering_id: steer.guidance.id.clone() });
        let received = received.map(|(guidance, _)| RunEvent::SteeringReceived(guidance.clone()));
        cancelled.chain(received).map(Event::Run).collect()
    }

    /// A value may be spread over lines, as `jq` prints it. After a fault, reading goes on at the next line.
    fn parse(&mut self, text: &str) {
        let (mut rest, mut line) = (text, 1);
        while let Some(start) = rest.find(|c: char| !c.is_whitespace() && c != '\u{feff}') {
            line += rest[..start].matches('\n').count();
            rest = &rest[start..];
            let mut values = Deserializer::from_str(rest).into_iter::<Value>();
            let (length, taken) = match values.next() {
                Some(Ok(value)) => (values.byte_offset(), self.take(&value)),
                _ => (rest.find('\n').unwrap_or(rest.len()), Err("it is not JSON".to_owned())),
            };
            taken.unwrap_or_else(|why| self.refuse(line, &why));
            line += rest[..length].matches('\n').count();
            rest = &rest[length..];
        }
    }

    fn take(&mut self, value: &Value) -> Result<(), String> {
        if !value.is_object() {
            return Err("it is not a JSON object".to_owned());
        }
        let read = Read::deserialize(value).map_err(|error| error.to_string())?;
        if let Some(id) = word(read.cancel.filter(|id| !id.is_boolean())) {
            self.cancelled.insert(id);
            return Ok(());
        }
        let instruction = checked(read.instruction.as_deref().unwrap_or_default())?.to_owned();
        let phase = word(read.phase).map(|text| text.parse::<PhaseId>()).transpose();
        let phase = phase.map_err(|error| error.to_string())?;
        let task = word(read.task).map(|text| match &phase {
            Some(phase) => TaskId::parse_in(&text, phase),
            None => text.parse(),
        });
        let task = task.transpose().map_err(|error| error.to_string())?;
        let scope = match read
            .scope
            .map(|scope| scope.trim().to_lowercase().replace(['-', ' '], "_"))
            .as_deref()
        {
            None => scope_of(phase.is_some(), task.is_some()),
            Some("global") => Scope::Global,
            Some("current_phase" | "phase") => Scope::CurrentPhase,
            Some("current_task" | "task") => Scope::CurrentTask,
            Some(other) => {
                return Err(format!(
                    "its scope is `{other}`, not global, current_phase or current_task"
                ));
            }
        };
        let first = word(read.id).unwrap_or_else(|| short_id(&value.to_string()));
        // A line that was copied and then changed is new guidance under an old id.
        let uses = self.uses.entry(first.clone()).and_modify(|it| *it += 1).or_insert(1);
        let id = if *uses == 1 { first } else { format!("{first}~{uses}") };
        let phase = task.as_ref().map(|task| task.phase().clone()).or(phase);
        let task = task.filter(|_| scope == Scope::CurrentTask);
        self.entries.push(Entry { guidance: Guidance { id, instruction, scope, task }, phase });
        Ok(())
    }

    fn refuse(&mut self, line: usize, why: &str) {
        let fault =
            Diagnostic::warning(format!("line {line} of the steering queue is not applied: {why}"));
        self.faults.extend(
            (self.faults.len() < MOST_FAULTS).then(|| fault.at(Self::file(), line).hint(SHAPE)),
        );
    }
}

fn scope_of(has_phase: bool, has_task: bool) -> Scope {
    match (has_phase, has_task) {
        (_, true) => Scope::CurrentTask,
        (true, false) => Scope::CurrentPhase,
        (false, false) => Scope::Global,
    }
}

fn checked(instruction: &str) -> Result<&str, String> {
    match instruction.trim() {
        "" => Err("it has no instruction".to_owned()),
        long if long.len() > INSTRUCTION_LIMIT => Err("its instruction is over 16 KiB".to_owned()),
        text if text.contains('\u{fffd}') => Err("it is not UTF-8 text".to_owned()),
        text => Ok(text),
    }
}

fn word(value: Option<Value>) -> Option<String> {
    let value = value?;
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    Some(text).filter(|text| !text.is_empty())
}

fn short_id(seed: &str) -> String {
    format!("s-{}", &sha256(seed)[..6])
}

fn append(root: &Path, change: Change) -> Result<String, Error> {
    let (path, timestamp) = (root.join(SteeringQueue::file()), Timestamp::now());
    let id = short_id(&format!("{timestamp} {}", std::process::id()));
    let append = || {
        let line =
            serde_json::to_string(&Written { schema_version: 1, id: &id, timestamp, change })?;
        let locked = files::lock(&path)?;
        // Windows PowerShell writes UTF-16, to which UTF-8 cannot be added.
        let old = file::bytes(&path, SIZE_LIMIT.saturating_sub(line.len() as u64 + 2)).map_err(
            |error| match error.kind() {
                io::ErrorKind::FileTooLarge => io::Error::other(
                    "it would be larger than 1 MiB, so remove the lines that no longer apply",
                ),
                _ => error,
            },
        )?;
        let recoded = str::from_utf8(&old).err().and_then(|_| decode(&old).ok());
        if let Some(text) = recoded {
            locked.set_len(0).and_then(|()| files::append_lines(&locked, &text))?;
        }
        files::append_lines(&locked, &format!("{line}\n")).and_then(|()| locked.sync_data())
    };
    append().map_err(Error::file(&path)).map(|()| id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_gives_guidance_or_a_fault() {
        let pieces = [
            "{",
            "}",
            "[",
            "\"",
            "\\",
            "\n",
            ":",
            ",",
            "1",
            "é",
            "\u{feff}",
            "null",
            r#""id""#,
            r#""cancel""#,
            r#""task":"1-"#,
            r#""phase":"#,
            r#""scope":"task""#,
            r#"{"instruction":"a""#,
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let text: String = (0..rng.usize(..12)).filter_map(|_| rng.choice(pieces)).collect();
            let mut queue = SteeringQueue::default();
            queue.parse(&format!("{text}\n"));
            let is_blank = text.trim_matches(['\n', '\u{feff}']).is_empty();
            let is_silent =
                queue.entries.is_empty() && queue.cancelled.is_empty() && queue.faults.is_empty();
            assert_eq!(is_silent, is_blank, "{text}");
        }
    }

    #[test]
    fn lines_are_read_as_people_write_them_and_a_bad_one_costs_no_other() {
        let mut queue = SteeringQueue::default();
        queue.parse(
            r#"{"id": 1, "instruction": "one", "scope": "Current-Phase", "phase": 3}

{"id": 1, "instruction": "cut
{
  "id": 1, "instruction": "two", "phase": "03", "plan": "5"
}
{"id": "x", "instruction": "three", "scope": "everywhere"}
{"id": "y", "instruction": "gone"}{"cancel": "y"}"#,
        );
        let read = queue
            .standing()
            .map(|(found, _)| format!("{} {} {}", found.id, found.instruction, found.reach()));
        assert_eq!(read.collect::<Vec<_>>(), ["1 one for this phase", "1~2 two for 03-5"]);
        let lines = queue.faults.iter().map(|fault| fault.location.as_ref().unwrap().line);
        assert_eq!(lines.collect::<Vec<_>>(), [3, 7]);
    }
}
