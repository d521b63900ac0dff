//! `forge status`, which is also how a run ends.

use console::{Alignment, measure_text_width, pad_str};
use forge_core::text::headline;
use forge_core::{PhaseId, Strength, Usage};
use forge_exec::Project;
use forge_journal::{Status, TaskStatus, TaskView, clock};
use jiff::Timestamp;

use super::Context;
use crate::args::Limits;
use crate::console::{BOLD, DIM, GREEN, RED, YELLOW, paint, plain};
use crate::exit::{Exit, Result};

const NAME_WIDTH: usize = 40;

pub(crate) fn status(context: &Context, phase: Option<&PhaseId>) -> Result<Exit> {
    let project = Project::open_for_status(&context.folder, phase)?;
    let status = context.shared(project, &Limits::default())?.status(phase)?;
    context.console.result(&status, || render(&status))?;
    Ok(Exit::Success)
}

pub(super) fn render(status: &Status) -> String {
    let widest = |width: fn(&TaskView) -> usize| status.tasks.iter().map(width).max().unwrap_or(0);
    let id_width = widest(|task| task.id.to_string().len());
    let name_width = widest(|task| measure_text_width(&task.name)).min(NAME_WIDTH);
    let mut text = format!(
        "{} ({})\n",
        paint(BOLD, format!("Phase {}: {}", status.phase, status.status)),
        status.tally()
    );
    if let Some(reason) = &status.reason {
        text += &format!("Stopped: {}\n", plain(reason));
    }
    if let Some(wait) = status.wait.as_ref().filter(|wait| wait.until > Timestamp::now()) {
        text += &format!(
            "No agent starts until {}: {}\n",
            clock(wait.until),
            plain(headline(&wait.reason, 200))
        );
    }
    for task in &status.tasks {
        let style = match task.status {
            TaskStatus::Landed if task.strength == Some(Strength::Verified) => GREEN,
            TaskStatus::Escalated => RED,
            TaskStatus::Pending | TaskStatus::Decomposed => DIM,
            _ => YELLOW,
        };
        let commit =
            task.commit.as_ref().map(|commit| format!("{} ", commit.short())).unwrap_or_default();
        let name = plain(headline(&task.name, NAME_WIDTH));
        let name = pad_str(&name, name_width, Alignment::Left, None);
        let line = format!(
            "  {:id_width$}  {}  {name}  {commit}{}",
            task.id,
            paint(style, format!("{:10}", task.status)),
            plain(headline(&task.detail, 100))
        );
        text += &format!("{}\n", line.trim_end());
    }
    if status.usage != Usage::default() || status.unpriced_attempts > 0 {
        text += &format!("Spend: {}\n", status.spend);
    }
    for steer in &status.steering {
        text += &format!("Steering: {}\n", plain(headline(&steer.to_string(), 240)));
    }
    if !status.next_steps.is_empty() {
        text += &format!("\n{}\n", paint(BOLD, "Next"));
        text.extend(
            status
                .next_steps
                .iter()
                .map(|step| format!("  - {}\n", plain(step).replace('\n', "\n    "))),
        );
    }
    text
}
