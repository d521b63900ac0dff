//! `forge log`.

use std::io::Write;

use super::Context;
use crate::args::{LogArgs, LogPart};
use crate::console::{BOLD, paint, plain, written};
use crate::exit::{Exit, Result};

pub(crate) fn log(context: &Context, args: &LogArgs) -> Result<Exit> {
    let project = context.shared_project()?;
    let log = project.attempt_log(&project.task_id(&args.id, None)?, args.attempt)?;
    let parts = [
        (LogPart::Prompt, "Prompt", &log.prompt),
        (LogPart::Output, "Output", &log.output),
        (LogPart::Diff, "Diff", &log.diff),
        (LogPart::Verify, "Verify", &log.verify),
    ];
    if let Some((.., text)) =
        parts.iter().find(|(part, ..)| Some(*part) == args.only && !context.console.is_json())
    {
        // `git apply` needs the patch byte for byte.
        let patch = std::fs::read(&log.patch).ok().filter(|_| args.only == Some(LogPart::Diff));
        written(
            std::io::stdout().write_all(&patch.unwrap_or_else(|| format!("{text}\n").into_bytes())),
        )?;
        return Ok(Exit::Success);
    }
    context.console.result(&log, || {
        let result = [
            log.failure.as_ref().map(ToString::to_string),
            log.abandoned.as_ref().map(|reason| format!("cut off: {reason}")),
            log.repair.as_ref().map(|decision| format!("{}: {}", decision.repair, decision.reason)),
            log.commit.as_ref().map(|commit| format!("landed as {}", commit.short())),
            Some(log.usage.to_string()),
            Some(match log.folder.exists() {
                true => format!("logs: {}", log.folder.display()),
                false => "its logs were pruned, or are in the clone where it ran".to_owned(),
            }),
        ];
        let result = result.into_iter().flatten().collect::<Vec<_>>().join("\n");
        let findings = log.findings.iter().map(|it| format!("{it} [{}]", it.fate));
        let review =
            findings.chain(log.review_logs.iter().map(|it| format!("logs: {}", it.display())));
        let review = review.collect::<Vec<_>>().join("\n");
        let sections = parts.iter().map(|(_, title, text)| (*title, *text));
        let sections = sections
            .chain((!review.is_empty()).then_some(("Review", &review)))
            .chain([("Result", &result)]);
        let sections = sections.map(|(title, text)| {
            format!(
                "\n{}\n{}\n",
                paint(BOLD, format!("== {title} ==")),
                if text.is_empty() { "(nothing)".to_owned() } else { plain(text) }
            )
        });
        paint(BOLD, format!("{}, attempt {} of {}", log.id, log.attempt, log.attempts))
            + "\n"
            + &sections.collect::<String>()
    })?;
    Ok(Exit::Success)
}
