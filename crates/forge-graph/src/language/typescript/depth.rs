//! Keeps from the parser a text that would overflow its stack.
//!
//! Brackets are not all that nests: so do `!!!a`, `a => b => c` and `else if`. The measure is
//! therefore the number of tokens in the constructs that are still open.

use super::tokens::Tokens;

/// A token costs the parser a few kilobytes of stack at most.
const MOST_OPEN: usize = 20_000;

/// What is open between one pair of brackets.
#[derive(Default)]
struct Level {
    /// The weight of the levels around it.
    around: usize,
    /// The tokens since the last comma or semicolon.
    run: usize,
    /// Each `<` and `else`, which stay open across those.
    lasting: usize,
}

pub(super) fn is_too_deep(text: &str) -> bool {
    if text.len() <= MOST_OPEN {
        return false;
    }
    let (mut outer, mut level, mut last) = (Vec::new(), Level::default(), "");
    Tokens::new(text).any(|token| {
        match token.text {
            "(" | "[" | "{" => {
                level.run += 1;
                let inner = Level { around: level.weight(), ..Level::default() };
                outer.push(std::mem::replace(&mut level, inner));
            }
            ")" | "]" | "}" => level = outer.pop().unwrap_or_default(),
            "," | ";" | "const" | "let" | "var" => level.run = 0,
            "export" | "declare" | "interface" if token.is_in_first_column(text) => {
                (level.run, level.lasting) = (0, 0);
            }
            "<" | "else" => level.lasting += 1,
            // The end of a JSX element.
            "/" if last == "<" => (level.run, level.lasting) = (0, level.lasting.saturating_sub(2)),
            ">" if last == "/" => (level.run, level.lasting) = (0, level.lasting.saturating_sub(1)),
            _ => level.run += 1,
        }
        last = token.text;
        level.weight() > MOST_OPEN
    })
}

impl Level {
    fn weight(&self) -> usize {
        self.around + self.run + self.lasting
    }
}
