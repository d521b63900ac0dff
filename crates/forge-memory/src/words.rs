//! The words of a text, as numbers.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

/// The hash of a word.
pub(crate) type Term = u64;

/// They say nothing of a subject. The last are in nearly every plan, or end the names of its files.
const COMMON: &str = "a about after all also an and any are as at be been before but by can do does each \
    for from had has have how i if in into is it its may more must no not of on one only or our s \
    should so some t than that the their them then there these they this to up was we were what when \
    where which while who will with would you your add create file implement make new src task use \
    go java js json jsx kt lib md py rs swift toml ts tsx txt yaml yml";

/// Hands over each run of letters and digits, in lower case, and each part of one in `camelCase`.
/// In a script without spaces, each character is a word.
pub(crate) fn split(text: &str, mut take: impl FnMut(&[u8])) {
    let (mut word, mut was_lower) = ([0; 64], false);
    let mut length = 0;
    let mut end = |word: &[u8], length: &mut usize| {
        if *length > 0 {
            take(&word[..std::mem::take(length)]);
        }
    };
    for character in text.chars() {
        if character.is_ascii_alphanumeric() {
            if was_lower && character.is_ascii_uppercase() || length == word.len() {
                end(&word, &mut length);
            }
            word[length] = character.to_ascii_lowercase() as u8;
            length += 1;
        } else if character.is_ascii() || !character.is_alphanumeric() {
            end(&word, &mut length);
        } else {
            let stands_alone = ('\u{2e80}'..='\u{9fff}').contains(&character);
            if stands_alone || length + 4 > word.len() {
                end(&word, &mut length);
            }
            let lower = character.to_lowercase().next().unwrap_or(character);
            length += lower.encode_utf8(&mut word[length..]).len();
            if stands_alone {
                end(&word, &mut length);
            }
        }
        was_lower = character.is_ascii_lowercase();
    }
    end(&word, &mut length);
}

pub(crate) fn term(word: &[u8]) -> Term {
    FxBuildHasher.hash_one(word)
}

/// The same for `cache`, `caches`, `cached` and `caching`.
pub(crate) fn stem(word: &[u8]) -> Term {
    let stem = match word {
        [.., b's', b's'] => word,
        [stem @ .., b'i', b'n', b'g'] | [stem @ .., b'e', b'd'] | [stem @ .., b's']
            if stem.len() >= 3 =>
        {
            stem
        }
        _ => word,
    };
    // What an ending changes in the word before it: `cache`, `retry`, `retrie` and `stopp`.
    term(match stem {
        [rest @ .., b'i', b'e'] | [rest @ .., b'e' | b'y' | b'i'] if rest.len() >= 3 => rest,
        [rest @ .., last @ b'a'..=b'z']
            if rest.len() >= 3 && rest.last() == Some(last) && *last != b's' =>
        {
            rest
        }
        _ => stem,
    })
}

pub(crate) fn is_telling(word: &[u8]) -> bool {
    COMMON.split(' ').all(|it| it.as_bytes() != word)
}

/// The stems that a query is about. If it has only common words, those are it.
pub(crate) fn subject(text: &str) -> Vec<Term> {
    let (mut telling, mut all) = (Vec::new(), Vec::new());
    split(text, |word| {
        all.push(stem(word));
        telling.extend(is_telling(word).then(|| stem(word)));
    });
    if telling.is_empty() { all } else { telling }
}
