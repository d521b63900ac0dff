use std::path::Path;

use forge_core::{AuthorRoots, Draft, Plan, Script, Verify};
use proptest::prelude::*;

use crate::{id, plan, seeded, strings};

const FORGE: &str = r#"<task type="auto">
  <n>Add the rate limiter</n>
  <persona>developer</persona>
  <phase>3</phase>
  <plan>05</plan>
  <dependencies>02, 04</dependencies>
  <files>src/limit.rs, tests/limit.rs</files>
  <context>ARCHITECTURE.md#limits</context>
  <action>Return Vec<Task> when a < b && b > c.</action>
  <verify>cargo test --test limit</verify>
  <done>It limits.</done>
</task>
"#;

const GSD: &str = r#"---
phase: 03-search
plan: 02
wave: 2
depends_on: ["03-01"]
files_modified:
  - src/index.ts
  - assets/*.svg
must_haves:
  truths:
    - "files: this is no key"
---
<objective>
Index the notes. Then search them.
</objective>
<execution_context>
@/home/someone/.claude/workflow.md
</execution_context>
<context>
@.planning/STATE.md
@src/notes.ts
See also helper.ts for style.
<interfaces>
@Injectable()
</interfaces>
</context>
<tasks>
<task type="auto">
  <name>Task 1: Index</name>
  <files>src/index.ts, src/new.ts (new)</files>
  <action>Render <title>Notes</title> and <name>x</name>; mention <task> and `</action>`.</action>
  <verify><automated>npm run build &amp;&amp; npm test</automated><manual>Looks right</manual></verify>
</task>
<task id="2">
  <title>Search</title>
  <instructions>Add <dependencies><dependency/></dependencies> to pom.xml.</instructions>
  <verify>`npm run dev` shows the search box.</verify>
</task>
<task type="checkpoint:human-verify"><how-to-verify>Try it.</how-to-verify></task>
</tasks>
"#;

fn commands(plan: &Plan) -> Vec<String> {
    strings(plan.commands())
}

#[test]
fn every_field_of_a_forge_plan_is_read() {
    let plan = plan("PLAN-3-05.md", FORGE);
    assert_eq!((plan.id.clone(), plan.name.as_str()), (id("3-5"), "Add the rate limiter"));
    assert_eq!(plan.persona.as_deref(), Some("developer"));
    assert_eq!(strings(plan.dependencies.iter().map(|d| &d.id)), ["3-02", "3-04"]);
    assert_eq!(plan.dependencies[0].line, Some(6));
    assert_eq!(strings(&plan.files), ["src/limit.rs", "tests/limit.rs"]);
    assert_eq!(strings(&plan.context), ["ARCHITECTURE.md#limits"]);
    assert_eq!(plan.steps[0].action, "Return Vec<Task> when a < b && b > c.");
    assert_eq!(commands(&plan), ["cargo test --test limit"]);
}

#[test]
fn a_gsd_file_is_one_task_with_inner_steps() {
    let plan = plan("03-02-PLAN.md", GSD);
    assert_eq!((plan.name.as_str(), plan.declared_wave), ("Index the notes", Some(2)));
    assert_eq!(strings(plan.steps.iter().map(|s| &s.name)), ["Task 1: Index", "Search", ""]);
    assert_eq!(strings(plan.dependencies.iter().map(|d| &d.id)), ["03-01"]);
    assert_eq!(strings(&plan.files), ["src/index.ts", "assets/*.svg", "src/new.ts"]);
    assert_eq!(strings(&plan.context), [".planning/STATE.md", "src/notes.ts"]);
    assert_eq!(commands(&plan), ["npm run build && npm test"]);
    assert!(plan.steps[0].action.ends_with("`</action>`."));
    assert!(matches!(plan.steps[1].verify[..], [Verify::Prose { .. }]));
    assert!(plan.steps[2].checkpoint);
    assert!(!plan.text.contains("workflow.md") && plan.text.contains("build && npm"));
}

#[test]
fn line_ends_a_bom_letter_case_and_a_title_change_nothing() {
    for (name, text) in [("PLAN-3-05.md", FORGE), ("03-02-PLAN.md", GSD)] {
        let shout = |text: &str, word: &str| text.replace(word, &word.to_uppercase());
        let upper = ["verify>", "files>", "<task type", "</task>", "depends_on", "automated>"];
        let variants = [
            text.replace('\n', "\r\n"),
            format!("\u{feff}{text}"),
            format!("# A title\n\n{text}"),
            upper.iter().fold(text.to_owned(), |text, word| shout(&text, word)),
        ];
        let clean = plan(name, text);
        for variant in variants {
            let read = plan(&name.to_lowercase(), &variant);
            assert_eq!(
                (read.fingerprint(), &read.name),
                (clean.fingerprint(), &clean.name),
                "{variant}"
            );
            assert_eq!(read.dependencies.len(), clean.dependencies.len());
        }
    }
}

#[test]
fn a_change_of_meaning_changes_the_fingerprint() {
    let edited = plan("PLAN-3-05.md", &FORGE.replace("--test limit", "--test other"));
    assert_ne!(edited.fingerprint(), plan("PLAN-3-05.md", FORGE).fingerprint());
}

#[test]
fn dependencies_are_read_in_every_spelling() {
    for list in [
        r#"["03-01", "3-2"]"#,
        "[03-01, 03-02]",
        r#"["01", "02"]"#,
        "[1, 2]",
        "\n  - \"03-01\"\n  - 03-02-PLAN.md",
    ] {
        let plan =
            plan("03-05-PLAN.md", &format!("# Plan\n\n```yaml\ndepends_on: {list}\n```\nDo it.\n"));
        let ids: Vec<_> = plan.dependencies.into_iter().map(|d| d.id).collect();
        assert_eq!(ids, [id("3-1"), id("3-2")], "{list}");
    }
}

#[test]
fn dependencies_are_read_wherever_people_put_them() {
    for head in [
        "# Plan\n**Depends on:** 03-02",
        "<frontmatter>\ndependsOn: [\"3.2\"]\n</frontmatter>",
        "```yaml\n---\nblocked_by: [03-02]\nrequires: [AUTH-01]\n---\n```",
    ] {
        let plan =
            plan("03-05-PLAN.md", &format!("{head}\n<task><action>x<verify>make</verify></task>"));
        assert_eq!(
            plan.dependencies.iter().map(|d| d.id.clone()).collect::<Vec<_>>(),
            [id("3-2")],
            "{head}"
        );
        assert_eq!(commands(&plan), ["make"]);
    }
}

#[test]
fn an_automated_element_that_declines_is_prose() {
    for text in
        ["N/A — visual check", "MISSING - write the test first", "manual only", "npm test passes"]
    {
        let plan = plan(
            "PLAN-3-01.md",
            &format!(
                "<task><action>x</action><verify><automated>{text}</automated></verify></task>"
            ),
        );
        assert!(matches!(plan.steps[0].verify[..], [Verify::Prose { .. }]), "{text}");
    }
}

/// Journals hold fingerprints. If these change, every finished task runs again.
#[test]
fn fingerprints_are_stable() {
    let stored = [plan("PLAN-3-05.md", FORGE), plan("03-02-PLAN.md", GSD)]
        .map(|plan| serde_json::json!(plan.fingerprint()));
    assert_eq!(
        stored,
        [
            "5e461f23e52f163bdc58e816bda581e6314c7a813d70f2c37d82b41f52b0462f",
            "0288a52f9a2087044a4d910134ff77ff4aae3412ed0968f284c65b5f59aa22a9"
        ]
    );
}

#[test]
fn missing_closing_tags_lose_nothing() {
    let text = "<task>\n<action>one\n<verify>test -f a\n<task>\n<action>two</action>\n<verify>test -f b</verify>\n</task>";
    let plan = plan("PLAN-3-01.md", text);
    assert_eq!(strings(plan.steps.iter().map(|s| &s.action)), ["one", "two"]);
    assert_eq!(commands(&plan), ["test -f a", "test -f b"]);
}

#[test]
fn a_fenced_task_is_an_example_unless_it_is_the_only_one() {
    let fenced = "```xml\n<task><action>fenced</action></task>\n```\n";
    assert_eq!(plan("PLAN-3-01.md", fenced).steps[0].action, "fenced");
    let both = plan("PLAN-3-01.md", &format!("{fenced}<task><action>real</action></task>"));
    assert_eq!(strings(both.steps.iter().map(|s| &s.action)), ["real"]);
}

#[test]
fn an_entity_beside_raw_shell_is_left_alone() {
    let plan = plan(
        "PLAN-3-01.md",
        "<task><action>x</action><verify>grep -q '&lt;' a && test -f b</verify></task>",
    );
    assert_eq!(commands(&plan), ["grep -q '&lt;' a && test -f b"]);
}

#[test]
fn a_feature_and_a_verification_section_are_read() {
    let text = "<feature><name>Parse</name><behavior>b</behavior><implementation>i</implementation></feature>\n\
                ## Verification\n\n```bash\n# it builds\ncd api && cargo check\n```\n## Notes\nnpm test\n";
    let plan = plan("03-01-PLAN.md", text);
    assert_eq!(plan.steps[0].action, "b\n\ni");
    assert_eq!(commands(&plan), ["# it builds\ncd api && cargo check"]);
}

#[test]
fn a_bare_plan_file_holds_a_task_for_each_section() {
    let text = "# Phase 3\n\n---\n\n## Plan 3-01: Types\n### 1a. One\nx\n### 1b. Two\ny\n\
                **Files created**: `src/a/x.ts`, `y.ts`, `package.json`\n\n\
                ## Plan 3-02: Use them\nz\n\n## Plan 3-03: Docs\n**Depends on**: None (not even 3-01)\nw\n";
    let (plans, faults) = Plan::parse(Path::new("3-x/PLAN.md"), text, &AuthorRoots::default());
    assert_eq!(faults, []);
    assert_eq!(strings(plans.iter().map(|p| &p.name)), ["Types", "Use them", "Docs"]);
    assert_eq!(strings(&plans[0].files), ["src/a/x.ts", "src/a/y.ts", "package.json"]);
    assert_eq!(
        plans.iter().map(|p| (p.steps.len(), p.dependencies.len())).collect::<Vec<_>>(),
        [(2, 0), (1, 1), (1, 0)]
    );
    assert!(!plans[1].text.contains("1a. One"));
}

fn pieces(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

const MARKUP: &[&str] = &[
    "<task>",
    "</task>",
    "<action>",
    "</action>",
    "<verify>",
    "</verify>",
    "<automated>",
    "</automated>",
    "<files>",
    "<context>",
    "<plan>",
    "<execution_context>",
    "<![CDATA[",
    "]]>",
    "<!--",
    "-->",
    "&amp;",
    "&#0;",
    "\n",
    " ",
    "```",
    "---\n",
    "## Plan 3-1: x\n",
    "### s\n",
    "## Verification\n",
    "**Files**: ",
    "depends_on: ",
    "é",
    "[",
    "]",
    "{a,",
    "}",
    "(",
    ")",
    "'",
    "\"",
    "$(",
    "|",
    "&&",
    "<<E",
    "\\",
    "#",
    "@",
    "a.md",
    "..",
    "/",
    "test -f ",
];

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_gives_a_plan_or_a_fault(text in pieces(MARKUP)) {
        for name in ["3/PLAN-3-01.md", "3/PLAN.md"] {
            let (plans, _) = Plan::parse(Path::new(name), &text, &AuthorRoots::default());
            prop_assert!(plans.iter().all(|plan| !plan.steps.is_empty()) && !plans.is_empty());
        }
        prop_assert!(Script::new(&text).to_bash().len() > text.len());
    }

    #[test]
    fn a_draft_reads_back_as_it_was_written(action in pieces(MARKUP), argument in pieces(MARKUP)) {
        let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let (action, command) = (format!("Do {action}"), format!("check {argument}"));
        let mut draft = Draft::new("A <b> & c", &action);
        draft.files = vec!["docs/User Guide.md".parse().unwrap(), "Makefile".parse().unwrap()];
        draft.verify = vec![Verify::Command { script: Script::new(&command), line: 1 }];
        draft.decomposed_from = Some(id("3-05"));
        let read = plan("PLAN-3-05a.md", &draft.render());
        prop_assert_eq!((&read.name, &read.files, &read.decomposed_from), (&draft.name, &draft.files, &draft.decomposed_from));
        prop_assert_eq!(squeeze(&read.steps[0].action), squeeze(&action));
        prop_assert_eq!(read.verifies().map(|v| squeeze(v.text())).collect::<Vec<_>>(), [squeeze(&command)]);
    }
}
