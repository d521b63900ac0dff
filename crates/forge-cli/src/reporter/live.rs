//! At a terminal: the events scroll by, above a panel that says what is going on now.

use std::time::Duration;

use anstream::ColorChoice;
use console::{Term, measure_text_width, strip_ansi_codes, truncate_str};
use forge_core::text::{duration, headline};
use forge_exec::{Activity, BranchWork, Update};
use forge_journal::{PhaseState, Progress, clock};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use jiff::Timestamp;

use super::Reporter;
use super::lines::Lines;
use super::running::{Running, running};
use crate::console::{BOLD, DIM, GREEN, RED, YELLOW, paint, plain};

/// Below this width, a task's row leaves out its words.
const ROOMY: usize = 64;

pub(super) struct Live {
    lines: Lines,
    panel: ProgressBar,
    has_colour: bool,
}

impl Live {
    pub(super) fn is_possible() -> bool {
        Term::stderr().is_term() && std::env::var_os("TERM").is_some_and(|term| term != "dumb")
    }

    pub(super) fn new(lines: Lines) -> Self {
        // A run sends few updates, so each is drawn.
        let target = ProgressDrawTarget::term_like(Box::new(Term::buffered_stderr()));
        let panel = ProgressBar::with_draw_target(None, target);
        ProgressStyle::with_template("{msg}").into_iter().for_each(|style| panel.set_style(style));
        let has_colour = anstream::AutoStream::choice(&std::io::stderr()) != ColorChoice::Never;
        Self { lines, panel, has_colour }
    }

    fn styled(&self, text: String) -> String {
        if self.has_colour { text } else { strip_ansi_codes(&text).into_owned() }
    }
}

impl Reporter for Live {
    fn show(&mut self, update: Update, state: &PhaseState) {
        match update {
            Update::Record(record) => {
                if let Some((columns, text)) = self.lines.line(record, state) {
                    let width = Term::stderr().size().1.into();
                    self.panel.println(self.styled(wrap(columns, &text, width)));
                }
            }
            Update::Activity(activity) => {
                let (height, width) = Term::stderr().size();
                let rows = panel(state, activity, Timestamp::now(), width.into(), height.into());
                self.panel.set_message(self.styled(rows.join("\n")));
            }
            _ => {}
        }
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.panel.finish_and_clear();
    }
}

/// Breaks a line between words. Where there is room, the rest lines up with the text's start.
fn wrap(mut line: String, text: &str, width: usize) -> String {
    let mut used = measure_text_width(&line);
    let indent = if width >= ROOMY { used } else { 8 };
    for word in text.split_inclusive(' ') {
        if used > indent && used + measure_text_width(word) > width {
            (line, used) = (format!("{}\n{:indent$}", line.trim_end(), ""), indent);
        }
        line += word;
        used += measure_text_width(word);
    }
    line
}

fn panel(
    state: &PhaseState,
    activity: &Activity,
    now: Timestamp,
    width: usize,
    height: usize,
) -> Vec<String> {
    let (progress, tasks) = (Progress::of(state, Some(now)), running(state, activity, now));
    let (note, footer) =
        (note(state, activity, now), footer(state, activity, &progress, now, width));
    let room = height.saturating_sub(4 + footer.len() + usize::from(note.is_some())).max(1);
    let shown = if tasks.len() > room { room - 1 } else { tasks.len() };
    let id_width = tasks.iter().map(|task| task.id.to_string().len()).max().unwrap_or(0);

    // What a person types pushes the top row out of the panel, so that row is empty.
    let mut rows = vec![" ".to_owned(), header(&progress, width)];
    rows.extend(tasks[..shown].iter().map(|task| row(task, id_width, width)));
    rows.extend(
        (shown < tasks.len()).then(|| paint(DIM, format!("  and {} more", tasks.len() - shown))),
    );
    rows.extend(note);
    rows.extend(footer);
    rows.iter().map(|row| truncate_str(row, width.saturating_sub(1), "…").into_owned()).collect()
}

