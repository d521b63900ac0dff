//! What a run takes for a secret.

use std::path::{Path, PathBuf};

use forge_core::as_text;
use forge_core::text::printable;
use forge_gates::secrets::{self, RULES_FILE};
use forge_git::Repo;
use forge_redact::{Redactor, Rules};
use serde_json::Value;

use crate::{Project, Result, site};

/// A larger file is no list of variables.
const DOTENV_LIMIT: u64 = 1 << 20;

impl Project {
    /// What masks secrets here.
    #[doc(hidden)]
    pub fn redactor(&self) -> Redactor {
        of_repo(&self.repo)
    }

    pub(crate) fn secret_rules(&self) -> Result<Rules> {
        rules(&self.repo)
    }
}

/// Rules that cannot be read are for a run to report.
pub(crate) fn of_repo(repo: &Repo) -> Redactor {
    let rules = rules(repo).unwrap_or_else(|_| Rules::builtin());
    redactor(&rules, repo.root(), &site::includes(repo).unwrap_or_default())
}

/// The rules of the user's commit, so that nothing that a task writes can exempt it.
fn rules(repo: &Repo) -> Result<Rules> {
    let file = Path::new(RULES_FILE);
    let config = repo.head()?.map(|head| repo.read(&head, file)).transpose()?.flatten();
    Ok(secrets::rules(config.as_deref().map(as_text).as_deref(), file)?)
}

/// Masks what `rules` find, and the secrets that commands are handed: in the environment, and in
/// those of the `copied` files that hold variables.
pub(crate) fn redactor(rules: &Rules, root: &Path, copied: &[PathBuf]) -> Redactor {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let files = copied.iter().filter(|path| is_dotenv(path)).map(|path| root.join(path));
    let files = files.filter(|path| {
        path.metadata().is_ok_and(|file| file.is_file() && file.len() <= DOTENV_LIMIT)
    });
    let texts = files.filter_map(|path| std::fs::read(path).ok());
    texts.fold(Redactor::new(rules).with_variables(variables), |redactor, bytes| {
        redactor.with_dotenv(&as_text(&bytes))
    })
}

fn is_dotenv(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(".env") || name.ends_with(".env") || name.ends_with(".vars")
}

/// Masks every text in an agent's JSON, before any is cut or joined. It does so twice: a private key
/// is found only while it has its lines, and a token only once the escape sequences in it are gone.
pub(crate) fn mask_json(redactor: &Redactor, value: &mut Value) {
    match value {
        Value::String(text) => {
            *text = redactor.redact(&printable(&redactor.redact(text))).into_owned()
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mask_json(redactor, item)),
        Value::Object(fields) => fields.values_mut().for_each(|field| mask_json(redactor, field)),
        _ => {}
    }
}
