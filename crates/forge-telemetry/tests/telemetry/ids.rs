//! The rule for ids.

use forge_telemetry::{Id, Refusal};

use crate::shapes;

#[test]
fn no_refused_shape_is_an_id() {
    for text in shapes::refused(3, 1_000) {
        assert!(text.parse::<Id>().is_err(), "{text:?}");
    }
}

#[test]
fn ordinary_names_are_ids() {
    let longest = "é".repeat(200);
    let names = "v1.0 06.1-01 3-05a a PROJ-1234567 gsd:plan-phase sk-learn-pipelines c++ テスト \
        npm_audit-fix-v2-checklist defaced-pages AbstractSingletonProxyFactoryBean oauth2-token-refresh \
        i18n-l10n-a11y-checklist-2030 7d444840-9dc0-11d1-b245-5ffdce74fad2 @reviewer secret-rotation \
        react@18 ed25519-keys हिन्दी cafe\u{301}";
    for name in names.split(' ').chain([longest.as_str()]) {
        assert_eq!(name.parse::<Id>().as_ref().map(Id::as_str), Ok(name));
    }
}

#[test]
fn a_refusal_names_its_cause() {
    let stand_in = format!("ghp_{}", "x".repeat(36));
    for (text, refusal) in [
        ("two words", Refusal::Blank),
        ("https://example.com", Refusal::Url),
        ("src/lib", Refusal::Path),
        ("tess@example.com", Refusal::Email),
        (".env", Refusal::Extension),
        ("v1.0-3-g1a2b3c4", Refusal::Hash),
        ("commit1a2b3c4d5e6f", Refusal::Hash),
        ("10.0.0.12:5432", Refusal::Url),
        ("password=hunter2", Refusal::Compound),
        ("a\u{3164}b", Refusal::Blank),
        (&stand_in, Refusal::Secret),
    ] {
        assert_eq!(text.parse::<Id>(), Err(refusal), "{text}");
    }
}

#[test]
fn a_name_is_made_into_an_id_unless_that_would_disguise_a_secret() {
    let id = |name| Id::of_name(name).map(|id| id.to_string());
    assert_eq!(id("Next.js Rules").unwrap(), "next-js-rules");
    assert_eq!(id("gsd:Plan_Phase").unwrap(), "gsd:plan_phase");
    assert_eq!(id("data:analyze").unwrap(), "data-analyze");
    assert_eq!(id("tess@example.com"), Err(Refusal::Email));
    assert_eq!(id(&format!("AKIA{}", "Q".repeat(16))), Err(Refusal::Secret));
}
