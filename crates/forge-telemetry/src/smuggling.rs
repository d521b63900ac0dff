//! No caller can make a bad id, so only a test in here can show that writing and rendering would
//! stop one.

#[path = "../tests/telemetry/shapes.rs"]
mod shapes;

use forge_redact::Redactor;
use jiff::Timestamp;

use crate::{Artefact, Boundary, Bucket, Error, Event, Format, Id, Idle, Kind, Log, Report, Row};

fn smuggled(text: &str) -> Artefact {
    Artefact { kind: Kind::Skills, id: Id::unchecked(text) }
}

#[test]
fn no_refused_shape_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let log = Log::new(folder.path().join("log"), Redactor::default());
    for text in shapes::refused(1, 100) {
        let mut in_list = Event::new("t".parse().unwrap(), Boundary::Task);
        in_list.engagement.apply(smuggled(&text));
        for event in [Event::new(Id::unchecked(&text), Boundary::Task), in_list] {
            assert!(matches!(log.append(&event), Err(Error::Event(_))), "{text:?}");
        }
    }
    assert!(!log.path().exists());
}

#[test]
fn no_refused_shape_is_rendered() {
    let (last_seen, bucket) = (Timestamp::UNIX_EPOCH, Bucket::Useful);
    for text in shapes::refused(2, 100) {
        let row = Row {
            tied: false,
            artefact: smuggled(&text),
            consulted: 1,
            applied: 1,
            ratio: 1.0,
            last_seen,
            bucket,
        };
        let reports = [
            Report { ranked: vec![row], ..Report::default() },
            Report {
                idle: vec![Idle { artefact: smuggled(&text), last_seen }],
                ..Report::default()
            },
            Report { never_consulted: vec![smuggled(&text)], ..Report::default() },
        ];
        for (report, format) in
            reports.iter().flat_map(|it| [(it, Format::Json), (it, Format::Markdown)])
        {
            let rendered = report.render(format, &Redactor::default());
            assert!(matches!(rendered, Err(Error::Report(_))), "{text:?}");
        }
    }
}
