//! Finds commands that cannot fail and commands that never exit.

use super::Flaw;
use super::intent::{decisive, only_counts};
use super::syntax::{self, Call, Command, Join, Pipeline, Statement};
use super::tokens::Word;

/// Programs whose success says nothing of the work.
const IDLE: &[&str] =
    &["echo", "printf", "true", ":", "exit", "set", "export", "unset", "cd", "pushd", "popd"];

/// Programs that only prepare or display, in a command whose real check is masked.
const INCIDENTAL: &[&str] = &["source", ".", "sleep", "mkdir", "rm", "touch", "kill", "wait"];
const DISPLAYS: &[&str] = &["cat", "head", "tail", "ls"];

pub(super) fn find(text: &str) -> Option<Flaw> {
    let list = syntax::parse(text)?;
    let calls = syntax::calls(&list);
    if let [call] = &calls[..]
        && let [shell, flag, inner] = call.argv()
        && matches!(&*shell.text, "bash" | "sh")
        && flag.text == "-c"
    {
        return find(&inner.text);
    }
    if calls.iter().any(|call| !call.background && never_exits(call)) {
        return Some(Flaw::NeverExits);
    }
    let exits_badly = |call: &Call| match call.argv() {
        [program, status, ..] => program.text == "exit" && status.text != "0",
        [program] => program.text == "exit",
        [] => false,
    };
    let judge = Judge { text, masks: text.contains("||") || text.contains("if ") };
    (!calls.iter().any(exits_badly) && !judge.list_can_fail(&list)).then_some(Flaw::CannotFail)
}

struct Judge<'a> {
    text: &'a str,
    /// Whether the command catches a failure anywhere.
    masks: bool,
}

impl Judge<'_> {
    fn list_can_fail(&self, list: &[Statement]) -> bool {
        decisive(self.text, list).filter(|statement| !only_counts(statement)).any(|statement| {
            statement.pipelines.iter().fold(false, |so_far, (join, pipeline)| match join {
                Join::And => so_far || self.can_fail(pipeline, &[]),
                Join::Or => so_far && self.can_fail(pipeline, DISPLAYS),
            })
        })
    }

    fn can_fail(&self, pipeline: &Pipeline, also_idle: &[&str]) -> bool {
        let is_idle = |name: &str| {
            IDLE.contains(&name)
                || also_idle.contains(&name)
                || self.masks && INCIDENTAL.contains(&name)
        };
        let runs_something = |word: &Word| word.text.contains("$(") || word.text.contains('`');
        pipeline.negated
            || pipeline.stages.iter().any(|stage| match stage {
                Command::Simple(words) => match syntax::argv(words).first() {
                    Some(program) => !is_idle(&program.text),
                    None => words.iter().any(runs_something),
                },
                Command::Compound { bodies, .. } => {
                    bodies.iter().any(|body| self.list_can_fail(body))
                }
                Command::Opaque => true,
            })
    }
}

fn never_exits(call: &Call) -> bool {
    let words: Vec<&str> = call.argv().iter().map(|word| word.text.as_str()).collect();
    let line = words.join(" ");
    let ends_anyway = regex!(
        r"(?x) ^(timeout|echo|printf|grep|rg)\ 
        | \ (--help|--version|-d|--detach|--wait|--abort-on-container-exit|--exit-code-from)\b"
    );
    let server = regex!(
        r"(?x)
        ^(npm|pnpm|yarn|bun)(\ (--filter|--prefix|--cwd|-C|-F|-w|workspace)\ \S+)*(\ run)?
            \ (tauri\ )?((dev|start|serve|preview|watch|storybook)(:\S+)?|\S+:watch)(\ |$)
        | ^((npx|bunx|pnpm\ exec|uv\ run|poetry\ run|bundle\ exec|\S*python\S*\ -m)\ )?(
            vite(\ (dev|serve|preview|--).*)?$
            | (next|nuxt|astro|remix|tauri|wrangler|expo)\ (dev|start)
            | (ng|webpack|mkdocs|jekyll|trunk|hugo|php\ artisan)\ serve | vitest\ (watch|dev)
            | cargo\ (watch|tauri\ dev) | (bin/)?rails\ s(erver)?(\ |$) | (flask|streamlit)\ run
            | tsc\ (.*\ )?-w(\ |$) | (nodemon|uvicorn|gunicorn|http[-.]server|serve|watch)(\ |$)
        )
        | ^\S*python\S*\ \S*manage\.py\ runserver | \ (bootRun|spring-boot:run)(\ |$)
        | ^docker[\ -]compose(\ -\S+\ \S+)*\ (up|logs\ (.*\ )?-f)(\ |$)
        | ^tail\ (.*\ )?-[fF](\ |$) | ^sleep\ inf | \ --watch(All)?(\ [^f]|$)"
    );
    server.is_match(&line) && !ends_anyway.is_match(&line)
}
