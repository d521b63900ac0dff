//! The top-level keys of a Markdown file's front matter.
//!
//! This is not a YAML parser on purpose. Real front matter is often invalid YAML (`*.svg`, stray
//! colons), and YAML would read the ids `06.10` and `08` as numbers.

use std::ops::Range;

use crate::markdown;
use crate::text::line_at;

/// Front matter between `---` lines, in a `yaml` fence or in a `<frontmatter>` element, above or below a title.
#[derive(Debug, Default)]
pub struct FrontMatter {
    fields: Vec<Field>,
    pub(crate) span: Range<usize>,
}

#[derive(Debug)]
struct Field {
    key: String,
    /// Each value with its line.
    values: Vec<(usize, String)>,
}

impl FrontMatter {
    /// Reads the front matter of `text`, which is empty where there is none.
    pub fn parse(text: &str) -> Self {
        let Some((span, body)) = locate(text) else { return Self::default() };
        let mut fields: Vec<Field> = Vec::new();
        for (line, raw) in (line_at(text, body.start)..).zip(text[body].lines()) {
            let raw = raw.split_once(" #").map_or(raw, |(value, _)| value);
            let value = match regex!(r"^([A-Za-z_][\w -]*?)\s*:(.*)$").captures(raw) {
                Some(found) => {
                    let key = found[1].to_lowercase().replace(['-', ' '], "_");
                    fields.push(Field { key, values: Vec::new() });
                    found.get(2).map_or("", |value| value.as_str())
                }
                None if raw.starts_with('#') || raw.trim() == "---" => continue,
                None => raw.trim().strip_prefix("- ").unwrap_or(raw),
            };
            let value = value.trim();
            if let Some(field) = fields.last_mut().filter(|_| !matches!(value, "" | "|" | ">")) {
                field.values.push((line, value.to_owned()));
            }
        }
        Self { fields, span }
    }

    /// The value of `key`, without its quotes.
    pub fn value(&self, key: &str) -> Option<&str> {
        self.lines(key).next().map(|(_, value)| value.trim_matches(['"', '\'']))
    }

    /// The items of `key`, written as a block list, in brackets or with commas.
    pub fn list(&self, key: &str) -> Vec<String> {
        let items = self.lines(key).flat_map(|(_, value)| value.split(','));
        let items = items.map(|item| item.trim_matches([' ', '"', '\'', '[', ']']));
        items.filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    /// The text that this was read from, without it.
    pub fn rest_of(&self, text: &str) -> String {
        [text.get(..self.span.start), text.get(self.span.end..)].into_iter().flatten().collect()
    }

    /// The lines of `key`'s value, each with its number.
    pub(crate) fn lines(&self, key: &str) -> impl Iterator<Item = (usize, &str)> {
        let fields = self.fields.iter().filter(move |field| field.key == key);
        fields.flat_map(|field| &field.values).map(|(line, value)| (*line, value.as_str()))
    }
}

/// The front matter with its delimiters, and without.
fn locate(text: &str) -> Option<(Range<usize>, Range<usize>)> {
    let mut lines = markdown::lines(text);
    let mut lines_of_prose = 0;
    let (start, opener, closers) = loop {
        let (start, line) = lines.next()?;
        match line.trim().to_ascii_lowercase().as_str() {
            "---" => break (start, line, ["---", "..."]),
            "<frontmatter>" => break (start, line, ["</frontmatter>"; 2]),
            "```yaml" | "```yml" => break (start, line, ["```"; 2]),
            other if other.is_empty() || other.starts_with('#') || other.starts_with("<!--") => {}
            other if other.starts_with('<') || lines_of_prose == 3 => return None,
            _ => lines_of_prose += 1,
        }
    };
    let (end, closer) = lines.find(|(_, line)| closers.contains(&line.trim()))?;
    let body = start + opener.len()..end;
    // Two horizontal rules with prose between them are not front matter.
    let first = text[body.clone()]
        .lines()
        .find(|l| !matches!(l.trim(), "" | "---") && !l.starts_with('#'))?;
    regex!(r"^[A-Za-z_][\w-]*\s*:").is_match(first).then_some((start..end + closer.len(), body))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_read_the_same_in_every_spelling() {
        for list in [
            " [a, b]",
            " [\"a\", 'b']  # why",
            "\n  - a\n  - \"b\"",
            "\n- a\n- b",
            " a, b",
            " [\n a,\n b\n ]",
        ] {
            let front = FrontMatter::parse(&format!("# Title\n---\nTriggers:{list}\nx: 1\n---\n"));
            assert_eq!(front.list("triggers"), ["a", "b"], "{list}");
        }
    }

    #[test]
    fn horizontal_rules_are_not_front_matter() {
        let front = FrontMatter::parse("# Title\n---\nSome prose.\nstatus: failed\n---\n");
        assert_eq!(front.value("status"), None);
    }
}
