//! As much of the shell's grammar as it takes to say how a command can end.

use std::iter::Peekable;
use std::vec::IntoIter;

use super::tokens::{Token, Word, tokenize};

pub(super) type List = Vec<Statement>;

/// Pipelines joined by `&&` and `||`.
pub(super) struct Statement {
    /// The first pipeline's join is `And`.
    pub pipelines: Vec<(Join, Pipeline)>,
    pub background: bool,
    /// The offset just past its last word.
    pub end: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Join {
    And,
    Or,
}

pub(super) struct Pipeline {
    pub negated: bool,
    pub stages: Vec<Command>,
    /// The offset just past its last word.
    pub end: usize,
}

pub(super) enum Command {
    Simple(Vec<Word>),
    /// A group, an `if` or a loop. Its status is that of a body; a condition only steers.
    Compound {
        conditions: Vec<List>,
        bodies: Vec<List>,
        is_subshell: bool,
    },
    /// A `case`, a function or a `[[ ]]` test.
    Opaque,
}

/// A simple command and where it stands.
pub(super) struct Call<'a> {
    pub words: &'a [Word],
    pub background: bool,
    pub reads_pipe: bool,
}

const MAX_NESTING: usize = 32;

/// Returns `None` for text that is not shell, or nests too deep to follow.
pub(super) fn parse(text: &str) -> Option<List> {
    let mut parser = Parser { tokens: tokenize(text)?.into_iter().peekable(), end: 0, depth: 0 };
    let list = parser.list()?;
    parser.tokens.next().is_none().then_some(list)
}

/// Every simple command in `list`, at any depth.
pub(super) fn calls(list: &[Statement]) -> Vec<Call<'_>> {
    let mut found = Vec::new();
    for statement in list {
        let first = found.len();
        let stages = statement.pipelines.iter().flat_map(|(_, p)| p.stages.iter().enumerate());
        for (stage, command) in stages {
            match command {
                Command::Simple(words) => {
                    found.push(Call { words, background: false, reads_pipe: stage > 0 });
                }
                Command::Compound { conditions, bodies, .. } => {
                    found.extend(conditions.iter().chain(bodies).flat_map(|list| calls(list)));
                }
                Command::Opaque => {}
            }
        }
        found[first..].iter_mut().for_each(|call| call.background |= statement.background);
    }
    found
}

impl<'a> Call<'a> {
    /// A command on its own, wherever it stands.
    pub(super) fn of(words: &'a [Word]) -> Self {
        Self { words, background: false, reads_pipe: false }
    }

    pub(super) fn argv(&self) -> &'a [Word] {
        argv(self.words)
    }

    pub(super) fn program(&self) -> &'a str {
        self.argv().first().map_or("", |word| &word.text)
    }
}

/// The program and its arguments, past assignments and wrappers.
pub(super) fn argv(words: &[Word]) -> &[Word] {
    let is_prefix = |word: &Word| {
        matches!(word.text.as_str(), "env" | "time" | "exec" | "nice")
            || regex!(r"^[A-Za-z_][A-Za-z0-9_]*=").is_match(&word.text)
    };
    &words[words.iter().take_while(|word| is_prefix(word)).count()..]
}

struct Parser {
    tokens: Peekable<IntoIter<Token>>,
    end: usize,
    depth: usize,
}

impl Parser {
    fn next(&mut self) -> Option<Token> {
        let token = self.tokens.next()?;
        if let Token::Word(Word { end, .. }) | Token::Redirect(end, _) | Token::Close(end) = &token
        {
            self.end = *end;
        }
        Some(token)
    }

    fn eat(&mut self, token: &Token) -> bool {
        self.tokens.next_if_eq(token).is_some()
    }

    fn at_keyword(&mut self, keywords: &[&str]) -> bool {
        matches!(self.tokens.peek(), Some(Token::Word(w)) if !w.quoted && keywords.contains(&&*w.text))
    }

    fn keyword(&mut self, keyword: &str) -> Option<()> {
        self.at_keyword(&[keyword]).then(|| drop(self.next()))
    }

