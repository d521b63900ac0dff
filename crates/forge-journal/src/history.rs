//! One phase's records, which can travel to another clone.

use std::path::{Component, Path};

use forge_core::{PHASES_DIR, PhaseId};

use crate::log::Entry;
use crate::record::Chain;
use crate::{Error, Event, Journal, Ledger, PhaseState, Record, RunEvent, Store, TaskEvent};

/// The records of one phase, since it was last [superseded](RunEvent::Superseded).
///
/// Each clone has one journal for all phases, so records are told apart by their ids, and are
/// chained anew wherever they are put.
#[derive(Clone, Debug)]
pub struct History {
    records: Vec<Record>,
    state: PhaseState,
}

/// How this clone's history of a phase stands to another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It has all of the other's records.
    Current,
    /// The other goes on where this one ends.
    Behind,
    /// Each has records of its own, and the other's hold no work.
    Prevails,
    /// Each has records of its own, and this one's hold no work.
    Yields,
    /// Both have work that the other lacks, and only the other has finished the phase.
    Overtaken,
    /// Both have work that the other lacks, and a person must choose.
    Conflicts,
}

impl History {
    /// The history of `phase` in a repository's journal.
    pub fn read(store: &Store, phase: &PhaseId) -> Result<Self, Error> {
        let mut records = Vec::new();
        let ledger = Ledger::replay(store, |record, _| match record.event {
            _ if record.phase != *phase => {}
            Event::Run(RunEvent::Superseded { .. }) => records.clear(),
            _ => records.push(record.clone()),
        })?;
        Ok(Self::of(records, &ledger, phase))
    }

    /// The history as a journal of its own.
    pub fn encode(&self) -> serde_json::Result<String> {
        let mut chain = Chain::default();
        self.records.iter().map(|record| Ok(chain.link(record.clone())?.line + "\n")).collect()
    }

    /// Reads what [`encode`](Self::encode) wrote. `name` says where it is from, for errors.
    ///
    /// Records name the branch that Forge moves and the files that it writes, so those that name
    /// any but Forge's own are refused.
    pub fn decode(bytes: &[u8], phase: &PhaseId, name: &Path) -> Result<Self, Error> {
        let mut records = Vec::new();
        let ledger = Ledger::replay_from(bytes, name, |record, _| records.push(record.clone()))?;
        match records.iter().find(|record| record.phase != *phase || !keeps_to_its_own(record)) {
            Some(record) => Err(Error::Damaged {
                path: name.to_owned(),
                line: record.seq,
                reason: format!("it names a file or a branch that is not of phase {phase}"),
            }),
            None => Ok(Self::of(records, &ledger, phase)),
        }
    }

    /// The state that it leads to.
    pub fn state(&self) -> &PhaseState {
        &self.state
    }

    /// How it stands to `other`.
    pub fn standing(&self, other: &Self) -> Standing {
        let shared = self.shared_with(other);
        let (ours, theirs) = (&self.records[shared..], &other.records[shared..]);
        let is_later = self.state.timeline.updated_at > other.state.timeline.updated_at;
        match (has_work(ours), has_work(theirs)) {
            _ if theirs.is_empty() => Standing::Current,
            _ if ours.is_empty() => Standing::Behind,
            (true, false) => Standing::Prevails,
            (false, true) => Standing::Yields,
            (false, false) if is_later => Standing::Prevails,
            (false, false) => Standing::Yields,
            (true, true) if other.state.is_finished() && !self.state.is_finished() => {
                Standing::Overtaken
            }
            (true, true) => Standing::Conflicts,
        }
    }

    fn of(records: Vec<Record>, ledger: &Ledger, phase: &PhaseId) -> Self {
        let state = ledger.phase(phase).cloned().unwrap_or_else(|| PhaseState::new(phase.clone()));
        Self { records, state }
    }

    fn shared_with(&self, other: &Self) -> usize {
        self.records.iter().zip(&other.records).take_while(|(a, b)| a.id == b.id).count()
    }
}

