//! Kills of the real binary. Each must resume to the tree of a run that nothing disturbed.
//!
//! The sweeps take minutes, so only `.ci/run` asks for them. `FORGE_CRASH_EVERYWHERE` crashes at every
//! write and process start too, and `FORGE_KILLS` says how many kills come at random instants.
#![cfg(target_os = "linux")]

use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, thread};

use tempfile::TempDir;

use crate::scratch::{Ran, Scratch};

/// Every agent that is not cut off, and what it is asked. Each spends one token.
const AGENTS: [&str; 10] = [
    "1-01 first",
    "1-01 retry",
    "1-02 split",
    "1-02a",
    "1-02b",
    "1-03",
    "1-03 review met",
    "1-03 review unmet",
    "1-03 rework",
    "1-03 triage",
];

/// A retry, a split, a dependency, a round of rework and a project check.
fn scenario(sandbox: &str) -> Scratch {
    let s = Scratch::on_disk();
    s.settings(&format!(
        "verify.command = 'test -f main.txt'\nsandbox.mode = '{sandbox}'\nsandbox.writable = ['{}/ended']",
        s.root.display()
    ));
    let end = |name: &str, result: &str| {
        format!(
            r#"echo '{{"output_tokens": 1{result}}}' > "$FORGE_RESULT_FILE"; echo {name} >> $SCRATCH/ended"#
        )
    };
    let proposal = r#", "first": {"name": "A", "action": "a", "files": ["b"]}, "second": {"name": "B", "action": "b", "files": ["c"]}"#;
    let retry = "if grep -q 'last attempt failed' $FORGE_PROMPT_FILE; then echo 1-01 >> a; try=retry; else touch wrong; try=first; fi";
    s.simple("1-01", "a", "").script("1-01", &format!("{retry}; {}", end("1-01 $try", "")));
    s.task(
        "1-02",
        "<files>b, c</files><context>large.txt</context><verify>test -f b -a -f c</verify>",
        "exit 1",
    );
    s.script("1-02.split", &end("1-02 split", proposal));
    s.script("1-02a", &format!("echo 1-02a >> b; {}", end("1-02a", "")));
    s.script("1-02b", &format!("echo 1-02b >> c; {}", end("1-02b", "")));
    s.task(
        "1-03",
        "<files>a</files><dependencies>01</dependencies><verify>It says that it is fixed.</verify>",
        &format!("echo 1-03 >> a; {}", end("1-03", "")),
    );
    let verdict =
        r#", "findings": [], "criteria": [{"id": "C1", "verdict": "'$v'", "evidence": "a:3"}]"#;
    let look = "if grep -q fixed a; then v=met; else v=unmet; fi";
    s.script("1-03.review", &format!("{look}; {}", end("1-03 review $v", verdict)));
    let triage = r#", "accepted": [{"id": "F1", "reason": "so"}], "rejected": [], "deferred": []"#;
    s.script("1-03.triage", &end("1-03 triage", triage));
    s.script("1-03.rework", &format!("echo fixed >> a; {}", end("1-03 rework", "")));
    s.write("large.txt", &"Too much to read.\n".repeat(20_000))
        .write("../ended", "")
        .write("../flags", "");
    s.sh("sed -i /calls/d ../agent");
    s.commit();
    s
}

/// `forge run`, whose every descendant holds a lock on `alive`.
fn run(s: &Scratch, jobs: u8, preload: &str) -> Command {
    let mut command = s.command("bash");
    let script = format!(
        r#"exec 9>>../alive; flock -s 9; LD_PRELOAD=$1 exec "$FORGE" run --json -j {jobs} $(cat ../flags)"#
    );
    command.args(["-c", &script, "run", preload]);
    command
}

/// Summaries name commits, so only their paths are compared.
fn tree(s: &Scratch) -> String {
    s.sh("git ls-tree -r main | grep -v forge.toml | sed -E 's/[0-9a-f]{40}(.*SUMMARY)/\\1/'")
}

