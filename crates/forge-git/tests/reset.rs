//! A reset that redoes only what was touched must leave what a new checkout would.
#![cfg(test)]

use std::path::Path;
use std::process::Command;

use forge_git::{ChangeKind, Repo, Worktree};

/// Things that a process may do in a worktree. Some keep a file's size and time.
const MISCHIEF: &[&str] = &[
    "echo new > stray",
    "mkdir -p src/deep/new/er && echo new > src/deep/new/er/stray",
    "cp -p top ../was && echo TOP > top && touch -r ../was top",
    "rm -rf src/deep",
    "rm -rf src && echo file > src",
    "rm -f top && mkdir top && echo in > top/side",
    "chmod +x top",
    "rm -rf src && ln -s .. src",
    "mv top moved",
    "mv src aside && ln -s aside src",
    "mkdir -p husk && touch husk/build; echo new > husk/stray",
    "echo new > husk/other",
    "git init -q src/nested",
    "echo '*' > .gitignore && echo hidden > stray",
    "echo more >> top && git commit -qam mine",
    "echo more >> top && git update-index --assume-unchanged top",
];

const HISTORY: &str = "git init -q . && mkdir -p src/deep && echo build > .gitignore
    echo top > top; echo a > src/a; echo b > src/deep/b; git add -A; git commit -qm 0
    echo edited > src/a; mkdir docs; echo c > docs/c; git add -A; git commit -qm 1
    rm -r src/deep; echo file > src/deep; git add -A; git commit -qm 2
    git rm -qr docs; chmod +x src/a; git commit -qam 3";

fn sh(folder: &Path, script: &str) -> String {
    let mut command = Command::new("sh");
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    for role in ["AUTHOR", "COMMITTER"] {
        command
            .env(format!("GIT_{role}_NAME"), "T")
            .env(format!("GIT_{role}_EMAIL"), "t@example.com");
    }
    let command = command.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(folder).args(["-c", script]);
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

fn contents(folder: &Path) -> String {
    sh(
        folder,
        "find . -name .git -prune -o ! -name husk ! -name build -print | sort; find . -perm -u+x -type f | sort; grep -r --exclude=.git . . | sort",
    )
}

#[test]
fn whatever_was_done_in_a_worktree_is_noticed_and_undone() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    sh(&root, &format!("mkdir repo && cd repo && {HISTORY}"));
    let repo = Repo::discover(&root.join("repo")).unwrap();
    let commits = [0, 1, 2, 3].map(|back| {
        let commit = repo.resolve(&format!("HEAD~{back}")).unwrap().unwrap();
        sh(&root, &format!("mkdir {back} && git -C repo archive {commit} | tar -xC {back}"));
        (commit, contents(&root.join(back.to_string())))
    });
    let worktree = Worktree::open(&repo, &root.join("work"), &commits[0].0).unwrap();
    let (mut rng, mut done) = (fastrand::Rng::with_seed(1), Vec::new());
    for mischief in MISCHIEF.iter().cycle().take(4 * MISCHIEF.len()) {
        let (commit, expected) = &commits[rng.usize(..commits.len())];
        worktree.reset(commit, commit, &[]).unwrap();
        assert_eq!(&contents(worktree.path()), expected, "after {done:?}");
        if rng.bool() {
            // With nothing touched, the next reset takes another way.
            let (other, expected) = &commits[rng.usize(..commits.len())];
            worktree.reset(other, other, &[]).unwrap();
            assert_eq!(&contents(worktree.path()), expected);
        }
        let before = contents(worktree.path());
        done = vec![*mischief, MISCHIEF[rng.usize(..MISCHIEF.len())]];
        done.retain(|it| !it.contains("ln -s") || it == mischief);
        done.truncate(if mischief.contains("ln -s") { 1 } else { rng.usize(1..3) });
        sh(worktree.path(), &done.join("; "));
        assert!(contents(worktree.path()) == before || !worktree.is_untouched(), "{done:?}");
        let seen = worktree.changes().unwrap();
        let unwatched = Worktree::find(&repo, worktree.path()).unwrap().changes().unwrap();
        let [seen, unwatched] = [seen, unwatched].map(|mut changes| {
            changes.retain(|change| change.kind != ChangeKind::Ignored);
            changes
        });
        assert_eq!(seen, unwatched, "{done:?}");
        if rng.bool() && done.iter().all(|it| !it.contains("git")) {
            worktree.record(&seen).unwrap();
        }
    }
}

#[test]
fn an_edit_to_a_file_of_rules_that_ignored_itself_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    sh(&root, &format!("mkdir repo && cd repo && {HISTORY}"));
    let repo = Repo::discover(&root.join("repo")).unwrap();
    let head = repo.head().unwrap().unwrap();
    let worktree = Worktree::open(&repo, &root.join("work"), &head).unwrap();
    for edit in ["mkdir data; echo '*' > data/.gitignore", "echo '!.gitignore' >> data/.gitignore"]
    {
        worktree.reset(&head, &head, &[]).unwrap();
        sh(worktree.path(), edit);
    }
    assert_eq!(worktree.changes().unwrap()[0].kind, ChangeKind::Untracked);
}
