//! The words of a name, whichever case it is written in.

/// Lower-case words with one space between them: `parseJWTClaims_v2` gives `parse jwt claims v2`.
pub(crate) fn words(name: &str) -> String {
    let (mut words, mut previous) = (String::with_capacity(name.len()), ' ');
    let mut letters = name.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter.is_alphanumeric() {
            let ends_acronym = letters.peek().is_some_and(|next| next.is_lowercase());
            let is_hump = letter.is_uppercase() && (previous.is_lowercase() || ends_acronym);
            if !words.is_empty() && (is_hump || !previous.is_alphanumeric()) {
                words.push(' ');
            }
            words.extend(letter.to_lowercase());
        }
        previous = letter;
    }
    words
}
