//! Lists of files, references and ids, in the spellings that people use.

use crate::{IdError, PhaseId, TaskId};

const MAX_BRACE_EXPANSIONS: usize = 256;

/// The paths on one line of a file list, without bullets, quotes or remarks such as `(new)`.
pub(super) fn paths(line: &str) -> Vec<String> {
    let line = regex!(r"</?[A-Za-z_]+>").replace_all(line, ",");
    let line = regex!(r"^\s*([-*+]|[0-9]+[.)])\s+").replace(&line, "");
    let line =
        regex!(r"\[[^\[\]]*\]\(([^()]+)\)|\*\*([^*/][^*]*[^*/])\*\*").replace_all(&line, "$1$2");
    let line = regex!(r"(?i)^\s*(create|modify|update|edit|delete|remove|new|test)\w*:?\s")
        .replace(&line, "");
    let line = without_remarks(&line);
    // What follows a dash or a colon describes the file, and may quote code.
    let line = regex!(r"(\s(#|--?|—|–)|:)\s.*").replace(&line, "");
    let items = regex!(r"(?:`[^`]*`|\{[^{}]*\}|[^,;])+").find_iter(unbracketed(line.trim()));
    let items = items.flat_map(|item| match item.as_str().trim() {
        quoted if quoted.contains('`') => quoted.split('`').skip(1).step_by(2).collect(),
        bare => words(bare),
    });
    let decoration = regex!(r"^@([^/]+\.\w+$|.+/.+\.\w+$)|:L?[0-9]+(-[0-9]+)?$");
    let items =
        items.filter(|path| !is_nothing(path)).map(|path| decoration.replace_all(path, "$1"));
    items.flat_map(|path| expand_braces(&path)).collect()
}

/// The `path` or `path#section` items on one line of a context field, which may also hold prose.
pub(super) fn references(line: &str) -> Vec<String> {
    let line = regex!(r"^\s*([-*+]|[0-9]+[.)])\s+").replace(line, "");
    let line = without_remarks(&line);
    let items = line.split([',', ';']).flat_map(|item| {
        let item = item.trim().trim_matches('`');
        let words: Vec<&str> = item.split_whitespace().map(|word| word.trim_matches('`')).collect();
        match words[..] {
            [first, ..] if first.contains(".md#") && !words[1..].iter().any(|w| is_path(w)) => {
                vec![item]
            }
            [only] if only.starts_with('@') || only.contains('#') || is_path(only) => vec![only],
            _ => words
                .into_iter()
                .map(|word| word.trim_end_matches(['.', ':']))
                .filter(|w| is_path(w))
                .collect(),
        }
    });
    items
        .map(|item| item.trim_start_matches('@').to_owned())
        .filter(|item| !item.is_empty())
        .collect()
}

/// The ids on one line of a dependency list.
pub(super) fn ids(line: &str, phase: &PhaseId) -> Vec<Result<TaskId, IdError>> {
    let line = without_remarks(&format!(" {line}"));
    let items = line.split(|c: char| c.is_whitespace() || ",;[]\"'`+&“”‘’".contains(c));
    let is_filler =
        |item: &str| ["and", "plan", "plans", "*"].iter().any(|w| item.eq_ignore_ascii_case(w));
    let items = items.filter(|item| !is_nothing(item) && !is_filler(item));
    let bare_id = regex!(
        r"(?i)^(?:plan-)?([0-9][0-9.a-z]*-[0-9]+[a-z]{0,3}|[0-9]+[a-z]{0,3})(?:-plan|-[a-z][a-z-]*)?(?:\.md|\.)?$"
    );
    let read = |item: &str| {
        if let Some(dotted) = regex!(r"^([0-9]+)\.([0-9]+)$").captures(item) {
            return format!("{}-{}", &dotted[1], &dotted[2]).parse();
        }
        let id = bare_id.captures(item).and_then(|found| found.get(1));
        // `02-setup` could name plan 2 or phase 2, so only a full id may carry a name.
        let id = id.filter(|id| id.as_str().contains('-') || !item[id.end()..].starts_with('-'));
        TaskId::parse_in(id.map_or(item, |id| id.as_str()), phase)
    };
    items.map(read).collect()
}

fn is_nothing(item: &str) -> bool {
    regex!(r"(?i)^(none|null|n/a|na|tbd|[-~—–]|\.\.\.)?\.?$").is_match(item) && item != "."
}

fn is_path(word: &str) -> bool {
    regex!(r"^@?[\w.~/\\\[(*-][^\s:<>=]*(\.[A-Za-z]\w*|/)(#\S*)?$|^@?(\.\./|~/|/)\S+$")
        .is_match(word)
        && !matches!(word, "e.g" | "i.e")
}

