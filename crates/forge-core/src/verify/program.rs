//! Turns a command into a bash program whose exit status can be trusted.
//!
//! `set -e` alone is not enough: it lets `a && b` and `! a` fail unnoticed, and breaks a command
//! that looks at `$?`. So each statement that must succeed gets an `|| exit` of its own.

use super::intent::{
    Guard, aborts, calls_of, decisive, ends_in_search, guard, mentions_status, only_counts,
};
use super::syntax::{self, Call, Command, Join, Statement};
use super::tokens::Word;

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
    inserts
        .extend(calls.iter().flat_map(|call| call.words).flat_map(|word| heads_within(text, word)));
    let drain = if inserts.is_empty() { "" } else { DRAIN };

    confine_directory_changes(text, &list, &mut inserts);
    let_matches_decide(&list, false, &mut inserts);
    let errexit = !mentions_status(text);
    require_success(text, &list, errexit, &mut inserts);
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

/// `errexit` says whether bash would stop at a plain command of `list` by itself.
fn require_success(text: &str, list: &[Statement], errexit: bool, inserts: &mut Inserts) {
    for statement in decisive(text, list) {
        let [(_, first), rest @ ..] = &statement.pipelines[..] else { continue };
        let is_plain = rest.is_empty() && !first.negated;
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
        // The statements of a loop or an `if` end the program themselves; those of a subshell cannot.
        let ends_by_itself =
            errexit || matches!(first.stages[..], [Command::Compound { is_subshell: false, .. }]);
        match guard(statement) {
            _ if is_plain && only_counts(statement) => inserts.push((statement.end, " || true")),
            Some(Guard::Aborts) => inserts.push((statement.end, " || true")),
            Some(Guard::Reacts) => {}
            None if is_plain && ends_by_itself => {}
            None => inserts.push((statement.end, " || exit")),
        }
    }
}

/// `! lint | grep -q error` asks whether there is a match. Under `pipefail`, a `lint` that prints an
/// error and fails would make the answer no, and the command would pass.
fn let_matches_decide(list: &[Statement], is_alarm: bool, inserts: &mut Inserts) {
    for statement in list {
        for (index, (_, pipeline)) in statement.pipelines.iter().enumerate() {
            let raises_alarm = statement.pipelines.get(index + 1).is_some_and(|(join, next)| {
                let ends_badly = |stage: &Command| match stage {
                    Command::Simple(words) => {
                        aborts(&Call::of(words)) || Call::of(words).program() == "false"
                    }
                    Command::Compound { bodies, .. } => {
                        bodies.iter().flat_map(|body| syntax::calls(body)).any(|call| aborts(&call))
                    }
                    Command::Opaque => false,
                };
                *join == Join::And && next.stages.iter().any(ends_badly)
            });
            if let [Command::Simple(words), _, ..] = &pipeline.stages[..]
                && let Some(first) = words.first()
                && ends_in_search(pipeline)
                && pipeline.negated != (is_alarm || raises_alarm)
            {
                inserts.extend([(first.start, "( set +o pipefail; "), (pipeline.end, " )")]);
            }
            for stage in &pipeline.stages {
                let Command::Compound { conditions, bodies, .. } = stage else { continue };
                for (condition, body) in conditions.iter().zip(bodies) {
                    let_matches_decide(condition, syntax::calls(body).iter().any(aborts), inserts);
                }
                bodies.iter().for_each(|body| let_matches_decide(body, false, inserts));
            }
        }
    }
}

/// Each `| head` inside a word's `$(...)`, which the parser does not enter.
fn heads_within(text: &str, word: &Word) -> impl Iterator<Item = (usize, &'static str)> {
    let (start, raw) = (word.start, &text[word.start..word.end]);
    let heads = regex!(r"\| *(head)( -n)?( -?[0-9]+)? *[|)]")
        .captures_iter(raw)
        .filter_map(|found| found.get(1));
    let is_expanded =
        move |at: usize| raw[..at].contains("$(") && raw[..at].matches('\'').count() % 2 == 0;
    heads
        .filter(move |head| is_expanded(head.start()))
        .map(move |head| (start + head.start(), "forge_drain "))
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
