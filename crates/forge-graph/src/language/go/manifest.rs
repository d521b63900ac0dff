//! Reads `go.mod` and `go.work`, which have one syntax.

use crate::Fault;

#[derive(Default)]
pub(super) struct Manifest<'t> {
    pub module: Option<&'t str>,
    pub requires: Vec<&'t str>,
    /// A module's path, and the folder that stands in for it.
    pub replaces: Vec<(&'t str, &'t str)>,
    /// The folders of a workspace's modules.
    pub uses: Vec<&'t str>,
}

impl<'t> Manifest<'t> {
    pub(super) fn parse(text: &'t str) -> Result<Self, Fault> {
        let (mut manifest, mut block) = (Self::default(), None);
        for (line, text) in (1..).zip(text.lines()) {
            match (block, &words(text).ok_or(Fault::Syntax { line })?[..]) {
                (_, []) | (None, [_, "(", ")"]) => {}
                (Some(_), [")"]) => block = None,
                (None, [verb, "("]) => block = Some((*verb, line)),
                (Some((verb, _)), rest) => {
                    manifest.add(verb, rest).ok_or(Fault::Syntax { line })?
                }
                (None, [verb, rest @ ..]) => {
                    manifest.add(verb, rest).ok_or(Fault::Syntax { line })?
                }
            }
        }
        block.map_or(Ok(manifest), |(_, line)| Err(Fault::Syntax { line }))
    }

    /// `None` if the directive is malformed. One that says nothing of imports is passed over.
    fn add(&mut self, verb: &str, arguments: &[&'t str]) -> Option<()> {
        match (verb, arguments) {
            ("module", [path]) => self.module = Some(path),
            ("require", [path, ..]) => self.requires.push(path),
            ("use", [folder]) => self.uses.push(folder),
            ("replace", [path, .., "=>", folder]) => self.replaces.push((path, folder)),
            ("replace", [path, .., "=>", _, _]) => self.requires.push(path),
            ("module" | "require" | "use" | "replace", _) => return None,
            _ => {}
        }
        Some(())
    }
}

/// The words of a line, without quotes or its comment. `None` if a quote is left open.
fn words(line: &str) -> Option<Vec<&str>> {
    let (mut words, mut rest) = (Vec::new(), line.trim_start());
    while let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("//")) {
        let (word, after) = match first {
            '"' | '`' => rest[1..].split_once(first)?,
            '(' | ')' => rest.split_at(1),
            _ => {
                let end = rest.find(|c: char| c.is_whitespace() || c == '(' || c == ')');
                let word = &rest[..end.unwrap_or(rest.len())];
                rest.split_at(word.find("//").unwrap_or(word.len()))
            }
        };
        words.push(word);
        rest = after.trim_start();
    }
    Some(words)
}