/// The tree of a run that nothing disturbs, and how long that takes.
static UNDISTURBED: LazyLock<(String, Duration)> = LazyLock::new(|| {
    let (s, started) = (scenario("off"), Instant::now());
    Ran::from(run(&s, 2, "").output().unwrap()).exits(0);
    assert_eq!(s.sh("sort ../ended"), AGENTS.join("\n"));
    (tree(&s), started.elapsed())
});

#[track_caller]
fn resumes(s: &Scratch) {
    let result = Ran::from(run(s, 2, "").output().unwrap()).exits(0).json();
    assert_eq!(
        (&result["status"], tree(s).as_str()),
        (&"completed".into(), UNDISTURBED.0.as_str())
    );
    let mut landed: Vec<_> = s.landed("main").split(' ').map(str::to_owned).collect();
    landed.sort();
    assert_eq!(landed, ["1-01", "1-02a", "1-02b", "1-03"]);
    assert_eq!(s.events("attempt_finished").len(), 6);
    let paid = s.read("../ended").lines().count() as u64;
    let asked = |event| s.events(event).len();
    // An agent may be stopped between writing its result and noting its end.
    let (counted, cut_off) = (
        result["usage"]["output_tokens"].as_u64().unwrap(),
        s.events("attempt_abandoned").len()
            + asked("split_started")
            + asked("consultation_started")
            - 4,
    );
    assert!(
        (paid..=paid + cut_off as u64).contains(&counted),
        "{counted} tokens for {paid} agents"
    );
    s.sh("flock -n ../alive true");
    assert_eq!(
        s.sh("find .git -name '*.lock' -not -path '.git/forge/*'; git status --porcelain -uno"),
        ""
    );
    s.sh("git fsck --no-dangling --no-progress");
    s.forge("audit verify").exits(0);
}

struct Tripwire {
    _folder: TempDir,
    library: PathBuf,
}

impl Tripwire {
    fn build() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (source, library) =
            (folder.path().join("tripwire.c"), folder.path().join("tripwire.so"));
        std::fs::write(&source, include_str!("crashes/tripwire.c")).unwrap();
        let mut cc = Command::new("cc");
        cc.env_clear().env("PATH", env::var_os("PATH").unwrap());
        cc.args(["-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o"])
            .args([&library, &source]);
        Ran::from(cc.arg("-ldl").output().unwrap()).exits(0);
        Self { _folder: folder, library }
    }

    fn run(&self, s: &Scratch, step: usize) -> Command {
        let mut command = run(s, 1, self.library.to_str().unwrap());
        command.env("TRIP_AT", step.to_string());
        command.envs(env::var_os("FORGE_CRASH_EVERYWHERE").map(|value| ("TRIP_ALL", value)));
        command
    }

    /// Says whether the run had that many steps.
    fn crash(&self, s: &Scratch, step: usize) -> bool {
        let ran = Ran::from(self.run(s, step).output().unwrap());
        let has_crashed = ran.code.is_none();
        if !has_crashed {
            ran.exits(0);
        }
        has_crashed
    }
}

/// Tries the steps 1, 2, 3 and on, until `trial` says that there is no such step.
fn sweep(trial: impl Fn(usize) -> bool + Sync) -> usize {
    let named = |step: &usize| {
        catch_unwind(AssertUnwindSafe(|| trial(*step))).unwrap_or_else(|_| panic!("at step {step}"))
    };
    let lane = |first: usize| (first..).step_by(2).take_while(named).count();
    thread::scope(|scope| {
        let odd = scope.spawn(|| lane(1));
        lane(2) + odd.join().unwrap()
    })
}

#[test]
#[ignore = "a sweep"]
fn a_crash_at_each_durable_step_and_again_in_recovery_repeats_no_agent() {
    let tripwire = Tripwire::build();
    let steps = sweep(|step| {
        let s = scenario("off");
        // An agent that outlives its run comes to its end here, so none is cut off.
        let crash = |step| (tripwire.crash(&s, step), s.sh("flock ../alive true")).0;
        if !crash(step) {
            return false;
        }
        crash(1 + step % 11);
        resumes(&s);
        assert_eq!(s.sh("sort ../ended"), AGENTS.join("\n"));
        true
    });
    println!("crashed at each of {steps} steps");
    assert!(steps > 50);
}

