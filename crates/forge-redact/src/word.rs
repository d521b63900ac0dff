//! A stricter rule than the scan's, for a place that takes only names.

use crate::{builtin, looks};

/// A provider's mark, and enough after it to be a secret.
const SHORTEST: usize = 16;

/// Whether a word could be a credential: one that a scan would report, a stand-in with a provider's
/// mark, or a long value that looks generated. To refuse a name costs little, so it needs no context.
pub fn is_secret_shaped(word: &str) -> bool {
    let word = word.as_bytes();
    let runs = |text| <[u8]>::split(text, |byte| !byte.is_ascii_alphanumeric());
    let is_body =
        |run: &[u8]| run.len() >= 16 || run.len() >= 10 && run.iter().any(u8::is_ascii_digit);
    // Names are short words with signs between them, and most are known by that alone.
    if word.len() < SHORTEST
        || !word.iter().any(|byte| byte.is_ascii_uppercase() || b"=:".contains(byte))
            && !runs(word).any(is_body)
    {
        return false;
    }
    let mut hits = Vec::new();
    builtin::find(word, &mut hits);
    !hits.is_empty()
        || builtin::after_mark(word).is_some_and(|at| runs(&word[at..]).any(is_body))
        || runs(word).any(|run| run.len() >= 20 && (looks::is_random(run) || is_jumbled(run)))
        || word.len() >= 24 && looks::has_both_cases(word) && looks::is_random(word)
}

/// Whether lower case, upper case and digits follow one another more often than in any name.
fn is_jumbled(run: &[u8]) -> bool {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    run.chunk_by(|a, b| class(a) == class(b)).count() * 2 > run.len()
}
