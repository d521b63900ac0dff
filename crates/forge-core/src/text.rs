//! Text as people save it, and text cut to size.

use std::fmt::{Display, Write};
use std::time::Duration;

use sha2::{Digest, Sha256};

/// Bytes that are neither UTF-8 nor UTF-16 with a byte order mark.
#[derive(Debug, thiserror::Error)]
#[error("the file is not UTF-8 text")]
pub struct NotText {
    /// The line of the first bad byte.
    pub line: usize,
}

/// Decodes a file that a person saved, dropping its byte order mark and making every line end `\n`.
pub fn decode(bytes: &[u8]) -> Result<String, NotText> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).map_err(|_| NotText { line: 1 })
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes.to_vec()).map_err(|error| {
            let valid = &bytes[..error.utf8_error().valid_up_to()];
            NotText { line: 1 + valid.iter().filter(|&&b| b == b'\n').count() }
        })?,
    };
    match text.find('\0') {
        Some(at) => Err(NotText { line: line_at(&text, at) }),
        None => Ok(normalize(&text)),
    }
}

pub(crate) fn normalize(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// The line, from 1, that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&b| b == b'\n').count()
}

/// Keeps about `limit` bytes of `text`: its start and, since errors come last, more of its end.
pub fn abridge(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(limit / 4);
    let tail = text.ceil_char_boundary(text.len() - limit * 3 / 4);
    format!("{}\n[... {} bytes left out ...]\n{}", &text[..head], tail - head, &text[tail..])
}

/// The first line of `text` that is not blank, cut at a word to `limit` characters.
pub fn headline(text: &str, limit: usize) -> String {
    let line = text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    let line = line.replace(char::is_control, " ");
    if line.chars().count() <= limit {
        return line;
    }
    let cut: String = line.chars().take(limit.saturating_sub(3)).collect();
    let words = cut.rsplit_once(' ').map_or(cut.as_str(), |(words, _)| words);
    format!("{}...", words.trim_end_matches([',', ';', ':', ' ']))
}

/// The words of `text`, with one space between each two.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Removes terminal escape sequences and control characters other than tabs and line ends.
pub fn printable(text: &str) -> String {
    regex!(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\p{Cc}&&[^\n\t]]")
        .replace_all(text, "")
        .into_owned()
}

/// Spells out the characters by which a line could look other than it is.
pub fn visible(line: &str) -> String {
    let is_hidden = |c: char| {
        c.is_control() && c != '\t'
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let line = line.strip_suffix('\r').unwrap_or(line);
    line.chars()
        .map(|c| if is_hidden(c) { c.escape_unicode().to_string() } else { c.to_string() })
        .collect()
}

/// About how many of a model's tokens so many bytes of text are.
pub fn tokens_in(bytes: usize) -> u64 {
    bytes.div_ceil(4) as u64
}

/// Joins items with commas.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A number with its noun: `1 task`, `2 tasks`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A length of time in its two largest units: `2h`, `4m 10s`, `200ms`.
pub fn duration(length: Duration) -> String {
    let seconds = length.as_secs();
    let units = [
        (seconds / 3600, "h"),
        (seconds / 60 % 60, "m"),
        (seconds % 60, "s"),
        (length.subsec_millis().into(), "ms"),
    ];
    let shown = units.iter().skip_while(|(number, _)| *number == 0).take(2);
    let shown = shown.filter(|(number, _)| *number > 0).map(|(n, unit)| format!("{n}{unit}"));
    Some(shown.collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty()).unwrap_or("0s".into())
}

/// Quotes `word` so that a POSIX shell reads it as one literal word.
pub fn shell_quote(word: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "/._-+:@".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().fold(String::with_capacity(64), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// Removes the indentation that all lines share, and blank lines at both ends.
pub(crate) fn dedent(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    // The first line follows its opening tag, so its indentation says nothing.
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let shared = rest.lines().filter(|l| !l.trim().is_empty()).map(indent).min().unwrap_or(0);
    let rest = rest.lines().map(|line| &line[shared.min(indent(line))..]);
    std::iter::once(first).chain(rest).collect::<Vec<_>>().join("\n").trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_encodings_decode_to_the_same_text() {
        let utf16: Vec<u8> = "\u{feff}é\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(decode(&utf16).unwrap(), "é\nb");
        assert_eq!(decode("\u{feff}é\r\nb".as_bytes()).unwrap(), "é\nb");
        assert_eq!(decode(b"ok\ncaf\xe9").unwrap_err().line, 2);
    }

    #[test]
    fn abridging_keeps_both_ends_and_whole_characters() {
        let short = abridge(&format!("start{}end", "é".repeat(500)), 101);
        assert!(short.starts_with("start") && short.ends_with("end") && short.len() < 150);
    }

    #[test]
    fn escape_sequences_are_not_printable() {
        assert_eq!(printable("\x1b[31mred\x1b[0m\x1b]0;title\x07\r\n"), "red\n");
    }
}
