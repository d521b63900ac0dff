//! A bare `PLAN.md` that holds a whole phase, with a `## Plan <id>: <name>` section for each task.

use std::ops::Range;

use super::distinct;
use super::markup::Kind;
use super::read::Reader;
use crate::markdown::{self, Heading};
use crate::text::headline;
use crate::{Dependency, Plan, Step, TaskId, Verify};

pub(super) fn plans(reader: &mut Reader) -> Vec<Plan> {
    let text = reader.text;
    let headings = markdown::headings(text);
    let mut plans: Vec<Plan> = Vec::new();
    let mut preamble = None;
    for (index, heading) in headings.iter().enumerate() {
        let Some((id, name)) = task_heading(heading) else { continue };
        let preamble = *preamble.get_or_insert(&text[..heading.start]);
        let mut plan = reader.empty_plan(id, reader.line(heading.start));
        plan.name = headline(name, 72);
        plan.text =
            format!("{preamble}{}", &text[heading.start..heading.body.end]).trim().to_owned();
        let states_dependencies = labels(reader, &mut plan, heading.body.clone());
        // A section that says nothing of its order follows the one above it, as a reader would.
        if !states_dependencies && plan.declared_wave.is_none() {
            let above = plans.last().map(|above| Dependency { id: above.id.clone(), line: None });
            plan.dependencies.extend(above);
        }
        let inner = headings[index + 1..].iter().take_while(|inner| inner.start < heading.body.end);
        for inner in inner.filter(|inner| inner.level == heading.level + 1) {
            if regex!(r"(?i)^verif(y|ication):?$").is_match(inner.title) {
                plan.verification.extend(reader.verify(inner.body.clone()));
            } else {
                plan.steps.push(step(reader, inner));
            }
        }
        match plan.steps.first() {
            None => plan.steps.push(step(reader, heading)),
            Some(first) => {
                let above =
                    text[heading.body.clone()].lines().take(first.line - plan.location.line - 1);
                plan.objective = above.collect::<Vec<_>>().join("\n").trim().to_owned();
            }
        }
        plans.push(plan);
    }
    plans
}

fn task_heading<'a>(heading: &Heading<'a>) -> Option<(TaskId, &'a str)> {
    let found =
        regex!(r"(?i)^plan ([0-9][\w.]*-[0-9]\w*)\s*[:—–-]?\s*(.*)$").captures(heading.title)?;
    Some((found[1].parse().ok()?, found.get(2)?.as_str())).filter(|_| heading.level > 1)
}

fn step(reader: &Reader, heading: &Heading) -> Step {
    let action = reader.text[heading.start..heading.body.end].trim().to_owned();
    Step {
        name: heading.title.to_owned(),
        line: reader.line(heading.start),
        action,
        ..Step::default()
    }
}

/// Reads lines such as `**Depends on**: 20-01`, and returns whether that one was among them.
pub(super) fn labels(reader: &mut Reader, plan: &mut Plan, span: Range<usize>) -> bool {
    let body = &reader.text[span.clone()];
    let fences = markdown::fences(body);
    let mut states_dependencies = false;
    for (start, text) in
        markdown::lines(body).filter(|(start, _)| !markdown::in_fence(&fences, *start))
    {
        let Some(found) = regex!(r"^\*\*([\w -]+):?\*\*:?(.*)").captures(text) else { continue };
        let (value, line) = (found[2].trim(), reader.line(span.start + start));
        match found[1].to_lowercase().as_str() {
            "wave" => reader.property(plan, Kind::Wave, value, line),
            "depends on" | "dependencies" => {
                states_dependencies = true;
                reader.property(plan, Kind::Dependencies, value, line);
            }
            "verify" | "verification" => plan.verification.extend(Verify::classify(value, line)),
            label if label.starts_with("files") || label == "auto-generated" => {
                plan.files.extend(reader.paths(&with_folders(value), line));
            }
            _ => {}
        }
    }
    plan.files = distinct(std::mem::take(&mut plan.files));
    states_dependencies
}

/// In `` `src/a/x.ts`, `y.ts`, `z.ts` `` the short names are siblings of the first.
fn with_folders(list: &str) -> String {
    let mut last: Option<(String, String)> = None;
    let expand = |found: &regex::Captures| {
        let path = &found[1];
        let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
        let family = extension.trim_end_matches('x');
        match (path.rsplit_once('/'), &last) {
            (Some((folder, _)), _) => last = Some((folder.to_owned(), family.to_owned())),
            (None, Some((folder, kind))) if kind == family && !path.contains(".config.") => {
                return format!("`{folder}/{path}`");
            }
            (None, _) => {}
        }
        found[0].to_owned()
    };
    regex!("`([^`]+)`").replace_all(list, expand).into_owned()
}
