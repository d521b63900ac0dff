//! `forge stats`.

use std::time::Duration;

use forge_core::text::{count, duration};
use forge_journal::{Figures, Stats};

use super::Context;
use crate::console::{BOLD, paint, plain};
use crate::exit::{Exit, Result};
use crate::units::Since;

const COLUMNS: [&str; 14] = [
    "Agent",
    "Model",
    "Runs",
    "Tasks",
    "Done",
    "First try",
    "Retries",
    "Reworks",
    "Splits",
    "Pruned",
    "Escalated",
    "Agent time",
    "Tokens",
    "Cost",
];
/// The others hold numbers.
const TEXT_COLUMNS: usize = 2;

pub(crate) fn stats(context: &Context, since: Since) -> Result<Exit> {
    let stats = Stats::read(context.project()?.store(), since.0)?;
    context.console.result(&stats, || render(&stats)).map(|()| Exit::Success)
}

fn render(stats: &Stats) -> String {
    if stats.groups.is_empty() {
        return "No run to count.".to_owned();
    }
    let groups = stats
        .groups
        .iter()
        .map(|it| row(&it.agent, it.model.as_deref().unwrap_or("default"), &it.figures));
    let total = (stats.groups.len() > 1).then(|| row("all", "", &stats.total));
    let rows: Vec<_> =
        [COLUMNS.map(str::to_owned)].into_iter().chain(groups).chain(total).collect();
    let line = |row: &[String; COLUMNS.len()]| {
        let cells = row.iter().enumerate().map(|(column, cell)| {
            let width = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
            if column < TEXT_COLUMNS { format!("{cell:width$}") } else { format!("{cell:>width$}") }
        });
        cells.collect::<Vec<_>>().join("  ")
    };
    let mut text = paint(BOLD, line(&rows[0]));
    rows[1..].iter().for_each(|row| text += &format!("\n{}", line(row)));
    text += &format!("\n\nThe runs took {} in all.", time(stats.total.run_seconds));
    if stats.total.unpriced > 0 {
        text += &format!(
            " No cost is known for {}.",
            count(stats.total.unpriced as usize, "agent call")
        );
    }
    text
}

fn row(agent: &str, model: &str, figures: &Figures) -> [String; COLUMNS.len()] {
    let known = |text: Option<String>| text.unwrap_or_else(|| "-".to_owned());
    [
        plain(agent),
        plain(model),
        figures.runs.to_string(),
        figures.tasks.to_string(),
        figures.done.to_string(),
        known(figures.first_try_rate.map(|rate| format!("{:.0}%", rate * 100.0))),
        figures.repairs.retry.to_string(),
        figures.repairs.rework.to_string(),
        figures.repairs.split.to_string(),
        figures.repairs.prune.to_string(),
        figures.repairs.escalate.to_string(),
        time(figures.agent_seconds),
        known(figures.usage.tokens().map(|tokens| tokens.to_string())),
        known(figures.usage.cost_usd.map(|cost| format!("${cost:.2}"))),
    ]
}

fn time(seconds: f64) -> String {
    duration(
        Duration::try_from_secs_f64(if seconds < 1.0 { seconds } else { seconds.round() })
            .unwrap_or_default(),
    )
}
