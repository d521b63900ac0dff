//! Valid Kotlin that the grammar rejects or misreads, spelled so that it does neither.
//!
//! Only the parser sees the result. Names and lines are read from the original.

use std::ops::Range;

use super::lexer;

/// The grammar takes these for keywords even where they name a value.
const SOFT_KEYWORDS: [&str; 13] = [
    "abstract",
    "external",
    "final",
    "infix",
    "inline",
    "internal",
    "open",
    "override",
    "private",
    "protected",
    "public",
    "sealed",
    "suspend",
];

/// No header or annotation has more tokens, and a file of unclosed ones must not take long.
const FARTHEST: usize = 2_000;

pub(super) struct Respelled {
    pub text: String,
    /// Where each insertion is in `text`, and its place in the original.
    insertions: Vec<(Range<usize>, usize)>,
}

struct Respelling<'t> {
    text: &'t str,
    tokens: Vec<Range<usize>>,
    /// The text with its replacements, none of which changes its length.
    bytes: Vec<u8>,
    insertions: Vec<(usize, &'static str)>,
}

impl Respelled {
    pub(super) fn new(text: &str) -> Self {
        let tokens = lexer::tokens(text.as_bytes());
        // The grammar's scanner never returns from an annotation that ends the text.
        let insertions = vec![(text.len(), "\n")];
        let mut respelling =
            Respelling { text, tokens: tokens.code, bytes: text.into(), insertions };
        for comment in tokens.comments {
            respelling.bytes[comment].fill(b' ');
        }
        (0..respelling.tokens.len()).for_each(|index| respelling.token(index));
        respelling.finish()
    }

    /// The place in the original of a place in the text.
    pub(super) fn origin(&self, at: usize) -> usize {
        let before = self.insertions.partition_point(|(span, _)| span.start <= at);
        let last = self.insertions[..before].last();
        last.map_or(at, |(span, origin)| origin + at.saturating_sub(span.end))
    }
}

impl<'t> Respelling<'t> {
    fn finish(mut self) -> Respelled {
        self.insertions.sort_unstable();
        let (mut text, mut insertions, mut copied) = (String::new(), Vec::new(), 0);
        for (at, inserted) in self.insertions {
            text.push_str(&String::from_utf8_lossy(&self.bytes[copied..at]));
            insertions.push((text.len()..text.len() + inserted.len(), at));
            text.push_str(inserted);
            copied = at;
        }
        Respelled { text, insertions }
    }

    fn token(&mut self, index: usize) {
        let (previous, start) = (self.at(index.wrapping_sub(1)), self.tokens[index].start);
        match (self.at(index), self.at(index + 1)) {
            ("dynamic", _) => self.replace(index, "ordinal"),
            (word, "." | "?" | "=" | ")" | "," | ":") if SOFT_KEYWORDS.contains(&word) => {
                self.bytes[start] = b'_';
            }
            ("class" | "object" | "interface", _)
                if previous != ":" || self.at(index) == "object" =>
            {
                self.header(index)
            }
            ("@", name)
                if name != "file"
                    && !self.text.as_bytes()[..start].last().is_some_and(lexer::is_in_word) =>
            {
                self.annotation(index);
            }
            ("[", "]") => {
                self.replace(index, "0");
                self.replace(index + 1, "");
            }
            (",", ">") => self.replace(index, ""),
            // A class's last member must end its line.
            ("}", _) if previous != "{" => self.insertions.push((start, "\n")),
            _ => {}
        }
    }

