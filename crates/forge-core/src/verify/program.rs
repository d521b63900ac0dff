//! Turns a command into a bash program whose exit status can be trusted.

use super::syntax::{self, Call, Command, Statement};

/// Runs a filter that may stop reading early, then reads on, so that `pipefail` sees how the
/// writer really ended and not a broken pipe. The bound lets an endless writer end all the same.
const DRAIN: &str = r#"forge_drain() { local status=0; "$@" || status=$?; head -c 268435456 >/dev/null; return $status; }; "#;

pub(super) fn stops_at_first_failure(text: &str) -> bool {
    !text.contains("$?") && !text.contains("PIPESTATUS") && !text.contains("set +e")
}

pub(super) fn assemble(text: &str) -> String {
    let list = syntax::parse(text).unwrap_or_default();
    let strict = stops_at_first_failure(text);
    let mut inserts: Vec<(usize, &str)> = syntax::calls(&list)
        .iter()
        .filter(|call| stops_reading_early(call))
        .filter_map(|call| Some((call.argv().first()?.start, "forge_drain ")))
        .collect();
    let drain = if inserts.is_empty() { "" } else { DRAIN };
    if strict && let Some((_, earlier)) = list.split_last() {
        inserts.extend(earlier.iter().filter(|s| escapes_errexit(s)).map(|s| (s.end, " || exit")));
    }
    inserts.sort_unstable();
    let mut body = text.to_owned();
    for (at, insert) in inserts.into_iter().rev() {
        body.insert_str(at, insert);
    }
    // The preamble shares the first line, so bash reports the author's own line numbers.
    format!("set -{}o pipefail; {drain}{body}", if strict { "e" } else { "" })
}

fn stops_reading_early(call: &Call) -> bool {
    let quits = |arg: &str| regex!(r"^(-[a-zA-Z]*[qml]|--quiet|--max-count)").is_match(arg);
    call.reads_pipe
        && call.argv().len() == call.words.len()
        && match call.program() {
            "head" => true,
            "grep" | "egrep" | "rg" => call.argv().iter().any(|arg| quits(&arg.text)),
            _ => false,
        }
}

/// `set -e` lets `a && b` and `! a` fail unnoticed. A guard such as `a && exit 1` is meant to.
fn escapes_errexit(statement: &Statement) -> bool {
    let Some((_, last)) = statement.pipelines.last() else { return false };
    let is_guard = match last.stages.last() {
        Some(Command::Simple(words)) => syntax::argv(words).first().is_some_and(|program| {
            matches!(&*program.text, "exit" | "false" | "source" | "." | "export" | "rm")
        }),
        Some(Command::Compound { bodies, .. }) => {
            bodies.iter().flat_map(|body| syntax::calls(body)).any(|call| call.program() == "exit")
        }
        _ => false,
    };
    !statement.background && !is_guard && (statement.pipelines.len() > 1 || last.negated)
}
