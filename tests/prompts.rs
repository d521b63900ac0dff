//! A prompt holds what its task needs, and nothing else.

use crate::scratch::{Scratch, holds};

#[test]
fn a_prompt_is_made_for_its_task_alone() {
    let s = Scratch::new();
    s.write("AGENTS.md", "RULES")
        .write("CLAUDE.md", "RULES")
        .write(".planning/codebase/CONVENTIONS.md", "CONVENTIONS");
    s.write(".forge/personas/tester.md", "TESTER").write(".forge/personas/designer.md", "DESIGNER");
    s.write(".forge/skills/limits/SKILL.md", "---\ntriggers: [rate limit]\n---\nLIMIT-SKILL");
    s.write(".claude/skills/sql/SKILL.md", "---\ntriggers: ['*.sql']\n---\nSQL-SKILL");
    s.write(".forge/skills/art/SKILL.md", "---\ntriggers: [rat, '*.png']\n---\nART-SKILL");
    s.write("DESIGN.md", "# Design\n## Limits\nWANTED\n## Other\nUNWANTED\n")
        .write(".gitignore", "local.env\n")
        .write("local.env", "PRIVATE");
    s.simple("1-01", "a", "").script("1-01", "touch a; echo DEPENDENCY-WORDS");
    s.simple("1-02", "b", "").script("1-02", "touch b; echo STRANGER-WORDS");
    let plan = "<execution_context>\n@~/.claude/WORKFLOW.md\n</execution_context>\n<task><persona>Tester</persona><dependencies>01</dependencies>\
                <files>db/c.sql</files><context>DESIGN.md#limits, local.env</context><action>Add a Rate-Limit.</action><verify>test -f c</verify></task>";
    s.write(".planning/phases/1/PLAN-1-03.md", plan)
        .script("1-03", "cat > c")
        .commit()
        .forge("run -j 1")
        .exits(0);

    let prompt = s.read("c");
    holds(
        &prompt,
        &[
            "Forge commits",
            "CONVENTIONS",
            "TESTER",
            "LIMIT-SKILL",
            "SQL-SKILL",
            "WANTED",
            "DEPENDENCY-WORDS",
            "Add a Rate-Limit.",
        ],
    );
    assert_eq!(prompt.matches("RULES").count(), 1);
    for stranger in
        ["DESIGNER", "ART-SKILL", "UNWANTED", "STRANGER", "WORKFLOW.md", "PRIVATE", "Do 1-02"]
    {
        assert!(!prompt.contains(stranger), "{stranger} in:\n{prompt}");
    }
}

#[test]
fn context_is_read_as_the_dependencies_left_it() {
    let s = Scratch::new();
    s.simple("1-01", "notes.md", "").script("1-01", "echo FRESH > notes.md");
    s.task("1-02", "<context>notes.md</context><verify>test -f b</verify>", "touch b")
        .commit()
        .forge("run")
        .exits(0);
    holds(&s.prompt("1-02", 1), &["FRESH"]);
}
