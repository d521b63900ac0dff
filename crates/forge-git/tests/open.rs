//! Where a worktree is made.

use std::path::PathBuf;

use forge_git::{Repo, Worktree};

#[test]
fn a_relative_path_starts_at_the_working_folder() {
    let folder = tempfile::tempdir().unwrap();
    let top = folder.path().canonicalize().unwrap();
    // Deep enough that the same path from the checkout stays inside the temporary folder.
    let checkout = top.join("a/".repeat(30));
    std::fs::create_dir_all(&checkout).unwrap();
    std::fs::write(checkout.join("file"), "").unwrap();
    let repo = Repo::create(&checkout, "Tess", "tess@example.com", "Start").unwrap();
    let up: PathBuf = std::env::current_dir().unwrap().iter().skip(1).map(|_| "..").collect();
    let path = up.join(top.strip_prefix("/").unwrap()).join("work");
    let worktree = Worktree::open(&repo, &path, &repo.head().unwrap().unwrap()).unwrap();
    assert_eq!(worktree.path(), top.join("work"));
}