impl Journal {
    /// Makes `theirs` this journal's history of its phase in place of `ours`, and adds `sequel`.
    /// No record is removed.
    #[doc(hidden)]
    pub fn take_over(
        &mut self,
        ours: &History,
        theirs: &History,
        source: &str,
        sequel: Event,
        each: impl FnMut(&Record, &PhaseState),
    ) -> Result<(), Error> {
        let (phase, shared) = (&theirs.state.id, ours.shared_with(theirs));
        let superseded = Event::Run(RunEvent::Superseded { source: source.to_owned() });
        let (break_off, new) = match shared < ours.records.len() {
            true => (Some(Entry::New(phase, superseded.into())), &theirs.records[..]),
            false => (None, &theirs.records[shared..]),
        };
        let entries = break_off.into_iter().chain(new.iter().map(Entry::Copy));
        self.write(entries.chain([Entry::New(phase, sequel.into())]).collect(), each)
    }
}

/// Whether an agent or a person has produced anything, or a person has decided anything.
fn has_work(records: &[Record]) -> bool {
    use TaskEvent::{Approved, AttemptFinished, FixSubmitted, Landed, Pruned, Rejected};
    records.iter().any(|record| {
        matches!(
            record.event,
            Event::Task(
                _,
                AttemptFinished { .. }
                    | FixSubmitted { .. }
                    | Landed { .. }
                    | Pruned(_)
                    | Approved(_)
                    | Rejected { .. }
            )
        )
    })
}

fn keeps_to_its_own(record: &Record) -> bool {
    let is_planning = |path: &Path| {
        path.starts_with(PHASES_DIR)
            && path.components().all(|part| matches!(part, Component::Normal(_)))
    };
    let is_a_name = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    is_a_name(&record.session_id)
        && match &record.event {
            Event::Run(RunEvent::PlansRead { folder, .. }) => is_planning(folder),
            Event::Run(RunEvent::BranchSynced { branch, .. }) => {
                branch.strip_prefix("forge/").and_then(|id| id.parse().ok())
                    == Some(record.phase.clone())
            }
            Event::Run(RunEvent::Superseded { .. }) => false,
            Event::Task(_, TaskEvent::Decomposed { plans, .. }) => {
                plans.iter().all(|plan| is_planning(&plan.path))
            }
            _ => true,
        }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Deferral, RunLock};

    fn history(events: Vec<Event>) -> Result<History, Error> {
        let folder = tempfile::tempdir().unwrap();
        let (store, phase) = (Store::new(folder.path()), "1".parse().unwrap());
        let mut journal = Journal::open(&store, RunLock::acquire(&store)?)?;
        journal.append(&"2".parse().unwrap(), [notice()], |_, _| ())?;
        journal.append(&phase, events, |_, _| ())?;
        let text = History::read(&store, &phase)?.encode().unwrap();
        History::decode(text.as_bytes(), &phase, "there".as_ref())
    }

    fn notice() -> Event {
        Event::Run(RunEvent::Notice { message: String::new() })
    }

    #[test]
    fn of_two_histories_the_one_with_work_counts() {
        let skipped = TaskEvent::Pruned(Deferral { reason: String::new(), blocked_by: None });
        let worked = history(vec![Event::Task("1-01".parse().unwrap(), skipped)]).unwrap();
        let (idle, empty) = (history(vec![notice()]).unwrap(), history(vec![]).unwrap());
        assert_eq!(worked.standing(&idle), Standing::Prevails);
        assert_eq!(idle.standing(&worked), Standing::Yields);
        assert_eq!(empty.standing(&worked), Standing::Behind);
        assert_eq!(worked.standing(&worked), Standing::Current);
    }

    #[test]
    fn a_history_cannot_point_forge_at_the_users_files() {
        for (folder, is_taken) in
            [(".planning/phases/1", true), (".planning/phases/../../src", false), ("/etc", false)]
        {
            let read = RunEvent::PlansRead { folder: folder.into(), tasks: Vec::new() };
            assert_eq!(history(vec![Event::Run(read)]).is_ok(), is_taken, "{folder}");
        }
    }
}
