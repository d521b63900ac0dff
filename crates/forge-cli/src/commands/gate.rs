//! `forge gate`: each gate alone, for a hook or for CI.

mod delta;
mod reports;
mod rework_base;
mod scope;
mod secrets;

use forge_core::Finding;
use forge_core::text::count;
use forge_gates::sarif::{self, Level};
use forge_gates::tier::Tier;
use forge_gates::{Document, debt, retention, tamper, tier};
use forge_redact::{Redactor, Rules};
use serde::Serialize;
use serde_json::Value;

use super::{Context, change};
use crate::args::gate::{GateArgs, GateCommand, GateFormat};
use crate::commands::input;
use crate::console::{GREEN, RED, YELLOW, paint, plain};
use crate::exit::{Exit, Failed, Result};

/// A gate's verdict, ready for each format.
struct Verdict {
    gate: &'static str,
    ok: bool,
    /// The last line of the text.
    summary: String,
    findings: Vec<Finding>,
    /// Which of them fail the gate, if it fails.
    fails: fn(&Finding) -> bool,
    /// Whether all that was asked could be judged.
    is_whole: bool,
    /// What it exits with if it fails.
    exit: Exit,
    /// The keys of the JSON, other than `ok`, `gate` and `findings`.
    details: Value,
}

pub(crate) fn gate(context: &Context, args: &GateArgs) -> Result<Exit> {
    let is_advisory = matches!(&args.gate, GateCommand::Scope(scope) if scope.advisory);
    let judged = judge(context, &args.gate).and_then(|verdict| {
        verdict.map_or(Ok(Exit::Success), |verdict| verdict.show(context, args.format))
    });
    match judged {
        Ok(exit) => Ok(if is_advisory { Exit::Success } else { exit }),
        Err(failed) => Err(Failed {
            exit: if is_advisory { Exit::Success } else { Exit::CannotJudge },
            ..failed
        }),
    }
}

/// `None` is for the one command here that has no verdict.
fn judge(context: &Context, gate: &GateCommand) -> Result<Option<Verdict>> {
    let read = |args| change::read(&change::repo(&context.folder)?, args);
    Ok(Some(match gate {
        GateCommand::ReworkBase { action, iteration } => {
            return rework_base::run(context, *action, iteration.unwrap_or_default())
                .map(|()| None);
        }
        GateCommand::Secrets(args) => secrets::judge(context, args)?,
        GateCommand::Scope(args) => scope::judge(context, args)?,
        GateCommand::Delta { previous, current } => delta::judge(context, previous, current)?,
        GateCommand::Tests { files } => reports::tests(context, files)?,
        GateCommand::Stability { dir, expect } => reports::stability(context, dir, *expect)?,
        GateCommand::Scanner { file, baseline } => {
            reports::scanner(context, file, baseline.as_deref())?
        }
        GateCommand::Tamper(args) => {
            let change = read(args)?;
            Verdict::of("tamper", tamper::judge(&change), &count(change.len(), "changed file"))
        }
        GateCommand::Retention { change, policy } => {
            let policy = input::text_up_to(context, policy, Document::Policy.most_bytes())?;
            let change = read(change)?;
            Verdict::of(
                "retention",
                retention::judge(&change, &policy),
                &count(change.len(), "changed file"),
            )
        }
        GateCommand::Tier { change, fail_at } => {
            let found = tier::judge(&read(change)?);
            let summary = format!(
                "{}: {} and {}",
                found.tier,
                count(found.files, "file"),
                count(found.lines, "line")
            );
            let ok = found.tier < if *fail_at == 2 { Tier::Two } else { Tier::Three };
            Verdict::with("tier", ok, summary, found.findings.clone(), &found)
        }
        GateCommand::Debt(args) => {
            let shortcuts = debt::collect(&read(args)?);
            let findings = shortcuts.iter().map(debt::Shortcut::finding).collect();
            Verdict::with(
                "debt",
                true,
                count(shortcuts.len(), "shortcut"),
                findings,
                &serde_json::json!({"shortcuts": shortcuts}),
            )
        }
    }))
}

impl Verdict {
    /// The verdict of a gate that any finding fails. `subject` is what it read.
    fn of(gate: &'static str, findings: Vec<Finding>, subject: &str) -> Self {
        let summary = format!("{} in {subject}", count(findings.len(), "finding"));
        Self::with(gate, findings.is_empty(), summary, findings, &serde_json::Map::new())
    }

    fn with(
        gate: &'static str,
        ok: bool,
        summary: String,
        findings: Vec<Finding>,
        details: &impl Serialize,
    ) -> Self {
        Self {
            gate,
            ok,
            summary,
            findings,
            fails: |_| true,
            is_whole: true,
            exit: Exit::Finding,
            details: serde_json::to_value(details).unwrap_or_default(),
        }
    }

    fn show(mut self, context: &Context, format: GateFormat) -> Result<Exit> {
        let exit = if self.ok { Exit::Success } else { self.exit };
        // Any part of a verdict may quote the change.
        let redactor =
            Redactor::new(&secrets::local_rules(context).unwrap_or_else(|_| Rules::builtin()));
        let mut json = if format == GateFormat::Sarif {
            context.console.note(redactor.redact(&self.last_line()));
            let level = |finding: &Finding| {
                if !self.ok && (self.fails)(finding) { Level::Error } else { Level::Note }
            };
            sarif::write(self.gate, level, &self.findings)
        } else {
            (self.details["ok"], self.details["gate"]) = (self.ok.into(), self.gate.into());
            self.details["findings"] = serde_json::json!(self.findings);
            self.details.take()
        };
        if format == GateFormat::Sarif || context.console.is_json() {
            redactor.redact_json(&mut json);
            return context.console.print_json(&json).map(|()| exit);
        }
        let lines: String = self.findings.iter().map(|finding| plain(finding) + "\n").collect();
        context.console.print(&redactor.redact(&(lines + &self.last_line()))).map(|()| exit)
    }

    fn last_line(&self) -> String {
        let word = match (self.ok, self.is_whole) {
            (true, true) => paint(GREEN, "passed"),
            (true, false) => paint(YELLOW, "is incomplete"),
            (false, _) => paint(RED, "failed"),
        };
        format!("{} {word}: {}", self.gate, plain(&self.summary))
    }
}
