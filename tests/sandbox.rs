//! The sandbox. Without a working bubblewrap, only its absence is tested, unless
//! `FORGE_TEST_SANDBOX` is set.

use crate::scratch::Scratch;

/// A scratch in which the agent may write to `calls` and `news`, and nowhere else outside.
fn sandboxed(more: &str) -> Option<Scratch> {
    let s = Scratch::on_disk();
    let works = s
        .command("bwrap")
        .args(["--unshare-pid", "--ro-bind", "/", "/", "--proc", "/proc", "true"])
        .output();
    if !works.is_ok_and(|output| output.status.success()) {
        assert!(std::env::var_os("FORGE_TEST_SANDBOX").is_none(), "bubblewrap does not work here");
        return None;
    }
    let root = s.root.display();
    s.settings(&format!(
        "sandbox.mode = 'required'\nsandbox.writable = ['{root}/calls', '{root}/news']\n{more}"
    ));
    Some(s)
}

#[test]
fn without_bubblewrap_auto_warns_once_and_required_refuses() {
    let s = Scratch::on_disk();
    s.executable("../bin/bwrap", "#!/bin/sh\necho no user namespaces >&2; exit 1");
    s.simple("1-01", "a", "")
        .simple("1-02", "b", "")
        .settings("sandbox.mode = 'required'")
        .commit();
    s.forge("run").exits(1).says(&["a sandbox is required", "no user namespaces"]);
    assert!(s.calls().is_empty());
    let ran = s.settings("sandbox.mode = 'auto'").commit().forge("run").exits(0);
    assert_eq!(ran.stderr.matches("run with no sandbox").count(), 1);
}

#[test]
fn agents_setup_and_checks_write_only_where_they_may() {
    let Some(s) = sandboxed("worktree.setup = 'sh probe setup'\nverify.command = 'sh probe check'")
    else {
        return;
    };
    s.write("probe", r#"set -e
        for place in "$REPO" "$REPO/.git" "$REPO/.git/forge" "$REPO/.git/refs/heads" "$HOME" "$SCRATCH" ..; do
            if touch "$place/escaped"; then exit 1; fi
        done
        touch "$TMPDIR/scrap" "$HOME/.cache/$1"
        test $$ -lt 100
        git status"#);
    s.task("1-01", "<verify>sh probe verify && test -f a</verify>", "sh probe agent; touch a");
    s.commit().forge("run").exits(0).says(&[", sandboxed", "1 landed"]);
    assert_eq!(s.sh("ls ../home/.cache | xargs"), "agent check setup verify");
}

#[test]
fn an_agent_may_use_git_and_a_refused_write_is_explained() {
    let Some(s) = sandboxed("") else { return };
    s.simple("1-01", "a", "")
        .script("1-01", "touch a; git add a; git commit -qm mine; git switch -qc mine; git log");
    s.simple("1-02", "b", "").script("1-02", "touch $HOME/outside").commit();
    s.forge("run").exits(0).says(&["`writable` under [sandbox]"]);
    assert_eq!((s.landed("main").as_str(), s.sh("git branch --list mine").as_str()), ("1-01", ""));
}

#[test]
fn a_process_that_hides_from_forge_ends_with_its_attempt() {
    let Some(s) = sandboxed("") else { return };
    let hide = "exec 8<$SCRATCH/news; flock 8; env -i setsid tail -f /dev/null & touch a";
    s.task("1-01", "<verify>test -f a && flock -w 60 $SCRATCH/news true</verify>", hide);
    s.commit().forge("run").exits(0).says(&["1 landed"]);
}

#[test]
fn an_agent_starts_through_links_that_lead_into_tmp() {
    let Some(s) = sandboxed("agent.command = ['linked']") else { return };
    let folders = [(); 2].map(|()| tempfile::tempdir_in("/tmp").unwrap());
    let [links, package] = folders.each_ref().map(|it| it.path().file_name().unwrap().display());
    s.sh(&format!(
        "cp ../agent /tmp/{package} && ln -s ../{package}/agent /tmp/{links}/agent &&
        ln -s /tmp/{links}/agent ../bin/linked"
    ));
    s.simple("1-01", "a", "").commit().forge("run").exits(0).says(&[", sandboxed", "1 landed"]);
}
