//! Finds a plan's elements in text that only looks like XML.
//!
//! A field's content is opaque: `&&`, `Vec<T>`, JSX and even another `<name>` inside an action are
//! just text. Only the tags named here mean anything, and only where a plan would put them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use crate::markdown;

/// The meaning of a tag. Several spellings share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Tasks,
    Task,
    Name,
    Persona,
    Phase,
    Plan,
    Wave,
    Dependencies,
    DecomposedFrom,
    SplitOf,
    Files,
    Context,
    Action,
    Verify,
    Automated,
    Done,
    Objective,
    ExecutionContext,
    Verification,
    /// An element whose content is for the agent alone.
    Notes,
}

fn kind_of(name: &str) -> Option<Kind> {
    Some(match name {
        "tasks" => Kind::Tasks,
        "task" | "feature" => Kind::Task,
        "n" | "name" | "title" => Kind::Name,
        "persona" => Kind::Persona,
        "phase" => Kind::Phase,
        "plan" => Kind::Plan,
        "wave" => Kind::Wave,
        "dependencies" | "depends_on" | "depends" => Kind::Dependencies,
        "decomposed_from" => Kind::DecomposedFrom,
        "split_of" => Kind::SplitOf,
        "files" | "files_modified" => Kind::Files,
        "context" | "read_first" => Kind::Context,
        "action" | "instructions" | "implementation" | "behavior" | "description" | "steps"
        | "what-built" | "decision" => Kind::Action,
        "verify" | "how-to-verify" => Kind::Verify,
        "automated" => Kind::Automated,
        "done" | "acceptance_criteria" => Kind::Done,
        "objective" => Kind::Objective,
        "execution_context" => Kind::ExecutionContext,
        "verification" => Kind::Verification,
        "success_criteria" | "output" | "interfaces" | "must_haves" | "options"
        | "resume-signal" | "threat_model" | "notes" => Kind::Notes,
        _ => return None,
    })
}

pub(super) struct Element<'a> {
    pub kind: Kind,
    pub attributes: &'a str,
    pub outer: Range<usize>,
    pub inner: Range<usize>,
    /// A task's fields.
    pub fields: Vec<Element<'a>>,
}

struct Tag<'a> {
    name: String,
    kind: Kind,
    closes: bool,
    attributes: &'a str,
    span: Range<usize>,
    /// Whether only blanks or another tag come before it on its line.
    leads: bool,
}

/// The tasks and other outermost elements of a plan. Fenced examples are skipped if `skip_fences`.
pub(super) fn parse(text: &str, skip_fences: bool) -> Vec<Element<'_>> {
    let tags = tags(text);
    let partners = partners(&tags);
    let fences = if skip_fences { markdown::fences(text) } else { Vec::new() };
    let mut elements: Vec<Element> = Vec::new();
    let mut task: Option<Element> = None;
    let mut next = 0;
    while let Some(tag) = tags.get(next) {
        next += 1;
        if task.is_none() && (!tag.leads || markdown::in_fence(&fences, tag.span.start)) {
            continue;
        }
        let (outer, inner) = (tag.span.start..text.len(), tag.span.end..text.len());
        let mut element =
            Element { kind: tag.kind, attributes: tag.attributes, outer, inner, fields: vec![] };
        // A task that was never closed ends where something that cannot be inside it starts.
        if matches!(tag.kind, Kind::Task | Kind::Tasks) && (tag.closes || tag.leads) {
            elements.extend(task.take().map(|mut task| {
                task.inner.end = tag.span.start;
                task.outer.end = if tag.closes { tag.span.end } else { tag.span.start };
                task
            }));
            task = (tag.kind == Kind::Task && !tag.closes).then_some(element);
        } else if !tag.closes && !matches!(tag.kind, Kind::Task | Kind::Tasks) {
            let partner =
                partners.get(&(next - 1)).copied().or_else(|| first_close(&tags, next - 1));
            let end = partner.or_else(|| {
                (next..tags.len()).find(|&i| tags[i].leads || follows_a_field(&tags[i]))
            });
            element.inner.end = end.map_or(text.len(), |end| tags[end].span.start);
            element.outer.end = partner.map_or(element.inner.end, |close| tags[close].span.end);
            // A `<plan>` around the whole plan is a wrapper, not the plan's number.
            if tag.kind == Kind::Plan && text[element.inner.clone()].contains('<') {
                continue;
            }
            next = partner.map(|close| close + 1).or(end).unwrap_or(tags.len());
            task.as_mut().map_or(&mut elements, |task| &mut task.fields).push(element);
        }
    }
    elements.extend(task);
    elements
}

