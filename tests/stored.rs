//! What the first release stored opens whole: an unfinished run with a retry, a split, a prune, a
//! waiting change, a question, guidance, confirmed checks, a memory entry and a guided workflow.

use serde_json::Value;

use crate::promises::source;
use crate::scratch::{Scratch, holds};

/// A clone of the sample's repository, which has none of Forge's own files yet.
fn cloned() -> (Scratch, String) {
    let (s, sample) = (Scratch::new(), source("tests/samples/v1/run"));
    let sample = forge_core::text::shell_quote(sample.to_str().unwrap());
    s.sh(&format!("git fetch -q {sample}/repo.bundle main; git reset -q --hard FETCH_HEAD"));
    (s, sample)
}

#[track_caller]
fn keeps(new: &Value, old: &Value) {
    match old {
        // Text for people may change.
        Value::Object(old) => old
            .iter()
            .filter(|(key, _)| !["detail", "next_steps", "spend"].contains(&key.as_str()))
            .for_each(|(key, it)| keeps(&new[key], it)),
        Value::Array(old) => old.iter().enumerate().for_each(|(at, it)| keeps(&new[at], it)),
        _ => assert_eq!(new, old),
    }
}

fn finishes(s: &Scratch) {
    s.forge("approve 1-03 --yes").exits(0);
    s.forge("answer 1-04 Keep-it").exits(0);
    s.forge("run").exits(0);
    assert_eq!(
        s.states(),
        "1-01:landed:2 1-02:decomposed:0 1-02a:landed:1 1-02b:landed:1 1-03:landed:1 1-04:landed:2 1-05:pruned:2"
    );
    holds(&s.prompt("1-04", 2), &["Prefer small steps", "Keep-it"]);
    s.forge("audit verify").exits(0);
}

#[test]
fn a_run_of_version_1_is_shown_as_it_was_and_carries_on() {
    let (s, sample) = cloned();
    s.sh(&format!("git fetch -q {sample}/repo.bundle 'refs/forge/*:refs/forge/*' forge/1:forge/1
        cp -R {sample}/store .git/forge; cp -R {sample}/planning/. .planning; chmod -R u+w .git/forge .planning"));
    let old = serde_json::from_str(&s.sh(&format!("cat {sample}/status.json"))).unwrap();
    keeps(&s.forge("status --json").exits(0).json(), &old);
    s.forge("audit verify").exits(0);
    s.forge("memory search port").exits(0).says(&["The tests need port 8080"]);
    s.forge("workflow status").exits(0).says(&["step 1 of"]);
    s.forge("steer").exits(0).says(&["Prefer small steps"]);
    finishes(&s);
    holds(&s.written("SUMMARY-1-04"), &["grep -q kept d"]);
    assert!(!s.exists(".git/forge/damaged"));
}

#[test]
fn a_bundle_of_version_1_carries_on_in_another_clone() {
    let (s, sample) = cloned();
    s.sh(&format!("cp {sample}/store/resume.bundle .."));
    s.forge("run --from-bundle ../resume.bundle").exits(10);
    finishes(&s);
}
