//! A checkout, and the file that holds its workflow's state.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use forge_core::Diagnostic;
use forge_journal::views::write_atomically;
use forge_journal::{Store, audit};

use crate::Result;
use crate::session::{Entry, Session, State, VERSION};

/// A checkout or, outside git, a plain folder. It has one workflow under way at most.
#[derive(Clone, Debug)]
pub struct Workplace {
    root: PathBuf,
    state: PathBuf,
}

impl Workplace {
    /// That of `folder`. This starts no git, since a hook has no time for it.
    pub fn find(folder: &Path) -> Self {
        let checkout = folder.ancestors().find_map(|root| {
            let link = root.join(".git");
            let target = fs::read_to_string(&link).ok();
            let target = target.as_ref().and_then(|it| it.trim_end().strip_prefix("gitdir: "));
            let git_dir = target.map_or(link, |path| root.join(path));
            git_dir.join("HEAD").is_file().then(|| (root, Store::new(&git_dir).folder().to_owned()))
        });
        let plain = || {
            let root = folder.ancestors().find(|it| it.join(".forge").is_dir()).unwrap_or(folder);
            (root, root.join(".forge"))
        };
        let (root, store) = checkout.unwrap_or_else(plain);
        Self { root: root.to_owned(), state: store.join("workflow.json") }
    }

    /// Each that holds `path`, the innermost first.
    pub(crate) fn around(path: &Path) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(Self::find(path)), |inner| {
            Some(Self::find(inner.root.parent()?))
        })
    }

    /// Its top.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn state(&self) -> Result<State> {
        let unreadable = |why: &dyn std::fmt::Display| {
            Diagnostic::error(format!("cannot read {}: {why}", self.state.display()))
                .hint("remove that file, which holds only the workflow under way; the audit log has its steps")
        };
        let bytes = match fs::read(&self.state) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(State::default()),
            read => read.map_err(|error| unreadable(&error))?,
        };
        let value: serde_json::Value =
            serde_json::from_slice(&bytes).map_err(|it| unreadable(&it))?;
        if value["schema_version"].as_u64() > Some(VERSION.into()) {
            return Err(unreadable(&"a newer Forge wrote it").hint("upgrade Forge"));
        }
        let state: State = serde_json::from_value(value).map_err(|error| unreadable(&error))?;
        let is_whole = state.proposal.iter().chain(&state.active).all(Session::is_whole);
        is_whole.then_some(state).ok_or_else(|| unreadable(&"it names a step that does not exist"))
    }

    /// Lets `change` move the state, under a lock. What it notes is audited before it takes effect.
    pub(crate) fn update<T>(
        &self,
        change: impl FnOnce(&mut State, &mut Vec<Entry>) -> Result<T>,
    ) -> Result<T> {
        let path = self.state.with_extension("lock");
        let lock = || {
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            let file = File::options().create(true).append(true).open(&path)?;
            file.lock().map(|()| file)
        };
        let _lock = lock().map_err(|error| {
            Diagnostic::error(format!("cannot lock {}: {error}", path.display()))
                .hint("check its permissions and the disk's free space")
        })?;
        let (before, mut entries) = (self.state()?, Vec::new());
        let mut state = before.clone();
        let result = change(&mut state, &mut entries)?;
        for entry in &entries {
            audit::append(&self.root, entry).map_err(|error| error.diagnostic())?;
        }
        if state != before {
            let json =
                serde_json::to_string(&state).map_err(|it| Diagnostic::error(it.to_string()))?;
            write_atomically(&self.state, &json).map_err(|error| error.diagnostic())?;
        }
        Ok(result)
    }
}
