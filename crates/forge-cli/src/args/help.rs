//! `forge --help`, with the commands in groups. Clap has one heading for them all.

use std::fmt::Write;

use clap::{Command, CommandFactory};

use super::Cli;
use crate::console::BOLD;

const GROUPS: [(&str, &[&str]); 7] = [
    (
        "From plans to verified commits",
        &["demo", "init", "plan", "doctor", "run", "status", "next"],
    ),
    ("Watch and guide a run", &["ui", "log", "steer", "pause"]),
    ("When a task needs you", &["approve", "reject", "answer", "take", "resolve", "skip"]),
    (
        "After a run",
        &["report", "publish", "complete", "stats", "push", "bundle", "audit", "clean"],
    ),
    ("Tools that need no run", &["gate", "graph", "review", "memory", "telemetry", "repair"]),
    ("For editors and agents", &["install", "workflow", "suggest", "mcp", "hook", "decide"]),
    ("Reference", &["schema", "completions", "man"]),
];

/// The whole command line.
pub(crate) fn command() -> Command {
    let command = Cli::command();
    let (heading, mut groups) = (*command.get_styles().get_header(), String::new());
    for (title, names) in GROUPS {
        let _ = write!(groups, "\n{heading}{title}:{heading:#}\n");
        for it in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let (name, about) = (it.get_name(), it.get_about().cloned().unwrap_or_default());
            let _ = writeln!(groups, "  {BOLD}{name:11}{BOLD:#}  {about}");
        }
    }
    let options = format!("{heading}Options:{heading:#}\n{{options}}");
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n{groups}\n{options}{{after-help}}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let command = command();
        let mut known = Vec::from_iter(command.get_subcommands().map(Command::get_name));
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        known.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, known);
        command.debug_assert();
    }
}
