//! What a file is for, as far as its path says, and which part of a source file is live code.

use std::path::Path;

use crate::source::{Kind, Language, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// Settings too, and whatever is not known to be something else.
    Code,
    Test,
    /// Text written for people.
    Prose,
    /// Pictures, styles, translations, and the code of the documentation.
    Asset,
    Lockfile,
}

impl Role {
    pub(crate) fn of(path: &Path) -> Self {
        let path = slashed(path);
        let prose = regex!(
            r"(?i:\.(?:md|mdx|markdown|rst|txt|adoc|org|rdoc))$|(?:^|/)(?:README|LICEN[CS]E|CHANGELOG|NOTICE|COPYING)[A-Z-]*$"
        );
        let lockfile = regex!(
            r"(?:\.lock[b]?|\.lockfile|\.lock\.(?:json|hcl)|-lock\.(?:json|yaml)|(?:^|/)(?:go\.sum|go\.work\.sum|npm-shrinkwrap\.json|Package\.resolved))$"
        );
        let test = regex!(
            r"(?x) (?:^|/) (?: [Tt]ests? | __tests__ | __mocks__ | __snapshots__ | spec | e2e | testdata
                             | fixtures | benches | androidTest | [A-Z][A-Za-z.]*Tests ) (?:/|$)
            | (?:^|/) (?: test_[^/]*\.(?:py|rb|c|cc|cpp) | tests?\.(?:rs|py|js|ts) | conftest\.py ) $
            | [._-] (?:tests?|spec) \. (?:rs|py|go|rb|exs|dart|c|cc|cpp|[cm]?[jt]sx?) $
            | [a-z0-9] Tests? \. (?:java|kt|scala|swift|cs|php) $"
        );
        let asset = regex!(
            r"^docs?(?:/|$)|^\.planning/|\.(?:png|jpe?g|gif|svg|ico|webp|pdf|woff2?|ttf|css|scss|less|po|pot|mo|map|snap)$"
        );
        [(lockfile, Self::Lockfile), (prose, Self::Prose), (test, Self::Test), (asset, Self::Asset)]
            .into_iter()
            .find_map(|(pattern, role)| pattern.is_match(&path).then_some(role))
            .unwrap_or(Self::Code)
    }
}

/// The path as patterns expect it.
pub(crate) fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/").trim_start_matches("./").to_owned()
}

/// The text with comments, strings and Rust's inline tests blanked. Every offset stays the same.
pub(crate) fn live_code(source: &Source<'_>, language: Language) -> String {
    let code = source.without(&[Kind::Comment, Kind::String]);
    if language != Language::Rust {
        return code;
    }
    let marker = regex!(r"#\[(?:cfg\((?:all\()?test[,)]|(?:tokio::)?test[\](])");
    let (mut live, mut at) = (String::with_capacity(code.len()), 0);
    while let Some(found) = marker.find_at(&code, at) {
        let end = found.end() + item_length(&code[found.end()..]);
        live += &code[at..found.start()];
        live.extend(code[found.start()..end].bytes().map(|b| if b == b'\n' { '\n' } else { ' ' }));
        at = end;
    }
    live + &code[at..]
}

/// How far the Rust item at the start of `code` reaches.
fn item_length(code: &str) -> usize {
    let is_field = regex!(r"^[\])]*\s*(?:pub(?:\(\w+\))? +)?\w+: ").is_match(code);
    let mut depth = 0_usize;
    for (at, byte) in code.bytes().enumerate() {
        match (byte, depth) {
            (b';', 0) | (b'}', 1) => return at + 1,
            (b'}', 0) => return at,
            (b',', 0) if is_field => return at + 1,
            (b'{', _) => depth += 1,
            (b'}', _) => depth -= 1,
            _ => {}
        }
    }
    code.len()
}
