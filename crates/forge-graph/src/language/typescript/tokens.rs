//! Splits a text into words and marks without parsing it, for where the parser cannot go.
//!
//! Only a parser can tell a regular expression from a division, or JSX text from code. A wrong
//! choice here ends with its line, unless it starts a comment or a template.

#[derive(Clone, Copy)]
pub(super) struct Token<'t> {
    /// A word, a literal with its quotes, or one mark. The `${` of a template is a `{`.
    pub text: &'t str,
    pub start: usize,
}

pub(super) struct Tokens<'t> {
    text: &'t str,
    at: usize,
    last: &'t str,
    /// For each open brace, whether a template goes on after it.
    braces: Vec<bool>,
    is_in_template: bool,
}

impl<'t> Token<'t> {
    pub(super) fn end(self) -> usize {
        self.start + self.text.len()
    }

    pub(super) fn is_name(self) -> bool {
        self.text.bytes().next().is_some_and(|byte| is_word(byte) && !byte.is_ascii_digit())
    }

    /// What a string holds.
    pub(super) fn string(self) -> Option<&'t str> {
        self.text.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])
    }

    pub(super) fn is_in_first_column(self, text: &str) -> bool {
        self.start == 0 || text.as_bytes()[self.start - 1] == b'\n'
    }
}

impl<'t> Tokens<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        Self { text, at: 0, last: ";", braces: Vec::new(), is_in_template: false }
    }

    fn expects_operand(&self) -> bool {
        matches!(self.last, "return" | "case" | "typeof")
            || self.last.len() == 1 && "(,=:[!&|?{;>+-*%".contains(self.last)
    }

    /// The length of a template's text, up to its end or its next brace.
    fn template(&mut self, rest: &[u8], mut at: usize) -> usize {
        self.is_in_template = false;
        while at < rest.len() {
            match rest[at..] {
                [b'`', ..] => return at + 1,
                [b'$', b'{', ..] => {
                    self.braces.push(true);
                    return at + 1;
                }
                [b'\\', ..] => at += 2,
                _ => at += 1,
            }
        }
        rest.len()
    }

    fn length(&mut self, rest: &[u8]) -> usize {
        match rest[0] {
            _ if self.is_in_template => self.template(rest, 0),
            b'`' => self.template(rest, 1),
            b'"' | b'\'' => string(rest).unwrap_or(1),
            b'/' if self.expects_operand() => pattern(rest),
            b'\\' if rest.get(1).is_some_and(u8::is_ascii) => 2,
            b'{' if !(self.last.ends_with('$') && self.braces.last() == Some(&true)) => {
                self.braces.push(false);
                1
            }
            b'}' => {
                self.is_in_template = self.braces.pop() == Some(true);
                1
            }
            _ => rest.iter().take_while(|byte| is_word(**byte)).count().max(1),
        }
    }
}

impl<'t> Iterator for Tokens<'t> {
    type Item = Token<'t>;

    fn next(&mut self) -> Option<Token<'t>> {
        loop {
            let rest = self.text.as_bytes().get(self.at..).filter(|rest| !rest.is_empty())?;
            self.at += match rest {
                _ if self.is_in_template => break,
                [b'/', b'/', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'/', b'*', inside @ ..] => memchr::memmem::find(inside, b"*/")? + 4,
                [byte, ..] if byte.is_ascii_whitespace() => 1,
                _ => break,
            };
        }
        let start = self.at;
        self.at += self.length(&self.text.as_bytes()[start..]);
        self.last = self.text.get(start..self.at)?;
        Some(Token { text: self.last, start })
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The length of a string, if it ends on its line. An apostrophe in JSX text seldom does.
fn string(rest: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *rest.get(at)? {
            b'\n' => return None,
            b'\\' => at += 2,
            byte if byte == rest[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

/// The length of a regular expression, without its flags.
fn pattern(rest: &[u8]) -> usize {
    let (mut at, mut is_in_class) = (1, false);
    while let Some(byte) = rest.get(at) {
        match byte {
            b'\n' => return at,
            b'/' if !is_in_class => return at + 1,
            b'\\' => at += 1,
            b'[' | b']' => is_in_class = *byte == b'[',
            _ => {}
        }
        at += 1;
    }
    rest.len()
}