fn tags(text: &str) -> Vec<Tag<'_>> {
    let pattern = regex!(
        r"(?s)<!\[CDATA\[.*?\]\]>|(?m:^[ \t]*)<!--.*?-->|<(/?)([A-Za-z][A-Za-z_-]*)(\s[^<>]*)?>"
    );
    let tags = pattern.captures_iter(text).filter_map(|found| {
        let name = found.get(2)?.as_str().to_ascii_lowercase();
        let kind = kind_of(&name)?;
        let span = found.get(0)?.range();
        let (before, after) = (&text[..span.start], &text[span.end..]);
        let closes = !found[1].is_empty();
        let attributes = found.get(3).map_or("", |attributes| attributes.as_str());
        let is_generic = !closes
            && found[2].starts_with(char::is_uppercase)
            && before.ends_with(|c: char| c.is_alphanumeric() || c == '_');
        let is_quoted = before.ends_with('`') && after.starts_with('`');
        let line = before.trim_end_matches([' ', '\t']);
        let leads = line.is_empty() || line.ends_with(['\n', '>']);
        let is_tag = !is_generic && !is_quoted && !attributes.ends_with('/');
        is_tag.then_some(Tag { name, kind, closes, attributes, span, leads })
    });
    tags.collect()
}

/// Whether the tag ends a field that was left open, even in the middle of a line.
fn follows_a_field(tag: &Tag) -> bool {
    matches!(
        (tag.kind, tag.closes),
        (Kind::Task, true) | (Kind::Verify | Kind::Done | Kind::Files | Kind::Action, false)
    )
}

/// The closing tag of each opening tag, by nesting among tags of the same name.
fn partners(tags: &[Tag]) -> HashMap<usize, usize> {
    let mut open: HashMap<&str, Vec<usize>> = HashMap::new();
    let mut partners = HashMap::new();
    for (index, tag) in tags.iter().enumerate() {
        let stack = open.entry(&tag.name).or_default();
        if !tag.closes {
            stack.push(index);
        } else if let Some(opener) = stack.pop() {
            partners.insert(opener, index);
        }
    }
    partners
}

/// The close of a field whose text mentions the field's own tag, which took that close for itself.
fn first_close(tags: &[Tag], opener: usize) -> Option<usize> {
    let mut same = (opener + 1..tags.len()).filter(|&i| tags[i].name == tags[opener].name);
    same.find(|&i| tags[i].closes || tags[i].leads).filter(|&i| tags[i].closes)
}

/// A field's text with CDATA unwrapped, and entities decoded if its author was escaping.
pub(super) fn decode(raw: &str) -> Cow<'_, str> {
    if raw.contains("<![CDATA[") {
        return regex!(r"(?s)<!\[CDATA\[(.*?)\]\]>").replace_all(raw, "$1");
    }
    let entity = regex!(r"&(amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});");
    // Next to a raw `&` or `<`, an entity is meant as it stands: `grep '&lt;' a.html && ...`.
    if entity.replace_all(raw, "").contains(['&', '<']) && !raw.contains("&amp;&amp;") {
        return Cow::Borrowed(raw);
    }
    entity.replace_all(raw, |found: &regex::Captures| {
        let number =
            |digits: &str, radix| u32::from_str_radix(digits, radix).ok().and_then(char::from_u32);
        let decoded = match &found[1] {
            "amp" => Some('&'),
            "lt" => Some('<'),
            "gt" => Some('>'),
            "quot" => Some('"'),
            "apos" => Some('\''),
            code => code
                .strip_prefix("#x")
                .map_or_else(|| number(&code[1..], 10), |hex| number(hex, 16)),
        };
        decoded.filter(|c| *c != '\0').map_or_else(|| found[0].to_owned(), String::from)
    })
}

/// The tag that an unknown `name` is probably a slip for.
pub(super) fn nearest(name: &str) -> Option<&'static str> {
    let mut telling =
        ["verify", "dependencies", "depends_on", "files", "context", "action", "persona", "done"]
            .into_iter();
    telling.find(|it| {
        kind_of(name).is_none() && strsim::normalized_damerau_levenshtein(name, it) >= 0.7
    })
}
