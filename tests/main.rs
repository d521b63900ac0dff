//! End-to-end tests: the built binary, real git repositories and real processes.
#![cfg(test)]

mod agents;
mod commands;
mod delivery;
mod evidence;
mod git_state;
mod hooks;
mod intervene;
mod plans;
mod preflight;
mod prompts;
mod repair;
mod resume;
mod scheduling;
mod scratch;
mod wave_gates;
mod worktrees;