#[test]
#[ignore = "a sweep"]
fn a_crash_at_each_step_of_recovery_still_stops_the_survivor_and_pins_its_work() {
    let tripwire = Tripwire::build();
    let steps = sweep(|step| {
        let s = scenario("off");
        let script = s.read("../scripts/1-01");
        s.script("1-01", "echo half > partial; announce working; exec setsid tail -f /dev/null");
        let mut first = run(&s, 2, "").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        s.await_news("working");
        first.kill().and_then(|()| first.wait()).unwrap();
        s.script("1-01", &script);

        assert!(tripwire.crash(&s, step));
        let has_recovered =
            s.read(".git/forge/journal.jsonl").contains(r#""event":"attempt_started","attempt":2"#);
        resumes(&s);
        assert_eq!(s.sh("git show refs/forge/1-01/attempt-1:partial"), "half");
        !has_recovered
    });
    println!("crashed at each of {steps} steps of recovery");
    assert!(steps > 3);
}

#[test]
#[ignore = "a sweep"]
fn a_crash_at_each_step_of_picking_up_a_bundle_loses_nothing() {
    let tripwire = Tripwire::build();
    let steps = sweep(|step| {
        let s = scenario("off");
        let last = s.read("../scripts/1-02b");
        s.sh("cp -a . ../unused");
        s.script("1-02b", r#"echo '{"retry_after_seconds": 999}' > "$FORGE_RESULT_FILE"; exit 75"#)
            .forge("run -j 1")
            .exits(124);
        s.script("1-02b", &last);
        s.sh("mv .git/forge/resume.bundle ..; cd ..; rm -rf repo home/.local; mv unused repo");
        s.write("../flags", "--from-bundle ../resume.bundle");

        assert!(tripwire.crash(&s, step));
        s.sh("flock ../alive true");
        let journal =
            std::fs::read_to_string(s.repo.join(".git/forge/journal.jsonl")).unwrap_or_default();
        resumes(&s);
        journal.matches("auto_mode_started").count() < 2
    });
    println!("crashed at each of {steps} steps of picking up");
    assert!(steps > 5);
}

#[test]
#[ignore = "a sweep"]
fn a_disk_that_fills_is_a_clear_stop_that_can_be_resumed() {
    let tripwire = Tripwire::build();
    let stride = if env::var_os("FORGE_CRASH_EVERYWHERE").is_some() { 1 } else { 17 };
    let stops = sweep(|step| {
        let s = scenario("off");
        let ran =
            Ran::from(tripwire.run(&s, step * stride).env("TRIP_FULL", "1").output().unwrap());
        let has_stopped = ran.code != Some(0);
        if has_stopped {
            ran.exits(1).says(&["the disk is full"]);
            s.sh("flock -n ../alive true");
        }
        resumes(&s);
        assert_eq!(s.sh("sort ../ended"), AGENTS.join("\n"));
        has_stopped
    });
    println!("filled the disk at each of {stops} writes");
    assert!(stops > 3);
}

#[test]
fn kills_at_random_instants_resume_to_the_same_tree() {
    let wanted = env::var("FORGE_KILLS").map_or(4, |count| count.parse().unwrap());
    let (length, mut rng, mut kills) = (UNDISTURBED.1, fastrand::Rng::with_seed(1), 0);
    while kills < wanted {
        let s = scenario(if rng.bool() { "auto" } else { "off" });
        let is_pushed = rng.bool();
        if is_pushed {
            s.write("../flags", "--push")
                .sh("git clone -q --bare . ../origin; git remote add origin ../origin");
        }
        let mut command = run(&s, 2, "");
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        // This sleep waits for nothing: it picks the instant.
        thread::sleep(length.mul_f64(rng.f64()));
        child.kill().unwrap();
        kills += usize::from(child.wait().unwrap().signal().is_some());
        resumes(&s);
        assert!(
            !is_pushed || s.sh("git -C ../origin rev-parse forge/1") == s.sh("git rev-parse main")
        );
    }
    println!("{kills} kills");
}
