//! Whether two texts say the same.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::words::{self, Term};

const LEAST_COSINE: f64 = 0.9;
/// Negations, and the other words that make one order of the rest the opposite of another.
const PIVOTS: &str = "after avoid before instead neither never no nobody none nor not nothing than \
    unless until without";
const NUMBERS: [&str; 13] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "once",
    "twice",
];

/// How rare each word is among some texts.
pub(crate) struct Rarity {
    holders: FxHashMap<Term, u32>,
    texts: u32,
}

/// What a text says.
pub(crate) struct Gist {
    /// TF-IDF, of length 1.
    weights: BTreeMap<Term, f64>,
    /// Its numbers, comparisons and flags, in order, since `3 tries in 5 seconds` is not
    /// `5 tries in 3 seconds`.
    literals: Vec<Term>,
    /// Each pivot with the next telling word, since `A and not B` is not `B and not A`.
    pivots: Vec<(Term, Term)>,
}

impl Rarity {
    pub(crate) fn among<'t>(texts: impl Iterator<Item = &'t str>) -> Self {
        let (mut rarity, mut own) = (Self { holders: FxHashMap::default(), texts: 0 }, Vec::new());
        for text in texts {
            words::split(text, |word| own.push(words::term(word)));
            own.sort_unstable();
            own.dedup();
            own.drain(..).for_each(|term| *rarity.holders.entry(term).or_default() += 1);
            rarity.texts += 1;
        }
        rarity
    }

    pub(crate) fn gist(&self, text: &str) -> Gist {
        let spelled = text.replace('’', "'").replace("N'T", "n't").replace("an't", "annot");
        let literals = text.split_whitespace().filter_map(literal).collect();
        let mut gist = Gist { weights: BTreeMap::new(), literals, pivots: Vec::new() };
        let mut take = |word: &[u8]| {
            let (term, is) = (words::term(word), |it: &str| it.as_bytes() == word);
            let holders = self.holders.get(&term).copied().unwrap_or(0);
            *gist.weights.entry(term).or_default() +=
                1.0 + (f64::from(1 + self.texts) / f64::from(1 + holders)).ln();
            let is_number = word.iter().any(u8::is_ascii_digit) || NUMBERS.into_iter().any(is);
            gist.literals.extend(is_number.then_some(term));
            if PIVOTS.split(' ').any(is) {
                gist.pivots.push((term, 0));
            } else if words::is_telling(word) {
                let open = gist.pivots.iter_mut().filter(|(_, next)| *next == 0);
                open.for_each(|(_, next)| *next = term);
            }
        };
        words::split(&spelled.replace("n't", " not"), |word| match word {
            b"cannot" => [b"can", b"not"].into_iter().for_each(|part| take(part)),
            _ => take(word),
        });
        gist.pivots.sort_unstable();
        let length = gist.weights.values().map(|weight| weight * weight).sum::<f64>().sqrt();
        gist.weights.values_mut().for_each(|weight| *weight /= length);
        gist
    }

    /// Whether `text` is a near-repeat of the text with this gist.
    pub(crate) fn repeats(&self, text: &str, gist: &Gist) -> bool {
        // The words that they share bound the cosine, and rule out nearly every text cheaply.
        let mut shared = 0.0;
        words::split(text, |word| {
            shared += gist.weights.get(&words::term(word)).map_or(0.0, |it| it * it)
        });
        shared >= 0.5 && self.gist(text).repeats(gist)
    }
}

/// A word whose signs are its meaning: `-1`, `-v`, `>=18`, `!=` or `C++`.
fn literal(word: &str) -> Option<Term> {
    let word = word.trim_matches(|c| "`'\"()[],.;:".contains(c));
    let is_flag = word.starts_with('-') && word.contains(char::is_alphanumeric);
    (is_flag || word.contains(['<', '>', '=']) || word.ends_with(['+', '#']))
        .then(|| words::term(word.as_bytes()))
}

impl Gist {
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        let products = self
            .weights
            .iter()
            .filter_map(|(term, weight)| Some(weight * other.weights.get(term)?));
        (&self.literals, &self.pivots) == (&other.literals, &other.pivots)
            && products.sum::<f64>() >= LEAST_COSINE
    }
}