    fn close(&mut self) -> Option<()> {
        matches!(self.next()?, Token::Close(_)).then_some(())
    }

    fn skip_past(&mut self, keyword: &str) -> Option<()> {
        while self.keyword(keyword).is_none() {
            self.next()?;
        }
        Some(())
    }

    fn list(&mut self) -> Option<List> {
        let mut list = Vec::new();
        loop {
            while self.eat(&Token::End) {}
            if matches!(self.tokens.peek(), None | Some(Token::Close(_)))
                || self.at_keyword(&["then", "elif", "else", "fi", "do", "done", "}"])
            {
                return Some(list);
            }
            list.push(self.statement()?);
        }
    }

    fn statement(&mut self) -> Option<Statement> {
        let mut pipelines = vec![(Join::And, self.pipeline()?)];
        while let Some(token) = self.tokens.next_if(|t| matches!(t, Token::And | Token::Or)) {
            let join = if token == Token::And { Join::And } else { Join::Or };
            while self.eat(&Token::End) {}
            pipelines.push((join, self.pipeline()?));
        }
        Some(Statement { pipelines, end: self.end, background: self.eat(&Token::Background) })
    }

    fn pipeline(&mut self) -> Option<Pipeline> {
        let negated = self.keyword("!").is_some();
        let mut stages = vec![self.command()?];
        while self.eat(&Token::Pipe) {
            while self.eat(&Token::End) {}
            stages.push(self.command()?);
        }
        Some(Pipeline { negated, stages, end: self.end })
    }

    fn command(&mut self) -> Option<Command> {
        if self.depth == MAX_NESTING {
            return None;
        }
        self.depth += 1;
        let command = if self
            .at_keyword(&["{", "if", "for", "while", "until", "case", "[[", "function"])
            || self.tokens.peek() == Some(&Token::Open)
        {
            self.compound()
        } else {
            self.simple()
        };
        self.depth -= 1;
        while matches!(self.tokens.peek(), Some(Token::Redirect(..))) {
            self.next();
        }
        command
    }

    fn compound(&mut self) -> Option<Command> {
        let (mut conditions, mut bodies) = (Vec::new(), Vec::new());
        let Token::Word(keyword) = self.next()? else {
            bodies.push(self.list()?);
            return self.close().map(|()| Command::Compound {
                conditions,
                bodies,
                is_subshell: true,
            });
        };
        let closer = match keyword.text.as_str() {
            "case" => return self.skip_past("esac").map(|()| Command::Opaque),
            "[[" => return self.skip_past("]]").map(|()| Command::Opaque),
            "function" => {
                self.next()?;
                if self.eat(&Token::Open) {
                    self.close()?;
                }
                while self.eat(&Token::End) {}
                return self.command().map(|_body| Command::Opaque);
            }
            "{" => {
                bodies.push(self.list()?);
                "}"
            }
            "if" => {
                while conditions.is_empty() || self.keyword("elif").is_some() {
                    conditions.push(self.list()?);
                    self.keyword("then")?;
                    bodies.push(self.list()?);
                }
                if self.keyword("else").is_some() {
                    bodies.push(self.list()?);
                }
                "fi"
            }
            kind => {
                if kind != "for" {
                    conditions.push(self.list()?);
                }
                self.skip_past("do")?;
                bodies.push(self.list()?);
                "done"
            }
        };
        self.keyword(closer).map(|()| Command::Compound { conditions, bodies, is_subshell: false })
    }

    fn simple(&mut self) -> Option<Command> {
        let mut words = Vec::new();
        let start = self.end;
        while matches!(self.tokens.peek(), Some(Token::Word(_) | Token::Redirect(..))) {
            if let Token::Word(word) = self.next()? {
                words.push(word);
            }
        }
        if self.eat(&Token::Open) {
            self.close()?;
            while self.eat(&Token::End) {}
            return self.command().map(|_function_body| Command::Opaque);
        }
        (self.end > start).then_some(Command::Simple(words))
    }
}
