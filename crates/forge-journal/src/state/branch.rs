//! The run branch: what is on it that the user does not have yet.

use std::collections::BTreeSet;

use forge_core::{ObjectId, TaskId};

use crate::{Event, RunEvent, Sync};

/// The branch `forge/<phase>`. The journal says where it belongs, and the ref follows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunBranch {
    /// Its name.
    pub name: String,
    /// The user's branch, or `None` for a detached HEAD.
    pub target: Option<String>,
    /// The user's commit that it builds on.
    pub base: ObjectId,
    /// Where it belongs.
    pub tip: ObjectId,
    /// Where the ref was last seen.
    pub at: Option<ObjectId>,
    /// The undelivered work, oldest first.
    entries: Vec<Entry>,
    /// The latest landing of each task that is delivered, which another checkout may yet lack.
    delivered: Vec<Landing>,
}

#[derive(Clone, Debug)]
enum Entry {
    Landing(Landing),
    /// A commit that joins the landings before it with other work, so none of them can be taken
    /// off alone.
    Floor {
        commit: ObjectId,
        gated: bool,
        kind: FloorKind,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum FloorKind {
    /// A merge of the user's commits, which landing everything again on them would replace.
    Merge,
    /// Commits that exist nowhere else.
    Foreign,
}

/// A task's place on the run branch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Landing {
    /// The task.
    pub task: TaskId,
    /// The tip before it.
    pub parent: ObjectId,
    /// The tip after it, which is `parent` for a task that changed nothing.
    pub commit: ObjectId,
    /// Whether the wave gates have passed since.
    pub gated: bool,
}

/// A move of the run branch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// Where it is, if it exists.
    pub from: Option<ObjectId>,
    /// Where it is to be.
    pub to: ObjectId,
    /// The task that lands by it, if any.
    pub task: Option<TaskId>,
}

/// A way of taking landings off the run branch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rewind {
    /// Where the branch is then.
    pub to: ObjectId,
    /// The tasks that come off, oldest first.
    pub requeued: Vec<TaskId>,
}

impl Rewind {
    /// The event that carries it out.
    pub fn event(self, reason: String) -> Event {
        Event::Run(RunEvent::BranchRewound { to: self.to, requeued: self.requeued, reason })
    }
}

impl RunBranch {
    /// The undelivered landings, oldest first.
    pub fn landings(&self) -> impl DoubleEndedIterator<Item = &Landing> {
        landings(&self.entries)
    }

    /// Those that the wave gates have not seen.
    #[doc(hidden)]
    pub fn ungated(&self) -> impl Iterator<Item = &Landing> {
        landings(&self.entries[self.gated()..])
    }

    /// The commit above which history is one landing after another: the base, a merge, or commits
    /// that Forge did not land.
    #[doc(hidden)]
    pub fn floor(&self) -> &ObjectId {
        let floors = self.entries.iter().rev().find_map(|entry| match entry {
            Entry::Floor { commit, .. } => Some(commit),
            Entry::Landing(_) => None,
        });
        floors.unwrap_or(&self.base)
    }

    /// The landings above the [floor](Self::floor), oldest first.
    #[doc(hidden)]
    pub fn above_floor(&self) -> impl DoubleEndedIterator<Item = &Landing> {
        landings(
            self.entries
                .rsplit(|entry| matches!(entry, Entry::Floor { .. }))
                .next()
                .unwrap_or_default(),
        )
    }

    /// Whether the floor joins work that the wave gates have not seen together.
    #[doc(hidden)]
    pub fn is_floor_unchecked(&self) -> bool {
        self.entries[self.gated()..].iter().any(|entry| matches!(entry, Entry::Floor { .. }))
    }

    /// Whether it holds any commit, or any task's verdict, that the user does not have.
    pub fn holds_work(&self) -> bool {
        self.tip != self.base || !self.entries.is_empty()
    }

    /// Whether it holds commits that Forge did not land, and so could not land again.
    #[doc(hidden)]
    pub fn holds_foreign_work(&self) -> bool {
        self.entries
            .iter()
            .any(|entry| matches!(entry, Entry::Floor { kind: FloorKind::Foreign, .. }))
    }

    /// The rewind to the base, unless that would drop [foreign work](Self::holds_foreign_work).
    #[doc(hidden)]
    pub fn rewind_all(&self) -> Option<Rewind> {
        let requeued = self.landings().map(|landing| landing.task.clone()).collect();
        (!self.holds_foreign_work()).then(|| Rewind { to: self.base.clone(), requeued })
    }

