//! End-to-end tests: the built binary, real git repositories and real processes.
#![cfg(test)]

mod agents;
mod approval;
mod audit;
mod commands;
mod crashes;
mod delivery;
mod evidence;
mod gate_commands;
mod git_state;
mod graph;
mod headless;
mod hooks;
mod intervene;
mod limits;
mod memory;
mod plans;
mod preflight;
mod prompts;
mod repair;
mod resume;
mod sandbox;
mod scheduling;
mod scratch;
mod secrets;
mod sharing;
mod stats;
mod steering;
mod task_gates;
mod telemetry;
mod wave_gates;
mod worktrees;
