//! Runs the built-in rules: one pass finds their keywords, and each rule reads only around its own.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::hit::Hit;
use crate::providers::{NAMED, SHAPED};
use crate::{assignment, known, private_key, url};

#[derive(Clone, Copy)]
enum Reader {
    Shaped(usize),
    Assignment,
    Url,
    PrivateKey,
}

struct Keywords {
    automaton: AhoCorasick,
    readers: Vec<Reader>,
}

#[expect(
    clippy::expect_used,
    reason = "the keywords are constants, far below the automaton's limits"
)]
static KEYWORDS: LazyLock<Keywords> = LazyLock::new(|| {
    let shaped = SHAPED.iter().enumerate();
    let (words, readers): (Vec<_>, _) = shaped
        .flat_map(|(index, rule)| {
            rule.keywords.split(' ').map(move |word| (word, Reader::Shaped(index)))
        })
        .chain(assignment::KEYWORDS.iter().map(|&word| (word, Reader::Assignment)))
        .chain([(url::KEYWORD, Reader::Url), (private_key::KEYWORD, Reader::PrivateKey)])
        .unzip();
    let automaton = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .kind(Some(AhoCorasickKind::DFA))
        .build(words);
    Keywords { automaton: automaton.expect("the keywords fit an automaton"), readers }
});

pub(crate) fn find(text: &[u8], hits: &mut Vec<Hit>) {
    // No rule reads a stretch twice, which keeps a text made of keywords linear.
    let (mut shaped, mut assignments, mut keys) = ([0; SHAPED.len()], 0, 0);
    for keyword in KEYWORDS.automaton.find_overlapping_iter(text) {
        let at = keyword.start();
        match KEYWORDS.readers[keyword.pattern()] {
            Reader::Shaped(rule) if at >= shaped[rule] => {
                shaped[rule] = SHAPED[rule].find(text, keyword.range(), hits)
            }
            Reader::Assignment if at >= assignments => {
                assignments = assignment::find(text, at, hits)
            }
            Reader::PrivateKey if at >= keys => keys = private_key::find(text, at, hits),
            Reader::Url => url::find(text, at, hits),
            _ => {}
        }
    }
}

/// Where the first mark of a provider ends that starts a word of `text`.
pub(crate) fn after_mark(text: &[u8]) -> Option<usize> {
    let is_mark = |found: &aho_corasick::Match| match KEYWORDS.readers[found.pattern()] {
        Reader::Shaped(rule) => {
            !text[..found.start()].last().is_some_and(u8::is_ascii_alphanumeric)
                && SHAPED[rule]
                    .keywords
                    .split(' ')
                    .any(|word| word.as_bytes() == &text[found.range()])
        }
        _ => false,
    };
    KEYWORDS.automaton.find_overlapping_iter(text).find(is_mark).map(|found| found.end())
}

pub(crate) fn has(id: &str) -> bool {
    [assignment::ID, known::ID, url::ID, private_key::ID].contains(&id)
        || SHAPED.iter().any(|rule| rule.id == id)
        || NAMED.iter().any(|rule| rule.id == id)
}

/// Whether a rule only guesses, so that any other rule names the same value better.
pub(crate) fn is_guess(id: &str) -> bool {
    id == assignment::ID || id == url::ID
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use regex_syntax::hir::{Class, Hir, HirKind};

    use super::*;
    use crate::shape::Pattern;
    use crate::{Origin, Redactor, Rules};

    #[test]
    fn every_generated_token_is_found_under_its_rule_and_masked() {
        let mut rng = Rng::with_seed(1);
        for rule in &SHAPED {
            for token in samples(&rule.pattern, &mut rng) {
                check(rule.id, &format!("use {token} here"));
                check(rule.id, &format!("API_KEY = \"{token}\""));
            }
        }
    }

    #[test]
    fn every_generated_value_is_found_under_its_providers_name() {
        let mut rng = Rng::with_seed(2);
        for rule in &NAMED {
            for (value, name) in
                samples(&rule.pattern, &mut rng).iter().zip(rule.names.split(' ').cycle())
            {
                check(rule.id, &format!("{}_KEY={value}", name.to_uppercase()));
            }
        }
    }

    fn check(id: &str, text: &str) {
        let found =
            Rules::builtin().scan(Origin { path: "a".as_ref(), commit: None }, text.as_bytes());
        assert_eq!(found.iter().map(|secret| &secret.rule).collect::<Vec<_>>(), [id], "{text}");
        assert!(Redactor::default().redact(text).contains(crate::MASK), "{text}");
    }

    fn samples(pattern: &Pattern, rng: &mut Rng) -> Vec<String> {
        let hir = regex_syntax::ParserBuilder::new()
            .unicode(false)
            .build()
            .parse(&pattern.expanded())
            .unwrap();
        (0..20).map(|_| String::from_utf8(sample(&hir, rng)).unwrap()).collect()
    }

    fn sample(hir: &Hir, rng: &mut Rng) -> Vec<u8> {
        match hir.kind() {
            HirKind::Literal(literal) => literal.0.to_vec(),
            HirKind::Class(class) => {
                let class = match class {
                    Class::Bytes(class) => class.clone(),
                    Class::Unicode(class) => class.to_byte_class().unwrap(),
                };
                let bytes: Vec<u8> =
                    class.iter().flat_map(|range| range.start()..=range.end()).collect();
                vec![rng.choice(bytes).unwrap()]
            }
            HirKind::Repetition(it) => (0..rng.u32(it.min..=it.max.unwrap_or(it.min + 2)))
                .flat_map(|_| sample(&it.sub, rng))
                .collect(),
            HirKind::Capture(group) => sample(&group.sub, rng),
            HirKind::Concat(parts) => parts.iter().flat_map(|part| sample(part, rng)).collect(),
            HirKind::Alternation(options) => sample(rng.choice(options).unwrap(), rng),
            HirKind::Empty | HirKind::Look(_) => Vec::new(),
        }
    }
}