    /// The shortest rewind that takes `task` off, if it is on the branch and there is one.
    #[doc(hidden)]
    pub fn rewind_past(&self, task: &TaskId) -> Option<Rewind> {
        let later: Vec<&Landing> =
            self.above_floor().skip_while(|landing| landing.task != *task).collect();
        match later.first() {
            Some(first) => Some(Rewind {
                to: first.parent.clone(),
                requeued: later.iter().map(|l| l.task.clone()).collect(),
            }),
            None => self.rewind_all().filter(|all| all.requeued.contains(task)),
        }
    }

    /// The move that only makes sure that the ref is where it was last seen.
    #[doc(hidden)]
    pub fn staying_put(&self) -> Option<Move> {
        Some(Move { from: self.at.clone(), to: self.at.clone()?, task: None })
    }

    pub(super) fn new(name: String, base: ObjectId) -> Self {
        Self {
            name,
            target: None,
            tip: base.clone(),
            base,
            at: None,
            entries: Vec::new(),
            delivered: Vec::new(),
        }
    }

    pub(super) fn sync(&mut self, tip: &ObjectId, how: Sync) {
        self.tip = tip.clone();
        let kind = match how {
            Sync::Fresh => return self.entries.clear(),
            Sync::Continued => return,
            Sync::Merged => FloorKind::Merge,
            Sync::Adopted => FloorKind::Foreign,
        };
        self.entries.push(Entry::Floor { commit: tip.clone(), gated: false, kind });
        self.set_gated(false);
    }

    pub(super) fn deliver(&mut self, commit: &ObjectId) {
        (self.base, self.tip) = (commit.clone(), commit.clone());
        let new: BTreeSet<&TaskId> = landings(&self.entries).map(|landing| &landing.task).collect();
        self.delivered.retain(|old| !new.contains(&old.task));
        self.delivered.extend(landings(&self.entries).cloned());
        self.entries.clear();
    }

    /// Makes what was delivered to another checkout undelivered again. It may hold that
    /// checkout's own commits too, so it is foreign work.
    pub(super) fn pick_up(
        &mut self,
        tasks: &[TaskId],
        base: Option<&ObjectId>,
        at: Option<ObjectId>,
    ) {
        self.at = at;
        let Some(base) = base else { return };
        let commit = std::mem::replace(&mut self.base, base.clone());
        let lacking = self.delivered.iter().filter(|landing| tasks.contains(&landing.task));
        let floor = Entry::Floor { commit, gated: false, kind: FloorKind::Foreign };
        self.entries.splice(..0, lacking.cloned().map(Entry::Landing).chain([floor]));
        self.set_gated(false);
    }

    pub(super) fn land(&mut self, task: &TaskId, commit: &ObjectId) {
        let parent = std::mem::replace(&mut self.tip, commit.clone());
        self.at = Some(commit.clone());
        self.entries.push(Entry::Landing(Landing {
            task: task.clone(),
            parent,
            commit: commit.clone(),
            gated: false,
        }));
    }

    pub(super) fn set_gated(&mut self, passed: bool) {
        let first = if passed { self.gated() } else { 0 };
        for entry in &mut self.entries[first..] {
            let (Entry::Floor { gated, .. } | Entry::Landing(Landing { gated, .. })) = entry;
            *gated = passed;
        }
    }

    /// How many entries the wave gates have seen. They are always the oldest.
    fn gated(&self) -> usize {
        self.entries.partition_point(|entry| {
            let (Entry::Floor { gated, .. } | Entry::Landing(Landing { gated, .. })) = entry;
            *gated
        })
    }

    pub(super) fn rewind(&mut self, to: &ObjectId, requeued: &[TaskId]) {
        self.tip = to.clone();
        self.entries.retain(|entry| match entry {
            Entry::Landing(landing) => !requeued.contains(&landing.task),
            Entry::Floor { .. } => *to != self.base,
        });
    }

    /// Drops a landing that no longer stands for its task and that no rewind could take off.
    pub(super) fn forget(&mut self, task: &TaskId) {
        self.entries
            .retain(|entry| !matches!(entry, Entry::Landing(landing) if landing.task == *task));
    }
}

fn landings(entries: &[Entry]) -> impl DoubleEndedIterator<Item = &Landing> {
    entries.iter().filter_map(|entry| match entry {
        Entry::Landing(landing) => Some(landing),
        Entry::Floor { .. } => None,
    })
}
