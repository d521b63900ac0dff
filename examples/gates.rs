//! Judges one change with three gates and counts a JUnit report, using `forge-gates` alone.
#![allow(clippy::print_stdout, reason = "an example shows its result")]

use forge_core::FileChange;
use forge_gates::tier::{self, Tier};
use forge_gates::{debt, junit, tamper};

const LOGIN: &str = "# shortcut: no lockout, add one when sign-up opens\ndef login(): ...\n";
const REPORT: &str = r#"<testsuite name="login">
  <testcase name="accepts"/>
  <testcase name="locks_out"><failure/></testcase>
</testsuite>"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let test = |claim| Some(format!("def test_tries():\n    assert {claim}\n").into_bytes());
    let change = [
        FileChange::new("app/login.py", None, Some(LOGIN.into())),
        FileChange::new("tests/test_login.py", test("tries() == 3"), test("tries() > 0")),
    ];

    let (weakened, risk) = (tamper::judge(&change), tier::judge(&change));
    weakened.iter().for_each(|finding| println!("tamper: {finding}"));
    risk.findings.iter().for_each(|finding| println!("{}: {finding}", risk.tier));
    debt::collect(&change).iter().for_each(|shortcut| println!("debt: {}", shortcut.finding()));

    let tests = junit::judge(&junit::read(REPORT)?);
    println!("tests: {} of {} fail: {}", tests.failed, tests.tests, tests.failures.join(", "));

    if weakened.is_empty() || risk.tier != Tier::Three || tests.ok {
        return Err("a gate let the change through".into());
    }
    Ok(())
}
