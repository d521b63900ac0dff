//! A scratch repository with a scripted agent, and a home folder of its own.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use rustix::fs::{StatVfsMountFlags, statvfs};
use serde_json::Value;
use tempfile::TempDir;

/// Runs `$SCRATCH/scripts/<task>` (or `<task>.<role>`), and notes each call.
///
/// A script can wait for the journal with `await EVENT TASK`, and for another script with
/// `announce NAME` and `await_news NAME`.
const AGENT: &str = r#"#!/usr/bin/env bash
set -eu
follow() { grep -q -m1 -e "$2" < <(tail -n +1 -f "$1"); }
await() { follow "$REPO/.git/forge/journal.jsonl" "\"plan\":\"$2\",\"event\":\"$1\""; }
announce() { echo "$1" >>"$SCRATCH/news"; }
await_news() { follow "$SCRATCH/news" "^$1\$"; }
echo "$FORGE_TASK $FORGE_ROLE $FORGE_ATTEMPT" >>"$SCRATCH/calls"
script=$SCRATCH/scripts/$FORGE_TASK
[ "$FORGE_ROLE" = implement ] || script=$script.$FORGE_ROLE
[ ! -f "$script" ] || . "$script"
"#;

pub(crate) struct Scratch {
    _folder: TempDir,
    pub root: PathBuf,
    pub repo: PathBuf,
}

