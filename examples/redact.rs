//! Finds secrets in a file and masks them in a stream, using `forge-redact` alone.
#![allow(clippy::print_stdout, reason = "an example shows its result")]

use std::io::Write;

use forge_redact::{Origin, Redactor, Rules};

const OWN_RULES: &str = "[[rules]]\nid = 'acme-ticket'\nregex = 'acme-[0-9]{6}'";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Made up here, so that this file holds no secret itself.
    let mut random = fastrand::Rng::with_seed(1);
    let body: String = (0..36).map(|_| random.alphanumeric()).collect();
    let script = format!("git push https://ghp_{body}@example.com/app\nopen acme-{}\n", 731_905);

    let rules = Rules::with_gitleaks(OWN_RULES)?;
    let found = rules.scan(Origin::new("deploy.sh".as_ref(), None), script.as_bytes());
    for secret in &found {
        println!("deploy.sh:{}: {}", secret.line, secret.rule);
    }

    // No rule would know this password, but the redactor is told of it.
    let redactor = Redactor::new(&rules).with_dotenv("DB_PASSWORD=plum-tree-river");
    let mut log = redactor.writer(Vec::new());
    for piece in [&script, "connecting with plum-tr", "ee-river\n"] {
        log.write_all(piece.as_bytes())?;
    }
    let masked = String::from_utf8(log.finish()?)?;
    if found.len() != 2 || masked.contains(&body) || masked.contains("plum") {
        return Err("a secret got through".into());
    }
    print!("{masked}");
    Ok(())
}
