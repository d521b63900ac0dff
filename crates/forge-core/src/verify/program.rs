//! Turns a command into a bash program whose exit status can be trusted.
//!
//! `set -e` alone is not enough: it lets `a && b` and `! a` fail unnoticed, and breaks a command
//! that looks at `$?`. So each statement that must succeed gets an `|| exit` of its own.

use super::syntax::{self, Call, Command, Join, Statement};

/// Runs a filter that may stop reading early, then reads on, so that `pipefail` sees how the
/// writer really ended and not a broken pipe. The bound lets an endless writer end all the same.
const DRAIN: &str = r#"forge_drain() { local status=0; "$@" || status=$?; head -c 268435456 >/dev/null; return $status; }; "#;

/// Text to put in at an offset. Of several at one offset, the earlier in the list comes first.
type Inserts = Vec<(usize, &'static str)>;

pub(super) fn assemble(text: &str) -> String {
    let list = syntax::parse(text).unwrap_or_default();
    let calls = syntax::calls(&list);
    let drained = calls.iter().filter(|call| stops_reading_early(call));
    let mut inserts: Inserts =
        drained.filter_map(|call| Some((call.argv().first()?.start, "forge_drain "))).collect();
    let drain = if inserts.is_empty() { "" } else { DRAIN };

    confine_directory_changes(text, &list, &mut inserts);
    let errexit = !opts_out(text) && !mentions_status(text);
    if !opts_out(text) {
        require_success(text, &list, errexit, &mut inserts);
    }
    // The last statement's status is the program's in any case.
    inserts.retain(|insert| Some(*insert) != list.last().map(|last| (last.end, " || exit")));
    inserts.sort_by_key(|(at, _)| *at);
    let mut body = text.to_owned();
    for (at, insert) in inserts.into_iter().rev() {
        body.insert_str(at, insert);
    }
    // The preamble shares the first line, so bash reports the author's own line numbers.
    format!("set -{}o pipefail; {drain}{body}", if errexit { "e" } else { "" })
}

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
            opts_out(text) || mentions_status(&text[statement.end..next.end]) && !only_prints
        });
        (!statement.background && !is_excused).then_some(statement)
    })
}

fn opts_out(text: &str) -> bool {
    text.contains("set +e")
}

fn mentions_status(text: &str) -> bool {
    text.contains("$?") || text.contains("PIPESTATUS")
}

/// `errexit` says whether bash would stop at a plain command of `list` by itself.
fn require_success(text: &str, list: &[Statement], errexit: bool, inserts: &mut Inserts) {
    for statement in decisive(text, list) {
        let [(_, first), rest @ ..] = &statement.pipelines[..] else { continue };
        let is_plain = rest.is_empty() && !first.negated;
        let is_compound = is_plain && matches!(first.stages[..], [Command::Compound { .. }]);
        let is_covered = is_compound || is_plain && errexit;
        if statement
            .pipelines
            .iter()
            .all(|(join, pipeline)| *join == Join::And && !pipeline.negated)
        {
            for stage in statement.pipelines.iter().flat_map(|(_, pipeline)| &pipeline.stages) {
                let Command::Compound { bodies, .. } = stage else { continue };
                bodies
                    .iter()
                    .for_each(|body| require_success(text, body, errexit && is_plain, inserts));
            }
        }
        if is_plain && counts_matches(statement) {
            inserts.push((statement.end, " || true"));
        } else if !is_covered && !is_guard(statement) {
            inserts.push((statement.end, " || exit"));
        }
    }
}

/// `a && exit 1` and `a && continue` say what to do if `a` holds, not that it must.
fn is_guard(statement: &Statement) -> bool {
    let [_, .., (Join::And, last)] = &statement.pipelines[..] else { return false };
    let reacts = |call: &Call| match call.program() {
        "" | "exit" | "false" | "return" | "continue" | "break" | "source" | "." | "export"
        | "rm" => true,
        "echo" => {
            call.argv().iter().any(|word| regex!(r"(?i)^\W*(fail|error|warn)").is_match(&word.text))
        }
        _ => false,
    };
    match last.stages.last() {
        Some(Command::Simple(words)) => {
            reacts(&Call { words, background: false, reads_pipe: false })
        }
        Some(Command::Compound { bodies, .. }) => {
            bodies.iter().flat_map(|body| syntax::calls(body)).any(|call| call.program() == "exit")
        }
        _ => false,
    }
}

/// In `n=$(grep -c x file)`, finding nothing is an answer and not a failure.
pub(super) fn counts_matches(statement: &Statement) -> bool {
    matches!(&calls_of(statement)[..], [call] if call.argv().is_empty()
        && call.words.iter().any(|word| regex!(r"\b(grep|rg) ").is_match(&word.text)))
}

/// People write `cd api && make` on one line and mean the next to start at the top again. Where a
/// later line shows that, by naming `api/` or entering a folder of its own, the line gets a subshell.
fn confine_directory_changes(text: &str, list: &[Statement], inserts: &mut Inserts) {
    let entered = |statement: &Statement| match calls_of(statement).first()?.argv() {
        [cd, folder] if cd.text == "cd" && statement.pipelines.len() > 1 => {
            let name = folder.text.trim_start_matches("./").trim_end_matches('/');
            (!name.starts_with(['/', '.', '$', '~', '-'])).then(|| (cd.start, name.to_owned()))
        }
        _ => None,
    };
    for (index, statement) in list.iter().enumerate() {
        let Some((start, folder)) =
            entered(statement).filter(|(start, _)| starts_line(text, *start))
        else {
            continue;
        };
        let (later, rest) = (&list[index + 1..], &text[statement.end..]);
        let names_it = syntax::calls(later)
            .iter()
            .flat_map(Call::argv)
            .any(|word| word.text.starts_with(&format!("{folder}/")));
        let comes_back = rest.contains("..")
            || rest.contains("cd -")
            || text[start..statement.end].contains("cd ..");
        if !comes_back && (names_it || later.iter().any(|next| entered(next).is_some())) {
            inserts.extend([(start, "( "), (statement.end, " )")]);
        }
    }
}

fn starts_line(text: &str, at: usize) -> bool {
    text[..at].rsplit('\n').next().is_some_and(|before| before.trim().is_empty())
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

fn calls_of(statement: &Statement) -> Vec<Call<'_>> {
    syntax::calls(std::slice::from_ref(statement))
}
