//! spec-kit's `tasks.md`: tasks in order, of which neighbours marked `[P]` may run together.

use super::Item;
use crate::plan::distinct;
use crate::text::headline;
use crate::{Diagnostic, Draft, PathPattern, Verify, markdown};

/// No range in a sentence means more tasks than this.
const LONGEST_RANGE: u32 = 1_000;

/// A task as it is written.
struct Entry<'t> {
    id: &'t str,
    title: &'t str,
    /// The lines that belong to it.
    body: Vec<&'t str>,
    /// `None` for a heading.
    is_ticked: Option<bool>,
    section: usize,
}

/// A `##` section, which is one of the list's own phases.
#[derive(Default)]
struct Section<'t> {
    title: &'t str,
    goal: &'t str,
    test: &'t str,
}

pub(super) fn items(text: &str, warnings: &mut Vec<Diagnostic>) -> Vec<Item> {
    let (entries, sections) = outline(text, warnings);
    let (mut items, mut before, mut group) = (Vec::new(), Vec::new(), Vec::new());
    let mut open_group_in = None;
    for (index, entry) in entries.iter().enumerate() {
        let is_parallel = regex!(r"^(?:\[[^\]]*\]\s*)*\[P\]|\[P\]\s*$").is_match(entry.title);
        if !is_parallel || open_group_in != Some(entry.section) {
            before = std::mem::take(&mut group);
        }
        open_group_in = is_parallel.then_some(entry.section);
        group.push(index);
        let mut item = Item { follows: before.clone(), ..item(entry, &sections[entry.section]) };
        // A section's test holds only once all of it is done.
        let is_last = entries.get(index + 1).is_none_or(|next| next.section != entry.section);
        let test = sections[entry.section].test;
        if is_last && !test.is_empty() {
            item.draft.verify.push(Verify::Prose { text: test.to_owned(), line: 0 });
        }
        items.push(item);
    }
    items
}

fn outline<'t>(
    text: &'t str,
    warnings: &mut Vec<Diagnostic>,
) -> (Vec<Entry<'t>>, Vec<Section<'t>>) {
    let task = regex!(
        r"^(?:\s*(?:[-*+]|[0-9]+\.)\s+\[(?<box>[ xX~-])\]|(?<heading>#{2,6})(?:\s+\[(?<tick>[ xX])\])?)\s+[*`\[]*(?<id>T[0-9]+[a-z]?)\b[*`\]:.]*\s*(?:[-–—:]\s+)?(?<title>.*)"
    );
    let label = regex!(r"^\*\*(Goal|Purpose|Independent Test)(?::\*\*|\*\*:)\s*(.*)");
    let fences = markdown::fences(text);
    let (mut entries, mut sections) = (Vec::<Entry>::new(), vec![Section::default()]);
    let (mut is_open, mut in_comment) = (false, false);
    for (start, line) in markdown::lines(text) {
        let (line, is_quoted) = (line.trim_end(), markdown::in_fence(&fences, start));
        in_comment |= !is_quoted && line.trim_start().starts_with("<!--");
        if in_comment {
            in_comment = !line.contains("-->");
            continue;
        }
        if let Some(found) = task.captures(line).filter(|_| !is_quoted) {
            let part = |name| found.name(name).map(|it| it.as_str());
            entries.push(Entry {
                id: part("id").unwrap_or_default(),
                title: part("title").unwrap_or_default(),
                body: Vec::new(),
                is_ticked: part("box").or(part("tick")).map(|mark| mark.eq_ignore_ascii_case("x")),
                section: sections.len() - 1,
            });
            is_open = true;
            continue;
        }
        let is_rule = !is_quoted && (line.starts_with('#') || line.starts_with("---"));
        let owner = entries.last_mut().filter(|entry| {
            is_open
                && !is_rule
                && (entry.is_ticked.is_none() || line.is_empty() || line.starts_with([' ', '\t']))
        });
        is_open = owner.map(|entry| entry.body.push(line)).is_some();
        if is_open || is_quoted {
            continue;
        }
        // A checklist of the list's own quality has no tasks before it in its section.
        let is_among_tasks = entries.last().is_some_and(|it| it.section + 1 == sections.len());
        if is_among_tasks && regex!(r"^[-*+]\s+\[ \]\s").is_match(line)
            || regex!(r"\[[ xX]?\]\s*T[0-9]+").is_match(line)
        {
            let message = format!(
                "this item has no id, or is not of the form `- [ ] T001`, so it is left out: {}",
                headline(line, 80)
            );
            warnings.push(Diagnostic::warning(message));
        } else if let Some(title) = line.strip_prefix("## ") {
            sections.push(Section { title, ..Section::default() });
        } else if let Some((found, section)) = label.captures(line).zip(sections.last_mut()) {
            let (_, [name, words]) = found.extract();
            *(if name == "Independent Test" { &mut section.test } else { &mut section.goal }) =
                words;
        }
    }
    (entries, sections)
}

