//! The run branch: what is on it that the user does not have yet.

use forge_core::{ObjectId, TaskId};

use crate::Sync;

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
    /// The undelivered landings, oldest first.
    pub landings: Vec<Landing>,
    /// How many of them have passed the wave gates.
    pub gated: usize,
    /// The commit above which history is one landing after another: the base, or a merge.
    pub floor: ObjectId,
    /// How many landings lie beneath the floor.
    pub beneath_floor: usize,
    /// Whether the floor holds work that the wave gates have not seen together.
    pub floor_unchecked: bool,
    /// Whether landing `landings` again on the base would lose nothing.
    pub replayable: bool,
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

impl RunBranch {
    pub(super) fn new(name: String, base: ObjectId) -> Self {
        Self {
            name,
            target: None,
            tip: base.clone(),
            floor: base.clone(),
            base,
            at: None,
            landings: Vec::new(),
            gated: 0,
            beneath_floor: 0,
            floor_unchecked: false,
            replayable: true,
        }
    }

    pub(super) fn sync(
        &mut self,
        target: Option<String>,
        base: &ObjectId,
        found: Option<ObjectId>,
        tip: &ObjectId,
        how: Sync,
    ) {
        (self.target, self.base, self.at, self.tip) = (target, base.clone(), found, tip.clone());
        match how {
            Sync::Fresh => self.restart(base),
            Sync::Continued => {}
            Sync::Merged | Sync::Adopted => {
                self.raise_floor();
                (self.gated, self.floor_unchecked) = (0, true);
                self.replayable &= how == Sync::Merged;
            }
        }
    }

    pub(super) fn restart(&mut self, base: &ObjectId) {
        *self = Self {
            target: self.target.take(),
            at: self.at.take(),
            ..Self::new(std::mem::take(&mut self.name), base.clone())
        };
    }

    pub(super) fn land(&mut self, task: &TaskId, commit: &ObjectId) {
        let parent = std::mem::replace(&mut self.tip, commit.clone());
        self.at = Some(commit.clone());
        self.landings.push(Landing { task: task.clone(), parent, commit: commit.clone() });
    }

    pub(super) fn pass_gates(&mut self) {
        (self.gated, self.floor_unchecked) = (self.landings.len(), false);
    }

    pub(super) fn rewind(&mut self, to: &ObjectId, requeued: &[TaskId]) {
        self.landings.retain(|landing| !requeued.contains(&landing.task));
        self.tip = to.clone();
        self.gated = self.gated.min(self.landings.len());
        if self.landings.len() < self.beneath_floor || *to == self.base {
            self.raise_floor();
            self.floor_unchecked = false;
        }
    }

    /// The task's commit stays but no longer stands for the task, so nothing up to here can be replayed.
    pub(super) fn forget(&mut self, task: &TaskId) {
        if let Some(index) = self.landings.iter().position(|landing| landing.task == *task) {
            self.landings.remove(index);
            self.gated -= usize::from(index < self.gated);
            self.raise_floor();
            self.replayable = false;
        }
    }

    fn raise_floor(&mut self) {
        (self.floor, self.beneath_floor) = (self.tip.clone(), self.landings.len());
    }
}
