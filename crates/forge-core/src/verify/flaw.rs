//! Finds commands that cannot fail and commands that never exit.

use super::Flaw;
use super::program::stops_at_first_failure;
use super::syntax::{self, Call, Command, Join, Pipeline, Statement};

pub(super) fn find(text: &str) -> Option<Flaw> {
    let list = syntax::parse(text)?;
    let calls = syntax::calls(&list);
    if calls.iter().any(|call| !call.background && never_exits(call)) {
        return Some(Flaw::NeverExits);
    }
    let exits_badly = |call: &Call| match call.argv() {
        [program, status, ..] => program.text == "exit" && status.text != "0",
        [program] => program.text == "exit",
        [] => false,
    };
    let can_fail =
        calls.iter().any(exits_badly) || list_can_fail(&list, stops_at_first_failure(text));
    (!can_fail).then_some(Flaw::CannotFail)
}

fn list_can_fail(list: &[Statement], strict: bool) -> bool {
    let counted = if strict { list } else { &list[list.len().saturating_sub(1)..] };
    counted.iter().filter(|statement| !statement.background).any(|statement| {
        statement.pipelines.iter().fold(false, |so_far, (join, pipeline)| match join {
            Join::And => so_far || pipeline_can_fail(pipeline, strict),
            Join::Or => so_far && pipeline_can_fail(pipeline, strict),
        })
    })
}

fn pipeline_can_fail(pipeline: &Pipeline, strict: bool) -> bool {
    pipeline.negated
        || pipeline.stages.iter().any(|stage| match stage {
            Command::Simple(words) => match syntax::argv(words).first() {
                Some(program) => {
                    !matches!(&*program.text, "echo" | "printf" | "true" | ":" | "exit" | "set")
                }
                None => {
                    words.iter().any(|word| word.text.contains("$(") || word.text.contains('`'))
                }
            },
            Command::Compound { bodies, .. } => {
                bodies.iter().any(|body| list_can_fail(body, strict))
            }
            Command::Opaque => true,
        })
}

fn never_exits(call: &Call) -> bool {
    let words: Vec<&str> = call.argv().iter().map(|word| word.text.as_str()).collect();
    let line = words.join(" ");
    let ends_anyway = regex!(
        r"^(timeout|echo|printf|grep|rg) | (--help|--version|-d|--detach|--abort-on-container-exit|--exit-code-from)\b"
    );
    let server = regex!(
        r"(?x)
        ^(npm|pnpm|yarn|bun)(\ run)?\ (tauri\ )?(dev|start|serve|preview|watch|storybook)(:\S+)?(\ |$)
        | ^(npm|pnpm|yarn|bun)(\ run)?\ \S+:(watch)(\ |$)
        | ^((npx|bunx|pnpm\ exec|uv\ run|poetry\ run|bundle\ exec)\ )?(
            vite(\ (dev|serve|preview|--).*)?$
            | (next|nuxt|astro|remix|tauri|wrangler|expo)\ (dev|start)
            | (ng|webpack|mkdocs|jekyll|trunk)\ serve | hugo\ serve | vitest\ (watch|dev)
            | cargo\ (watch|tauri\ dev) | (bin/)?rails\ s(erver)?(\ |$) | flask\ run | streamlit\ run
            | (nodemon|uvicorn|gunicorn|http-server|watch)(\ |$)
        )
        | ^\S*python\S*\ (-m\ (http\.server|uvicorn)|\S*manage\.py\ runserver)
        | ^docker[\ -]compose\ (.*\ )?up(\ |$) | ^tail\ (.*\ )?-[fF](\ |$) | ^sleep\ inf
        | \ --watch(All)?(\ [^f]|$)"
    );
    server.is_match(&line) && !ends_anyway.is_match(&line)
}
