//! The words and signs of Kotlin code, outside its comments and the text of its strings.

use std::ops::Range;

#[derive(Default)]
pub(super) struct Tokens {
    pub code: Vec<Range<usize>>,
    pub comments: Vec<Range<usize>>,
}

/// What is open at a place.
#[derive(Clone, Copy, PartialEq)]
enum Open {
    Brace,
    Template,
    String,
    RawString,
}

pub(super) fn tokens(text: &[u8]) -> Tokens {
    let (mut tokens, mut open, mut at) = (Tokens::default(), Vec::new(), 0);
    while let Some(rest) = text.get(at..).filter(|rest| !rest.is_empty()) {
        let run = |within: fn(&u8) -> bool| rest.iter().take_while(|it| within(it)).count();
        let mut note = |list: fn(&mut Tokens) -> &mut Vec<Range<usize>>, length: usize| {
            list(&mut tokens).push(at..text.len().min(at + length));
            length
        };
        at += match (open.last(), rest) {
            (Some(Open::String | Open::RawString), [b'$', b'{', ..]) => {
                open.push(Open::Template);
                2
            }
            (Some(Open::String), [b'\\', ..]) => 2,
            (Some(Open::String), [b'"' | b'\n', ..]) | (Some(Open::Template), [b'}', ..]) => {
                open.pop();
                1
            }
            (Some(Open::RawString), [b'"', b'"', b'"', ..]) => {
                open.pop();
                run(|it| *it == b'"')
            }
            (Some(Open::String | Open::RawString), _) => 1,
            (_, [b'"', b'"', b'"', ..]) => {
                open.push(Open::RawString);
                note(|it| &mut it.code, 3)
            }
            (_, [b'/', b'/', ..]) => note(|it| &mut it.comments, run(|it| *it != b'\n')),
            (_, [b'/', b'*', ..]) => match comment_length(rest) {
                Some(length) => note(|it| &mut it.comments, length),
                None => break,
            },
            (_, [b'\'', b'\\', _, b'\'', ..]) => note(|it| &mut it.code, 4),
            (_, [b'\'', _, b'\'', ..]) => note(|it| &mut it.code, 3),
            (_, [b'`', name @ ..]) => {
                let length = name.iter().take_while(|it| !b"`\n".contains(it)).count();
                note(|it| &mut it.code, length + 2)
            }
            (_, [first, ..]) if first.is_ascii_whitespace() => 1,
            _ => {
                match rest[0] {
                    b'"' => open.push(Open::String),
                    b'{' => open.push(Open::Brace),
                    b'}' => drop(open.pop()),
                    _ => {}
                }
                note(|it| &mut it.code, run(is_in_word).max(1))
            }
        };
    }
    tokens
}

pub(super) fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

/// Block comments nest.
fn comment_length(text: &[u8]) -> Option<usize> {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        (depth, at) = match text.get(at..at + 2)? {
            b"/*" => (depth + 1, at + 2),
            b"*/" => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    Some(at)
}