fn header(progress: &Progress, width: usize) -> String {
    let Progress {
        phase,
        wave_current,
        wave_total,
        tasks_completed,
        tasks_failed,
        tasks_total,
        ..
    } = progress;
    let title =
        format!("{}  wave {wave_current}/{wave_total}", paint(BOLD, format!("Phase {phase}")));
    let mut tally = format!("{tasks_completed}/{tasks_total} done");
    if *tasks_failed > 0 && width >= ROOMY {
        tally += &paint(RED, format!(", {tasks_failed} failed"));
    }
    let cells =
        width.saturating_sub(measure_text_width(&title) + measure_text_width(&tally) + 5).min(30);
    let share = |tasks: usize| (cells * tasks).checked_div(*tasks_total).unwrap_or(0);
    let (done, ended) = (share(*tasks_completed), share(tasks_completed + tasks_failed));
    let bar = [(GREEN, "█", done), (RED, "▒", ended - done), (DIM, "░", cells - ended)];
    let bar: String =
        bar.iter().map(|(style, cell, count)| paint(*style, cell.repeat(*count))).collect();
    format!("{title}  {bar}  {tally}")
}

fn row(task: &Running, id_width: usize, width: usize) -> String {
    let Running { id, attempt, stage, .. } = task;
    let elapsed = task.elapsed_ms.map(|ms| format!("{}:{:02}", ms / 60_000, ms / 1000 % 60));
    let elapsed = elapsed.unwrap_or_default();
    let (id, name) = (paint(BOLD, format!("{id:id_width$}")), plain(headline(task.name, 80)));
    let tokens = task.tokens.map_or_else(|| "?".to_owned(), brief);
    let details = match width {
        ROOMY.. => format!("attempt {attempt}  {elapsed:>5}  {tokens:>5} tokens"),
        _ => format!("#{attempt} {elapsed} {tokens}"),
    };
    format!("  {id}  {stage:9} {}  {name}", paint(DIM, details))
}

/// What the run is busy with, other than tasks.
fn note(state: &PhaseState, activity: &Activity, now: Timestamp) -> Option<String> {
    let wait = state.wait.as_ref().filter(|wait| wait.until > now);
    Some(match (&activity.branch, wait) {
        (Some(BranchWork::Gates), _) => "  running the wave gates".to_owned(),
        (Some(BranchWork::Delivering), _) => "  last checks, then delivery".to_owned(),
        (_, Some(wait)) => paint(
            YELLOW,
            format!(
                "  rate limited: no agent starts for {}, until {}",
                left(wait.until, now),
                clock(wait.until)
            ),
        ),
        _ => return None,
    })
}

/// Spend and time, on one row where they fit.
fn footer(
    state: &PhaseState,
    activity: &Activity,
    progress: &Progress,
    now: Timestamp,
    width: usize,
) -> Vec<String> {
    let spend = state.spend_with(activity.agents.values());
    let limit = progress.timeout_at.map(|end| format!("{} left", left(end, now)));
    let estimate = progress.estimated_remaining_ms.filter(|ms| *ms >= 60_000);
    let estimate =
        estimate.map(|ms| format!("about {} needed", duration(Duration::from_mins(ms / 60_000))));
    let time = forge_core::text::list(limit.into_iter().chain(estimate));
    let joined = format!("{spend} · {time}");
    let rows = if measure_text_width(&joined) < width {
        joined
    } else {
        format!("{}\n{time}", wrap(String::new(), &spend, width.saturating_sub(1)))
    };
    rows.lines().map(|row| paint(DIM, row.trim_start())).collect()
}

fn left(end: Timestamp, now: Timestamp) -> String {
    duration(Duration::from_secs(end.duration_since(now).as_secs().try_into().unwrap_or(0)))
}

fn brief(tokens: u64) -> String {
    match tokens {
        ..10_000 => tokens.to_string(),
        10_000..1_000_000 => format!("{}k", tokens / 1000),
        _ => format!("{:.1}M", tokens as f64 / 1e6),
    }
}
