//! A plan's verify field: a command, prose, or nothing.

mod flaw;
mod intent;
mod program;
mod prose;
mod syntax;
mod tokens;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::markdown;
use crate::text::{dedent, line_at};

/// One thing that a plan says about how to check its work. An absent verify is no `Verify` at all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Verify {
    /// Something that bash can run.
    Command {
        /// The command.
        #[serde(rename = "text")]
        script: Script,
        /// Where it starts in the plan.
        line: usize,
    },
    /// Words for a reader, which never run as shell.
    Prose {
        /// The words.
        text: String,
        /// Where they start in the plan.
        line: usize,
    },
}

/// A shell command that checks a tree.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Script(String);

/// Why a command is no evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flaw {
    /// It exits 0 whatever happens, like `npm test || echo PASS`.
    CannotFail,
    /// It starts a server or a watcher and waits for it.
    NeverExits,
}

impl Verify {
    /// Reads the text of a verify field that starts on `line`.
    ///
    /// Shell fences are commands. Other text is a command only if all of it reads as one; in doubt
    /// it is prose, because running prose is worse than not running a command.
    pub fn classify(text: &str, line: usize) -> Vec<Self> {
        let mut found = Vec::new();
        let mut rest = String::new();
        let mut from = 0;
        for fence in markdown::fences(text) {
            let body = &text[fence.body.clone()];
            let script = prose::fenced_command(fence.language, &dedent(&format!("\n{body}")));
            let around = format!("{} {}", &text[from..fence.whole.start], &text[fence.whole.end..]);
            if let Some(script) = script.filter(|script| !prose::expects_no_match(script, &around))
            {
                let line = line + line_at(text, fence.body.start) - 1;
                found.push(Self::Command { script: Script(script), line });
                rest.push_str(&text[from..fence.whole.start]);
                from = fence.whole.end;
            }
        }
        rest.push_str(&text[from..]);
        let line = line + line_at(text, text.len() - text.trim_start().len()) - 1;
        let rest = dedent(&rest);
        if prose::says_nothing(&rest) {
            return found;
        }
        match prose::bare_commands(&rest).filter(|_| found.is_empty()) {
            Some(scripts) => {
                found.extend(scripts.into_iter().map(|s| Self::Command { script: Script(s), line }))
            }
            None => found.push(Self::Prose { text: rest, line }),
        }
        found
    }

    /// Reads the text of an `<automated>` element, which is a command unless it plainly is not.
    pub(crate) fn automated(text: &str, line: usize) -> Vec<Self> {
        let command = dedent(text);
        if command.starts_with(['`', '~'])
            || prose::says_nothing(&command)
            || prose::is_plainly_prose(&command)
        {
            return Self::classify(text, line);
        }
        vec![Self::Command { script: Script(command), line }]
    }

    /// The command, if this is one that counts as evidence.
    pub fn evidence(&self) -> Option<&Script> {
        match self {
            Self::Command { script, .. } if script.flaw().is_none() => Some(script),
            _ => None,
        }
    }

    /// The command or the words.
    pub fn text(&self) -> &str {
        match self {
            Self::Command { script, .. } => script.as_str(),
            Self::Prose { text, .. } => text,
        }
    }
}

impl Script {
    /// Takes `text` as a command.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// The command as it was written.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Why the command is no evidence, if that can be told from its text.
    pub fn flaw(&self) -> Option<Flaw> {
        flaw::find(&self.0)
    }

    /// The text to give `bash -c`.
    ///
    /// It sets `pipefail` and stops at the first statement that fails, unless the next one tests
    /// `$?` or the command says `set +e`. A `head` or `grep -q` that ends a pipe early does not fail
    /// the program that feeds it.
    pub fn to_bash(&self) -> String {
        program::assemble(&self.0)
    }

    /// The files to which it sends output with `>` and its kin.
    #[doc(hidden)]
    pub fn redirections(&self) -> Vec<String> {
        let mut is_comparing = false;
        let tokens = tokens::tokenize(&self.0).unwrap_or_default().into_iter();
        let files = tokens.filter_map(|token| match token {
            tokens::Token::Redirect(_, file) => file.filter(|_| !is_comparing),
            tokens::Token::Word(word) => {
                is_comparing = word.text == "[[" || is_comparing && word.text != "]]";
                None
            }
            _ => None,
        });
        files.collect()
    }

    /// The words of each simple command, without leading assignments or wrappers such as `env`.
    #[doc(hidden)]
    pub fn commands(&self) -> Vec<Vec<String>> {
        let list = syntax::parse(&self.0).unwrap_or_default();
        let calls = syntax::calls(&list).into_iter();
        calls.map(|call| call.argv().iter().map(|word| word.text.clone()).collect()).collect()
    }
}

impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CannotFail => "cannot fail",
            Self::NeverExits => "never exits",
        })
    }
}
