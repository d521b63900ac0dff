//! Commits a change in a worktree and fast-forwards the checkout to it, using `forge-git` alone.
#![allow(clippy::print_stdout, reason = "an example shows its result")]

use std::fs;

use forge_git::{Author, Repo, Worktree};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (checkout, scratch) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let readme = checkout.path().join("README.md");
    fs::write(&readme, "Hello\n")?;
    let repo = Repo::create(checkout.path(), "Ada", "ada@example.com", "Start")?;
    let base = repo.head()?.ok_or("there is no commit")?;

    let worktree = Worktree::open(&repo, &scratch.path().join("work"), &base)?;
    worktree.reset(&base, &base, &[])?;
    fs::write(worktree.path().join("README.md"), "Hello, world\n")?;
    let tree = worktree.record(&worktree.changes()?)?;
    worktree.remove()?;

    // No ref moves until the fast-forward, so this is the moment to check the commit.
    let commit = repo.commit(&tree, &[&base], "Greet the world", Author::User)?;
    print!("{}", repo.patch_to_read(&base, &commit, &[])?);
    print!("the checkout before: {}", fs::read_to_string(&readme)?);
    repo.fast_forward(repo.current_branch()?.as_ref(), &commit, tempfile::tempfile()?)??;
    print!("the checkout after:  {}", fs::read_to_string(&readme)?);
    if repo.head()? == Some(commit) { Ok(()) } else { Err("the checkout did not move".into()) }
}