/// A finished `forge` command.
pub(crate) struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    /// A repository on `main` with one commit, and settings that name the scripted agent.
    ///
    /// It is kept in memory where the machine allows, as git makes and syncs many small files.
    pub(crate) fn new() -> Self {
        let memory = "/dev/shm";
        let is_usable = statvfs(memory).is_ok_and(|found| {
            !found.f_flag.contains(StatVfsMountFlags::NOEXEC)
                && found.f_bavail * found.f_frsize > 2 << 30
        });
        let folder = is_usable.then(|| tempfile::tempdir_in(memory).ok()).flatten();
        folder.map_or_else(Self::on_disk, Self::in_folder)
    }

    /// The same in the temporary folder: the sandbox has a `/dev` of its own.
    pub(crate) fn on_disk() -> Self {
        Self::in_folder(tempfile::tempdir().unwrap())
    }

    fn in_folder(folder: TempDir) -> Self {
        let root = folder.path().canonicalize().unwrap();
        let scratch = Self { _folder: folder, repo: root.join("repo"), root };
        for name in ["repo", "home", "bin", "scripts", "tmp"] {
            fs::create_dir(scratch.root.join(name)).unwrap();
        }
        for program in ["git", "bash"] {
            symlink(on_path(program), scratch.root.join("bin").join(program)).unwrap();
        }
        scratch.executable("../agent", AGENT);
        scratch.write("../news", "").write("../calls", "");
        scratch.sh("git init -q -b main --template= && mkdir .git/{hooks,info} && git config user.name Tess && git config user.email tess@example.com");
        scratch.write("README.md", "hello\n").write("main.txt", "code\n").settings("").commit();
        scratch
    }

    /// Replaces `forge.toml`. A stuck run fails its test in two minutes.
    pub(crate) fn settings(&self, more: &str) -> &Self {
        let run = if more.contains("run.timeout") { "" } else { "run.timeout = '2m'\n" };
        let agent = if more.contains("agent.") {
            String::new()
        } else {
            format!("agent.command = ['{}/agent']\n", self.root.display())
        };
        // The scripts write outside their worktrees, to talk to the test.
        let sandbox = if more.contains("sandbox.") { "" } else { "sandbox.mode = 'off'\n" };
        self.write("forge.toml", &format!("{run}{agent}{sandbox}{more}\n"))
    }

    /// Sets the project check.
    pub(crate) fn check(&self, command: &str) -> &Self {
        self.settings(&format!("verify.command = '''{command}'''"))
    }

    /// Writes a plan with these fields, and what its agent does.
    pub(crate) fn task(&self, id: &str, fields: &str, script: &str) -> &Self {
        let phase = id.split('-').next().unwrap();
        let plan =
            format!("<task>\n<n>Task {id}</n>\n<action>Do {id}.</action>\n{fields}\n</task>\n");
        self.write(&format!(".planning/phases/{phase}/PLAN-{id}.md"), &plan).script(id, script)
    }

    /// A task that creates `file`, and is verified by its being there.
    pub(crate) fn simple(&self, id: &str, file: &str, dependencies: &str) -> &Self {
        let fields = format!(
            "<files>{file}</files><dependencies>{dependencies}</dependencies><verify>test -f {file}</verify>"
        );
        self.task(id, &fields, &format!("echo {id} >> {file}"))
    }

    pub(crate) fn script(&self, name: &str, script: &str) -> &Self {
        self.write(&format!("../scripts/{name}"), script)
    }

    /// Has the script `name` give these answers in turn, and the last from then on. A string is
    /// given as it is. Each prompt is kept as `../<name>.<n>`.
    pub(crate) fn answers(&self, name: &str, answers: &[Value]) -> &Self {
        for (number, answer) in (1..).zip(answers) {
            let text = answer.as_str().map_or_else(|| answer.to_string(), str::to_owned);
            self.write(&format!("../scripts/{name}.{number}"), &text);
        }
        let script = format!(
            r#"n=$(grep -c "^$FORGE_TASK $FORGE_ROLE " "$SCRATCH/calls"); cat > "$SCRATCH/{name}.$n"
            cat "$script.$((n < {0} ? n : {0}))""#,
            answers.len()
        );
        self.script(name, &script)
    }

    /// The roles that were asked, in order.
    pub(crate) fn roles(&self) -> String {
        self.calls()
            .iter()
            .map(|call| call.split(' ').nth(1).unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub(crate) fn write(&self, path: &str, text: &str) -> &Self {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub(crate) fn executable(&self, path: &str, text: &str) -> &Self {
        // Written by a child, so that no other test's fork can inherit the file while it is open.
        let mut shell = self.command("sh");
        shell.args([
            "-c",
            r#"mkdir -p "$(dirname "$1")" && printf %s "$2" >"$1""#,
            "sh",
            path,
            text,
        ]);
        assert!(shell.status().unwrap().success());
        fs::set_permissions(self.repo.join(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    pub(crate) fn commit(&self) -> &Self {
        self.sh("git add -A && git commit -q --no-verify --allow-empty -m 'By the user'");
        self
    }

    pub(crate) fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.repo.join(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    pub(crate) fn exists(&self, path: &str) -> bool {
        self.repo.join(path).exists()
    }

    /// A command in the repository, with nothing of the user's environment.
    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.repo).stdin(Stdio::null());
        command.env("PATH", format!("{}/bin:/usr/bin:/bin", self.root.display()));
        command
            .env("HOME", self.root.join("home"))
            .env("TMPDIR", self.root.join("tmp"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
            .env("SCRATCH", &self.root)
            .env("REPO", &self.repo)
            .env("FORGE", env!("CARGO_BIN_EXE_forge"));
        command
    }

    /// Runs a shell command that must succeed, and returns its output.
    #[track_caller]
    pub(crate) fn sh(&self, script: &str) -> String {
        let ran = Ran::from(self.command("bash").args(["-ec", script]).output().unwrap());
        ran.exits(0).stdout.trim_end().to_owned()
    }

    pub(crate) fn forge_command(&self, args: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_forge"));
        command.args(args.split_whitespace());
        command
    }

    pub(crate) fn forge(&self, args: &str) -> Ran {
        self.forge_command(args).output().unwrap().into()
    }

    /// Starts `forge run` in the background.
    pub(crate) fn start(&self) -> Child {
        self.start_with("run")
    }

    pub(crate) fn start_with(&self, args: &str) -> Child {
        self.forge_command(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    /// Waits until a script has written `news` to `$SCRATCH/news`.
    pub(crate) fn await_news(&self, news: &str) {
        let mut tail = self
            .command("timeout")
            .args(["120", "tail", "-n", "+1", "-f", "../news"])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let seen =
            BufReader::new(tail.stdout.take().unwrap()).lines().any(|line| line.unwrap() == news);
        signal(&tail, rustix::process::Signal::TERM);
        tail.wait().unwrap();
        assert!(seen, "never heard {news}");
    }

    pub(crate) fn announce(&self, news: &str) {
        self.sh(&format!("echo {news} >> ../news"));
    }

    /// Each task as `id:status:attempts`.
    pub(crate) fn states(&self) -> String {
        let status = self.forge("status --json").exits(0).json();
        let state = |task: &Value| {
            format!("{}:{}:{}", text(&task["id"]), text(&task["status"]), task["attempts"])
        };
        status["tasks"].as_array().unwrap().iter().map(state).collect::<Vec<_>>().join(" ")
    }

    /// The audit log's records of one kind of event.
    pub(crate) fn events(&self, name: &str) -> Vec<Value> {
        let audit = self.read(".planning/AUDIT.jsonl");
        audit
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .filter(|record| record["event"] == name)
            .collect()
    }

    /// Each repair as `id:TYPE:failure`.
    pub(crate) fn repairs(&self) -> Vec<String> {
        let repair = |r: &Value| {
            format!(
                "{}:{}:{}",
                text(&r["plan"]),
                text(&r["repair_type"]),
                text(&r["original_error"]).split(':').next().unwrap()
            )
        };
        self.events("node_repair").iter().map(repair).collect()
    }

    /// The tasks in a revision's history, oldest first.
    pub(crate) fn landed(&self, revision: &str) -> String {
        let log = self.sh(&format!(
            "git log --reverse --format='%(trailers:key=Forge-Task,valueonly)' {revision}"
        ));
        log.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Each call of the agent, as `task role attempt`, other than to explain an attempt's files.
    pub(crate) fn calls(&self) -> Vec<String> {
        self.read("../calls")
            .lines()
            .filter(|call| !call.contains(" scope "))
            .map(str::to_owned)
            .collect()
    }

    pub(crate) fn prompt(&self, id: &str, attempt: u32) -> String {
        self.forge(&format!("log {id} --attempt {attempt} --only prompt")).exits(0).stdout
    }

    /// The newest file in phase 1's folder whose name starts with `prefix`.
    pub(crate) fn written(&self, prefix: &str) -> String {
        let files = fs::read_dir(self.repo.join(".planning/phases/1"))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let files =
            files.filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with(prefix));
        self.read(files.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap())
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.words());
        self
    }

    /// Asserts that either stream holds each of `parts`.
    #[track_caller]
    pub(crate) fn says(self, parts: &[&str]) -> Self {
        holds(&self.words(), parts);
        self
    }

    /// Both streams, without a headless run's JSON lines.
    fn words(&self) -> String {
        let stdout =
            self.stdout.split_inclusive('\n').filter(|line| !line.starts_with(r#"{"type":"#));
        self.stderr.clone() + &stdout.collect::<String>()
    }

    /// A headless run's lines of one type.
    #[track_caller]
    pub(crate) fn lines(&self, kind: &str) -> Vec<Value> {
        let lines = self.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.filter(|line| line["type"] == kind).collect()
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}", self.stdout))
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

#[track_caller]
pub(crate) fn holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// A GitHub token of the documented shape, made at run time.
pub(crate) fn token(seed: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    "ghp_".chars().chain(std::iter::repeat_with(|| rng.alphanumeric()).take(36)).collect()
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub(crate) fn signal(child: &Child, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), signal).unwrap();
}

pub(crate) fn on_path(program: &str) -> PathBuf {
    std::env::split_paths(&std::env::var_os("PATH").unwrap())
        .map(|folder| folder.join(program))
        .find(|path| path.is_file())
        .unwrap()
}
