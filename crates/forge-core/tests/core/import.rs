//! Other tools' task lists.

use forge_core::import::Import;
use forge_core::text::list;
use serde_json::json;

fn read(text: &str, tag: Option<&str>) -> Import {
    Import::read(text, &"1".parse().unwrap(), tag).unwrap()
}

/// Each task as `original<dependencies`, with a star if it is done.
fn outline(import: &Import) -> String {
    let each = import.tasks.iter().map(|task| {
        let needs =
            task.draft.dependencies.iter().map(|id| id.plan()).collect::<Vec<_>>().join("+");
        format!("{}{}<{needs}", task.original, if task.done { "*" } else { "" })
    });
    each.collect::<Vec<_>>().join(" ")
}

#[test]
fn spec_kit_s_tasks_are_told_from_its_other_lines() {
    let text = "# Tasks
<!--
- [ ] T000 A sample
-->
## Phase 1: Parse
**Independent Test**: Run it on a file
- [x] T001 Create Package.swift with Swift 6.1
- [ ] **T002** [P] [US1] Test and/or fuzz https://example.com/a.git in `Tests/A.swift`.
  - with an empty file
- [ ] T003 [P] Write Sources/B.swift (depends on T001-T002, T009)
- [ ] A box that is no task
## Phase 2: Print
- [ ] T004 [P] Mention Other.swift
### T005: Print it
Into docs/out/.
- [x] Done here
## Notes
```
- [ ] T006 An example
```
- T001-T003 come first
";
    let import = read(text, None);
    assert_eq!(outline(&import), "T001*< T002<01 T003<01+02 T004<02+03 T005*<04");
    let files = import.tasks.iter().map(|task| list(&task.draft.files)).collect::<Vec<_>>();
    assert_eq!(files, ["Package.swift", "Tests/A.swift", "Sources/B.swift", "", "docs/out/"]);
    assert!(import.tasks[1].draft.action.contains("with an empty file"));
    assert_eq!(
        import.tasks.iter().map(|task| task.draft.verify.len()).collect::<Vec<_>>(),
        [0, 0, 1, 0, 0]
    );
    assert!(import.warnings[0].message.ends_with("left out: - [ ] A box that is no task"));
    assert_eq!(
        import.warnings[1].message,
        "T003 depends on T009, which is not in the list, so that is left out"
    );
}

#[test]
fn taskmaster_s_ids_may_be_of_any_sort_and_wrong() {
    let tasks = json!([
        {"id": 1, "title": "One", "status": "done", "dependencies": ["2"]},
        {"id": "2", "title": "Two", "dependencies": [1, 9], "testStrategy": "Try it.", "details": null},
        {"id": 3, "title": "Three", "subtasks": [
            {"id": 1, "title": "Last", "dependencies": ["3.2", "2.1"]},
            {"id": 2, "title": "First", "status": "done"},
        ]},
        {"id": 3, "title": "Twin"},
        {"id": 5, "title": "Dropped", "status": "cancelled"},
    ]);
    let file = json!({"master": {"tasks": tasks}, "next": {"tasks": [{"id": 7}]}}).to_string();
    let import = read(&file, None);
    assert_eq!(outline(&import), "1*<02 2< 3<02 3<");
    assert!(import.tasks[2].draft.action.ends_with("- [x] First (done already)\n- [ ] Last"));
    assert_eq!(import.tasks[1].draft.verify[0].text(), "Try it.");
    let warnings = list(import.warnings.iter().map(|it| &it.message));
    for part in ["not next", "left out: 5", "a cycle", "depends on 9", "two tasks have the id 3"] {
        assert!(warnings.contains(part), "{warnings}");
    }
    assert_eq!(outline(&read(&file, Some("next"))), "7<");
    assert_eq!(outline(&read(&json!({"tasks": tasks}).to_string(), None)), outline(&import));
    assert!(Import::read(&file, &"1".parse().unwrap(), Some("none")).is_err());
}

#[test]
fn any_text_gives_tasks_or_a_fault() {
    let pieces = [
        "- [ ] T1 ",
        "- [x] T002 ",
        "### T3 ",
        "[P] ",
        "depends on T1-T99999999999",
        "after T1",
        "\n",
        "  ",
        "```",
        "<!--",
        "é",
        "../a.rs",
        "{\"tasks\":[",
        "{\"id\":1,",
        "\"dependencies\":[1,\"1.1\"]",
        "\"subtasks\":[{\"id\":null}]",
        "}",
        "]}",
        ",",
    ];
    let text = proptest::collection::vec(proptest::sample::select(pieces.to_vec()), 0..12);
    let result = proptest::test_runner::TestRunner::new(crate::seeded()).run(&text, |text| {
        let read = Import::read(&text.concat(), &"1".parse().unwrap(), None);
        assert!(read.map_or_else(|fault| fault.hint.is_some(), |it| !it.tasks.is_empty()));
        Ok(())
    });
    result.unwrap();
}