fn item(entry: &Entry, section: &Section) -> Item {
    let title = regex!(r"\[(?:P|US[0-9]+)\]\s*").replace_all(entry.title, "");
    let text = format!("{}\n{}", title.trim(), entry.body.join("\n")).trim().to_owned();
    let context = format!("{}. {}", section.title.trim_end_matches('.'), section.goal);
    let action = match section.title {
        "" => format!("{}: {text}", entry.id),
        _ => format!("{}: {text}\n\nThis is part of: {}", entry.id, context.trim()),
    };
    let ticks = |pattern: &regex::Regex| entry.body.iter().any(|line| pattern.is_match(line));
    let says_done = regex!(r"✅|✓|(?i:\[x\]|\((?:done|completed?)\))").is_match(entry.title)
        || ticks(regex!(r"(?i)^\W*status\W+(done|completed?)\b"))
        || ticks(regex!(r"^\s*[-*] \[[xX]\]")) && !ticks(regex!(r"^\s*[-*] \[ \]"));
    Item {
        original: entry.id.to_owned(),
        done: entry.is_ticked.unwrap_or(says_done),
        needs: needs(&text),
        draft: Draft {
            name: title.replace('`', ""),
            files: files(&text),
            action,
            ..Draft::default()
        },
        ..Item::default()
    }
}

/// The ids after words such as "depends on", with ranges spelled out.
fn needs(text: &str) -> Vec<String> {
    let phrase = regex!(
        r"(?i:depends on|dependencies|depends|blocked by|requires|after)\W+((?:T[0-9]+[a-z]?(?:[\s,&+–-]|and|to|through)*)+)"
    );
    let mut found = Vec::new();
    for list in phrase.captures_iter(text) {
        for range in
            regex!(r"T([0-9]+[a-z]?)(?:\s*(?:-|–|to|through)\s*T([0-9]+))?").captures_iter(&list[1])
        {
            let (first, last) =
                (&range[1], range.get(2).and_then(|last| last.as_str().parse().ok()));
            match first.parse::<u32>().ok().zip(last) {
                Some((from, to)) if from < to && to - from <= LONGEST_RANGE => found.extend(
                    (from..=to).map(|number| format!("T{number:0width$}", width = first.len())),
                ),
                _ => found.push(format!("T{first}")),
            }
        }
    }
    distinct(found)
}

/// The paths in a sentence. A bare name counts only as what is created or edited, since most are
/// mentioned in passing or are not at the top.
fn files(text: &str) -> Vec<PathPattern> {
    let path = regex!(r"^[\w.@-]+(?:/[\w.@*\[\]-]+)*/(?:[\w*\[\]-]*(?:\.[\w-]+)*\.[A-Za-z]\w*)?$");
    let name = regex!(
        r"^(?:Create|Update|Add|Edit|Write) `?([\w-]*(?:\.[\w-]+)*\.[a-z]{2,10})`?(?:[\s,:]|$)"
    );
    let words = text.split(|c: char| c.is_whitespace() || "`'\"(),;".contains(c));
    let words = words.map(|word| word.trim_end_matches(['.', ':']));
    let is_host = |word: &&str| regex!(r"^[\w.-]+\.(?:com|org|net|io|dev)/").is_match(word);
    let paths: Vec<&str> = words.filter(|word| path.is_match(word) && !is_host(word)).collect();
    let bare = name.captures(text).and_then(|found| found.get(1)).filter(|_| paths.is_empty());
    distinct(paths.into_iter().chain(bare.map(|it| it.as_str())))
        .into_iter()
        .filter_map(|it| it.parse().ok())
        .collect()
}
