//! The ranking and its buckets.

use forge_redact::Redactor;
use forge_telemetry::{Bucket, Format, Report, ReportOptions};

use crate::{line, lines, log_of};

/// Of `count` skills, where `s3` is applied three times.
fn report(count: usize, top: Option<usize>) -> Report {
    let names: Vec<String> = (1..=count).map(|nth| format!("s{nth}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let (_folder, log) = log_of(lines((0..count).map(|from| line(1, &names, &names[from..]))));
    let mut options = ReportOptions::default();
    options.top = top;
    log.report(&options).unwrap()
}

#[test]
fn the_top_and_bottom_fifths_are_set_apart() {
    let letter = |bucket| match bucket {
        Bucket::Essential => 'E',
        Bucket::Useful => 'u',
        Bucket::RetirementCandidate => 'R',
        _ => '?',
    };
    for expected in ["", "E", "Euuu", "EuuuR", "EuuuuuuuR", "EEuuuuuuRR"] {
        let ranked = report(expected.len(), None).ranked;
        assert_eq!(ranked.iter().map(|row| letter(row.bucket)).collect::<String>(), expected);
    }
    let cut = report(10, Some(1));
    let names: Vec<_> = cut.ranked.iter().map(|row| row.artefact.id.as_str()).collect();
    assert_eq!((names, cut.artefacts), (vec!["s10", "s8", "s1"], 10));
}

#[test]
fn a_report_counts_its_period_and_names_what_is_not_used() {
    let events = [
        line(1, &["old", "sql"], &["old", "sql"]),
        line(20, &["sql", "a|b"], &["sql"]),
        line(15, &["sql"], &[]),
        line(15, &["notes.md"], &[]),
    ];
    let (_folder, log) = log_of(lines(events));
    let mut options = ReportOptions::default();
    options.since = Some("2030-01-10T00:00:00Z".parse().unwrap());
    options.existing =
        ["skills:sql", "skills:old", "rules:new"].map(|it| it.parse().unwrap()).into();
    let report = log.report(&options).unwrap();
    let header = "| Artefact | Consulted | Applied | Ratio | Last seen |\n|---|--:|--:|--:|---|";
    assert_eq!(
        report.render(Format::Markdown, &Redactor::default()).unwrap(),
        format!(
            "# What agents use\n\n2 events since 2030-01-10, naming 2 artefacts. Skipped: 1 invalid line.\n\n\
             ## Essential\n\n{header}\n| `skills:sql` | 2 | 1 | 0.50 | 2030-01-20 |\n\n\
             ## Useful\n\n{header}\n| `skills:a\\|b` | 1 | 0 | 0.00 | 2030-01-20 |\n\n\
             ## Not consulted in this period\n\n- `skills:old`, last seen 2030-01-01\n\n\
             ## Never consulted\n\n- `rules:new`\n"
        )
    );
}

#[test]
fn a_log_that_is_read_in_parts_has_each_line_counted_once() {
    // At 256 bytes a part ends with a line, and at 255 inside one.
    for length in [255, 256] {
        let padded = format!("{:1$}\n", line(1, &["a"], &[]).to_string(), length - 1);
        let (_folder, log) = log_of(padded.repeat(9_000));
        let report = log.report(&ReportOptions::default()).unwrap();
        assert_eq!((report.events, report.ranked[0].consulted, report.skipped), (9_000, 9_000, 0));
    }
}
