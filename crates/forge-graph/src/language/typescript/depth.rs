//! Keeps from the parser a text that would overflow its stack.
//!
//! Brackets are not all that nests: so do `!!!a`, `a => b => c` and `else if`. The measure is
//! therefore the number of tokens in the constructs that are still open.

use super::tokens::Tokens;

/// A token costs the parser a few kilobytes of stack at most.
const MOST_OPEN: usize = 20_000;

/// Each doubles the parser's time and memory.
const MOST_RETRIED: usize = 12;

/// What is open between one pair of brackets.
#[derive(Default)]
struct Level {
    /// The weight of the levels around it.
    around: usize,
    /// The tokens since the last comma or semicolon.
    run: usize,
    /// Each `<` and `else`, which stay open across those.
    lasting: usize,
    /// Each `<` of this statement that no `>` has followed.
    angles: usize,
    /// How many of the levels around it the parser reads twice: as type arguments, and as values.
    retried: usize,
}

pub(super) fn is_too_deep(text: &str) -> bool {
    let (mut outer, mut level, mut last) = (Vec::new(), Level::default(), "");
    Tokens::new(text).any(|token| {
        if matches!(last, "const" | "let" | "var")
            && (token.is_name() && !matches!(token.text, "in" | "instanceof") || token.text == "{")
        {
            level.run = 0;
        }
        level.angles = match token.text {
            "<" => level.angles + 1,
            ">" => level.angles.saturating_sub(1),
            ";" => 0,
            _ => level.angles,
        };
        match token.text {
            "(" | "[" | "{" => {
                level.run += 1;
                let is_retried =
                    level.angles > 0 && (token.text != "{" || matches!(last, "<" | ","));
                let retried = level.retried + usize::from(is_retried);
                let inner = Level { around: level.weight(), retried, ..Level::default() };
                outer.push(std::mem::replace(&mut level, inner));
            }
            ")" | "]" | "}" => level = outer.pop().unwrap_or_default(),
            "," | ";" => level.run = 0,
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
        level.weight() > MOST_OPEN || level.retried > MOST_RETRIED
    })
}

impl Level {
    fn weight(&self) -> usize {
        self.around + self.run + self.lasting
    }
}
