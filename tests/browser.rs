//! The page in a real browser. `browser/watch.js` is the person.

use std::path::Path;

use crate::panel::Ui;
use crate::scratch::{Ran, Scratch, on_path};

const HOSTILE: &str = r#"<img src=x onerror="document.title='owned'"></script><b>bold</b>"#;

#[test]
#[ignore = "needs Chromium, and `npm install` in tests/browser"]
fn a_person_watches_a_live_run_and_approves_a_task() {
    let s = Scratch::new();
    let escaped = HOSTILE.replace('<', "&lt;");
    let plan = format!(
        "<task><n>{escaped}</n><action>{escaped}</action><files>auth.py</files><verify>test -f auth.py</verify></task>"
    );
    s.write(".planning/phases/1/PLAN-1-01.md", &plan)
        .write("../hostile", &format!("# {HOSTILE}\n"));
    s.script("1-01", "cat $SCRATCH/hostile; await_news speak; echo Nearly there; await_news finish; cp $SCRATCH/hostile auth.py; printf '\\0\\377' > logo.png");
    s.simple("1-02", "b", "01")
        .simple("1-03", "c", "")
        .script("1-03", "await task_landed 1-02; touch c");
    let ui = Ui::start(s.write("app.py", "import auth\n").commit());
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/browser/watch.js");
    let mut person = s.command(on_path("node").to_str().unwrap());
    person.arg(script).arg(on_path("chromium")).args([&ui.url, HOSTILE]);
    Ran::from(person.output().unwrap()).exits(0);
    assert_eq!(s.landed("main"), "1-01 1-02 1-03");
    assert_eq!(s.events("panel_change_confirmed").len(), 1);
}
