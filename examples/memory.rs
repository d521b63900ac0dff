//! Keeps learnings, recalls one for a prompt and retires it, using `forge-memory` alone.
#![allow(clippy::print_stdout, reason = "an example shows its result")]

use forge_memory::{Draft, Memory, Options, Outcome, Query};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let memory = Memory::new(folder.path(), folder.path().join("memory.jsonl"), Options::default());
    for text in [
        "The limiter tests need REDIS_URL to be set.",
        "Migrations are one-way: never edit one that has shipped.",
        "the limiter tests need REDIS_URL to be set",
    ] {
        let added = memory.add(Draft::new(text))?;
        println!("{} {}: {text}", if added.added { "added" } else { "repeats" }, added.id);
    }

    let task = Query::new("Add a burst size to the limiter");
    let notes = memory.notes(&task, 500);
    let [note] = &notes.entries[..] else { return Err("just one note bears on the task".into()) };
    println!("\n{}\n", notes.text);

    memory.feedback(note.id.as_str(), Outcome::Corrected)?;
    if !memory.notes(&task, 500).entries.is_empty() {
        return Err("a corrected note is still in use".into());
    }
    println!("{} was corrected, and is out of all prompts", note.id);
    Ok(())
}