    /// A primary constructor must be on its class's line, and a body after `by x` is read as a
    /// lambda. The delegate becomes one more supertype, which the reader knows by the original.
    fn header(&mut self, keyword: usize) {
        let (mut index, mut may_construct) = (keyword + 1, self.at(keyword) == "class");
        while index < keyword + FARTHEST {
            match self.at(index) {
                "" | "{" | "}" | ")" | ";" | "=" | "class" | "object" | "interface" | "fun"
                | "val" | "var" => break,
                "constructor" if may_construct => {
                    (keyword + 1..=index).for_each(|it| self.join(it))
                }
                "by" => self.replace(index, ","),
                "<" => index = self.closing(index, "<", ">"),
                "(" => {
                    may_construct &= (keyword..index).any(|it| self.at(it) == "@")
                        && self.at(index - 1) != "constructor";
                    index = self.closing(index, "(", ")");
                }
                ":" => may_construct = false,
                _ => {}
            }
            index += 1;
        }
    }

    /// A declaration after annotations is read as an infix call, unless a modifier comes first. One
    /// argument is read as an expression in parentheses, unless a comma follows it. A loop or a
    /// setter can have no annotation at all.
    fn annotation(&mut self, sign: usize) {
        let last = self.end_of_annotation(sign);
        let mut next = last + 1;
        while next < sign + FARTHEST && (self.at(next) == "@" || is_modifier(self.at(next))) {
            next = 1 + if self.at(next) == "@" { self.end_of_annotation(next) } else { next };
        }
        let start = self.tokens[sign].start;
        match (self.at(next), self.at(next + 1)) {
            ("for" | "while" | "do", _) | ("set", "(") => {
                return self.bytes[start..self.tokens[last].end].fill(b' ');
            }
            ("object", ":" | "{") | ("fun", "(") => {}
            ("class" | "interface" | "object" | "typealias" | "fun" | "val" | "var", _) => {
                self.insertions.push((start, "public "));
            }
            _ => {}
        }
        if self.at(last) == ")" && !matches!(self.at(last - 1), "," | "(") {
            self.insertions.push((self.tokens[last].start, ","));
        }
    }

    fn end_of_annotation(&self, sign: usize) -> usize {
        let mut name = sign + 1;
        while matches!(self.at(name + 1), "." | ":") && name < sign + FARTHEST {
            name += 2;
        }
        let has_arguments = self.at(name + 1) == "(" && self.gap(name + 1).is_empty();
        if has_arguments { self.closing(name + 1, "(", ")") } else { name }
    }

    fn closing(&self, opening: usize, open: &str, close: &str) -> usize {
        let mut depth = 0;
        let closing = (opening..self.tokens.len().min(opening + FARTHEST)).find(|index| {
            depth += i32::from(self.at(*index) == open);
            depth -= i32::from(self.at(*index) == close && self.at(index - 1) != "-");
            depth == 0
        });
        closing.unwrap_or(self.tokens.len())
    }

    fn at(&self, index: usize) -> &'t str {
        self.tokens.get(index).and_then(|span| self.text.get(span.clone())).unwrap_or_default()
    }

    /// What lies between a token and the one before it.
    fn gap(&self, index: usize) -> Range<usize> {
        match (self.tokens.get(index.wrapping_sub(1)), self.tokens.get(index)) {
            (Some(before), Some(token)) => before.end..token.start,
            _ => 0..0,
        }
    }

    /// Puts a token on the line of the one before it.
    fn join(&mut self, index: usize) {
        let gap = self.gap(index);
        self.bytes[gap].iter_mut().filter(|it| it.is_ascii_whitespace()).for_each(|it| *it = b' ');
    }

    fn replace(&mut self, index: usize, word: &str) {
        let padded = word.bytes().chain(std::iter::repeat(b' '));
        self.bytes[self.tokens[index].clone()]
            .iter_mut()
            .zip(padded)
            .for_each(|(old, new)| *old = new);
    }
}

fn is_modifier(word: &str) -> bool {
    SOFT_KEYWORDS.contains(&word)
        || matches!(
            word,
            "actual"
                | "annotation"
                | "const"
                | "data"
                | "enum"
                | "expect"
                | "inner"
                | "lateinit"
                | "operator"
                | "tailrec"
                | "value"
        )
}
