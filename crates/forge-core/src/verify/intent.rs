//! What the author of a shell statement means by its status.

use super::syntax::{self, Call, Command, Join, Pipeline, Statement};
use super::tokens::Word;

/// The statements of `list` whose failure fails the command.
pub(super) fn decisive<'a>(
    text: &'a str,
    list: &'a [Statement],
) -> impl Iterator<Item = &'a Statement> {
    list.iter().enumerate().filter_map(move |(index, statement)| {
        let is_excused = list.get(index + 1).is_some_and(|next| {
            // Printing a status is not the same as acting on it.
            let only_prints =
                calls_of(next).iter().all(|call| matches!(call.program(), "echo" | "printf"))
                    && !text[statement.end..next.end].contains("[[");
            text[..statement.end].contains("set +e")
                || mentions_status(&text[statement.end..next.end]) && !only_prints
        });
        (!statement.background && !is_excused).then_some(statement)
    })
}

pub(super) fn mentions_status(text: &str) -> bool {
    let unquoted = regex!(r#"("[^"]*")|'[^']*'"#).replace_all(text, "$1");
    unquoted.contains("$?") || unquoted.contains("PIPESTATUS")
}

/// A statement `a && b` that says what to do if `a` holds, and not that it must.
pub(super) enum Guard {
    /// `b` exits with a failure, so all is well where `a` does not hold.
    Aborts,
    Reacts,
}

pub(super) fn guard(statement: &Statement) -> Option<Guard> {
    let [.., (_, condition), (Join::And, reaction)] = &statement.pipelines[..] else { return None };
    let is_question = ends_in_search(condition)
        || match condition.stages.last()? {
            Command::Simple(words) => matches!(Call::of(words).program(), "test" | "["),
            other => matches!(other, Command::Opaque),
        };
    match reaction.stages.last()? {
        Command::Simple(words) => match Call::of(words) {
            call if aborts(&call) => Some(Guard::Aborts),
            call => match call.program() {
                "exit" | "return" | "continue" | "break" => true,
                "" | "false" | "source" | "." | "export" | "rm" => is_question,
                "echo" => {
                    is_question
                        && call
                            .argv()
                            .iter()
                            .any(|word| regex!(r"(?i)^\W*(fail|error|warn)").is_match(&word.text))
                }
                _ => false,
            }
            .then_some(Guard::Reacts),
        },
        Command::Compound { bodies, is_subshell, .. } => {
            let body = syntax::calls(bodies.first()?);
            body.last().is_some_and(aborts).then_some(if *is_subshell {
                Guard::Reacts
            } else {
                Guard::Aborts
            })
        }
        Command::Opaque => None,
    }
}

pub(super) fn aborts(call: &Call) -> bool {
    matches!(call.argv(), [exit, status] if exit.text == "exit" && status.text.parse().is_ok_and(|status: u8| status != 0))
}

/// In `n=$(grep -c x file)` and `((n++))`, zero is an answer and not a failure.
pub(super) fn only_counts(statement: &Statement) -> bool {
    let counts = |word: &Word| {
        regex!(r"^\w+=\$\((grep|rg) [^|;&]*\)$|^\w+=.*\bgrep -\w*c|^\(\(.*(\+\+|--|[+-]=)")
            .is_match(&word.text)
    };
    matches!(&calls_of(statement)[..], [call] if matches!(call.words, [word] if counts(word)))
}

pub(super) fn ends_in_search(pipeline: &Pipeline) -> bool {
    matches!(pipeline.stages.last(), Some(Command::Simple(words)) if matches!(Call::of(words).program(), "grep" | "egrep" | "rg"))
}

pub(super) fn calls_of(statement: &Statement) -> Vec<Call<'_>> {
    syntax::calls(std::slice::from_ref(statement))
}
