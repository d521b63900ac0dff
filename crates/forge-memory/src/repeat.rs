//! Whether two texts say the same.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::words::{self, Term};

const LEAST_COSINE: f64 = 0.9;
const NEGATIONS: [&str; 11] = [
    "avoid", "neither", "never", "no", "nobody", "none", "nor", "not", "nothing", "unless",
    "without",
];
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
    /// Its numbers, in order, since `3 tries in 5 seconds` is not `5 tries in 3 seconds`.
    numbers: Vec<Term>,
    /// Each negation with the word after it, since `A and not B` is not `B and not A`.
    negations: Vec<(Term, Term)>,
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
        let spelled =
            text.replace('’', "'").replace("can't", "cannot").replace("cannot", "can not");
        let mut gist =
            Gist { weights: BTreeMap::new(), numbers: Vec::new(), negations: Vec::new() };
        let mut is_negated = false;
        words::split(&spelled.replace("n't", " not"), |word| {
            let (term, is) = (words::term(word), |it: &&str| it.as_bytes() == word);
            let holders = self.holders.get(&term).copied().unwrap_or(0);
            *gist.weights.entry(term).or_default() +=
                1.0 + (f64::from(1 + self.texts) / f64::from(1 + holders)).ln();
            gist.numbers.extend(
                (word.iter().any(u8::is_ascii_digit) || NUMBERS.iter().any(is)).then_some(term),
            );
            if let Some((_, negated)) = gist.negations.last_mut().filter(|_| is_negated) {
                *negated = term;
            }
            is_negated = NEGATIONS.iter().any(is);
            gist.negations.extend(is_negated.then_some((term, 0)));
        });
        gist.negations.sort_unstable();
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

impl Gist {
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        let products = self
            .weights
            .iter()
            .filter_map(|(term, weight)| Some(weight * other.weights.get(term)?));
        (&self.numbers, &self.negations) == (&other.numbers, &other.negations)
            && products.sum::<f64>() >= LEAST_COSINE
    }
}
