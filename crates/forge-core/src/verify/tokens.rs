//! Splits shell text into words and operators. Expansions stay whole, inside their word.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Word(Word),
    /// The target of a redirection, which is no argument. It holds the offset of its end, and the
    /// file if that is written to.
    Redirect(usize, Option<String>),
    And,
    Or,
    Pipe,
    Background,
    /// `;` or a line end.
    End,
    Open,
    /// It holds the offset of its end.
    Close(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Word {
    /// The word without its quotes.
    pub text: String,
    pub quoted: bool,
    pub start: usize,
    pub end: usize,
}

const MAX_NESTING: usize = 32;

/// Returns `None` where a quote or a substitution is left open.
pub(super) fn tokenize(text: &str) -> Option<Vec<Token>> {
    let mut lexer = Lexer { text, at: 0 };
    let mut tokens = Vec::new();
    let mut heredocs = Vec::new();
    while let Some(next) = lexer.peek() {
        if lexer.eat("\\\n") || lexer.eat(" ") || lexer.eat("\t") {
            continue;
        }
        if next == '#' {
            lexer.at += lexer.rest().find('\n').unwrap_or(lexer.rest().len());
        } else if lexer.eat("\n") {
            heredocs.drain(..).for_each(|delimiter: String| lexer.skip_heredoc(&delimiter));
            tokens.push(Token::End);
        } else if let Some(sum) = lexer.arithmetic() {
            tokens.push(Token::Word(sum));
        } else if let Some(operator) = lexer.redirection() {
            while lexer.eat(" ") {}
            let target = lexer.word()?;
            let is_written = operator.ends_with(['>', '|']);
            let written = is_written.then(|| target.text.clone());
            if operator.ends_with("<<-") || operator.trim_start_matches(char::is_numeric) == "<<" {
                heredocs.push(target.text);
            }
            tokens.push(Token::Redirect(target.end, written));
        } else if let Some(operator) = lexer.operator() {
            tokens.push(operator);
        } else {
            tokens.push(Token::Word(lexer.word()?));
        }
    }
    Some(tokens)
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn next(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.at += c.len_utf8())
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    /// `(( ... ))` as one word, since its operators are not the shell's.
    fn arithmetic(&mut self) -> Option<Word> {
        let text = regex!(r"^\(\((?:[^()\n]|\([^()\n]*\))*\)\)").find(self.rest())?.as_str();
        let start = self.at;
        self.at += text.len();
        Some(Word { text: text.to_owned(), quoted: false, start, end: self.at })
    }

    fn redirection(&mut self) -> Option<&'a str> {
        let rest = self.rest();
        let operator = regex!(r"^(&>>?|[0-9]?(<<<|<<-?|[<>]&|>>|>\||[<>]))").find(rest)?.as_str();
        if rest[operator.len()..].starts_with('(') {
            return None;
        }
        self.at += operator.len();
        Some(operator)
    }

    fn operator(&mut self) -> Option<Token> {
        let operators = [
            ("&&", Token::And),
            ("||", Token::Or),
            ("|&", Token::Pipe),
            ("|", Token::Pipe),
            ("&", Token::Background),
            (";", Token::End),
            ("(", Token::Open),
            (")", Token::Close(self.at + 1)),
        ];
        operators.into_iter().find(|(text, _)| self.eat(text)).map(|(_, token)| token)
    }

    fn skip_heredoc(&mut self, delimiter: &str) {
        for line in self.rest().split_inclusive('\n') {
            self.at += line.len();
            if line.trim() == delimiter {
                break;
            }
        }
    }

    fn word(&mut self) -> Option<Word> {
        let mut word = Word { text: String::new(), quoted: false, start: self.at, end: self.at };
        while let Some(next) = self.peek() {
            let from = self.at;
            if ["$(", "<(", ">(", "=("].iter().any(|opener| self.eat(opener)) {
                self.skip_to(')', 0)?;
            } else if self.eat("${") {
                self.skip_to('}', 0)?;
            } else if " \t\n;&|()<>".contains(next) {
                break;
            } else if self.eat("`") {
                self.skip_to('`', 0)?;
            } else if self.eat("'") || self.eat("\"") {
                self.skip_to(next, 0)?;
                word.text.push_str(&self.text[from + 1..self.at - 1]);
                word.quoted = true;
                continue;
            } else if self.eat("\\") {
                word.text.extend(self.next().filter(|c| *c != '\n'));
                continue;
            } else {
                self.next();
            }
            word.text.push_str(&self.text[from..self.at]);
        }
        word.end = self.at;
        (word.end > word.start).then_some(word)
    }

    /// Moves past `closer`, over whatever nests before it.
    fn skip_to(&mut self, closer: char, depth: usize) -> Option<()> {
        if depth > MAX_NESTING {
            return None;
        }
        loop {
            match (closer, self.next()?) {
                (_, found) if found == closer => return Some(()),
                ('\'', _) => {}
                (_, '\\') => drop(self.next()),
                ('"', '$') if self.eat("(") => self.skip_to(')', depth + 1)?,
                (')', '(') => self.skip_to(')', depth + 1)?,
                (')', quote @ ('\'' | '"')) => self.skip_to(quote, depth + 1)?,
                _ => {}
            }
        }
    }
}
