//! Lists the guided workflows of `forge-mcp`, and shows what installing them for an editor would do.
#![allow(clippy::print_stdout, reason = "an example shows its result")]

use forge_mcp::{Client, SuggestOptions, Workplace};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let project = tempfile::tempdir()?;
    std::fs::create_dir(project.path().join(".forge"))?;
    let workplace = Workplace::find(project.path());
    for workflow in workplace.catalog().list() {
        println!("{}: {}", workflow.id, workflow.description);
    }
    println!("{}", workplace.suggest("Fix the error in src/login.rs", &SuggestOptions::default())?);

    // Nothing is written until `apply` is called.
    for edit in workplace.install(Client::Claude, "forge")?.files {
        println!("{:?} {}", edit.effect, edit.path.display());
    }
    Ok(())
}