/// A remark follows a space, which tells `a.ts (new)` from `app/(auth)/page.tsx`.
fn without_remarks(line: &str) -> String {
    let remark = regex!(r"(?:\s\([^()]*\)|(?i:\((?:new|modified|created|deleted)\)))([^/]|$)");
    remark.replace_all(line, "$1").into_owned()
}

/// Strips the brackets of `[a, b]` and of its lines, but not those of `[id].tsx`.
fn unbracketed(line: &str) -> &str {
    let (opens, closes) = (line.matches('[').count(), line.matches(']').count());
    match (line.strip_prefix('['), line.strip_suffix(']')) {
        (Some(rest), Some(_)) if opens == closes => &rest[..rest.len() - 1],
        (Some(rest), _) if opens > closes => rest,
        (_, Some(rest)) if closes > opens => rest,
        _ => line,
    }
}

/// Splits `a.rs b.rs`, keeps `docs/User Guide.md` whole, and drops `various other files`.
fn words(item: &str) -> Vec<&str> {
    let unquoted = item.trim_matches(['"', '\'', '“', '”', '‘', '’']);
    let words: Vec<&str> = item.split_whitespace().collect();
    let has_extension =
        |word: &str| regex!(r"\.[A-Za-z]\w*$|/$|\*$|^[A-Z]\w+file$|^LICENSE$").is_match(word);
    match words.iter().filter(|word| has_extension(word)).count() {
        _ if words.len() == 1 || unquoted != item => vec![unquoted],
        1 if words.last().is_some_and(|last| has_extension(last) && !last.contains('/')) => {
            vec![item]
        }
        1 if words[0].contains('/') && words.last().is_some_and(|last| has_extension(last)) => {
            vec![item]
        }
        _ => words.into_iter().filter(|word| has_extension(word) || word.contains('/')).collect(),
    }
}

fn expand_braces(path: &str) -> Vec<String> {
    let mut done = Vec::new();
    let mut pending = vec![path.trim().to_owned()];
    while let Some(path) = pending.pop() {
        let Some(braces) = regex!(r"\{[^{}]*,[^{}]*\}").find(&path) else {
            done.push(path);
            continue;
        };
        let (before, after) = (&path[..braces.start()], &path[braces.end()..]);
        let choices = path[braces.start() + 1..braces.end() - 1].rsplit(',');
        if done.len() + pending.len() > MAX_BRACE_EXPANSIONS {
            pending.push(format!("{before}*{after}"));
        } else {
            pending.extend(choices.map(|choice| format!("{before}{}{after}", choice.trim())));
        }
    }
    done
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_lists_lose_their_decoration() {
        for (line, expected) in [
            ("a.rs, b/c.rs; Makefile", &["a.rs", "b/c.rs", "Makefile"][..]),
            ("  - icons/*.svg (40 files, all new)", &["icons/*.svg"]),
            ("`a.rs` (new), `b.rs` (uses `x`)", &["a.rs", "b.rs"]),
            ("[\"a.rs\", 'app/[id]/page.tsx']", &["a.rs", "app/[id]/page.tsx"]),
            ("app/(auth)/page.tsx, [slug].tsx", &["app/(auth)/page.tsx", "[slug].tsx"]),
            ("src/{a,b}.rs c.rs", &["src/a.rs", "src/b.rs", "c.rs"]),
            ("docs/User Guide.md", &["docs/User Guide.md"]),
            ("src/a.rs — the entry point, mostly", &["src/a.rs"]),
            ("<file>a.rs</file>", &["a.rs"]),
            ("Various cleanup across modified files", &[]),
            ("[]", &[]),
            ("src/a.rs - add `foo()`", &["src/a.rs"]),
            ("`a.rs`, b.rs (uses `x`)", &["a.rs", "b.rs"]),
            ("Makefile Dockerfile", &["Makefile", "Dockerfile"]),
            ("Create: src/a.rs: add a function", &["src/a.rs"]),
            (
                "a.rs:10-20, b.rs(new), @src/c.rs, [d](src/d.rs), **e.rs**, **/*.rs",
                &["a.rs", "b.rs", "src/c.rs", "src/d.rs", "e.rs", "**/*.rs"],
            ),
            ("None", &[]),
        ] {
            assert_eq!(paths(line), expected, "{line}");
        }
    }

    #[test]
    fn references_are_picked_out_of_prose() {
        assert_eq!(references("A.md#Rate limits, @src/b.rs"), ["A.md#Rate limits", "src/b.rs"]);
        assert_eq!(references("Read docs/a.md first, e.g. for and/or rules."), ["docs/a.md"]);
    }
}
