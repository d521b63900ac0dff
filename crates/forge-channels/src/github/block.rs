//! Forge's part of a description. Each phase has a block of its own.

use forge_core::{Diagnostic, PhaseId};

use crate::Result;

/// `description` with `report` in the block of `phase`. Every byte outside it stays.
pub(super) fn put(
    description: &str,
    phase: &PhaseId,
    report: &str,
    append: bool,
) -> Result<String> {
    let (begin, end) =
        (format!("<!-- forge:phase {phase} -->"), format!("<!-- /forge:phase {phase} -->"));
    // No line of a report can be a marker, since each has its `<` escaped or comes after a bullet.
    let lines = Vec::from_iter(description.split_inclusive('\n'));
    let places = |marker: &str| {
        Vec::from_iter((0..lines.len()).filter(|at| lines[*at].trim_end() == marker))
    };
    let (first, last) = match (&places(&begin)[..], &places(&end)[..]) {
        ([], []) => {
            let gap = if description.is_empty() { "" } else { "\n\n" };
            return Ok(format!("{description}{gap}{begin}\n{report}\n{end}"));
        }
        (&[first], &[last]) if first < last => (first, last),
        _ => {
            let fault = Diagnostic::error(
                "Forge's block in the description has lost a marker, or has one twice",
            );
            return Err(
                fault.hint(format!("keep one line `{begin}` and one `{end}`, or remove both"))
            );
        }
    };
    let earlier = lines[first + 1..last].concat().replace("\r\n", "\n");
    let inside = match earlier.trim_end() {
        kept if append && kept.ends_with(report.trim_end()) => format!("{kept}\n"),
        kept if append && !kept.is_empty() => format!("{kept}\n\n---\n\n{report}"),
        _ => report.to_owned(),
    };
    Ok(format!("{}{inside}\n{}", lines[..=first].concat(), lines[last..].concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_block_of_the_phase_changes() {
        let put = |old: &str, phase: &str, new: &str, append| {
            put(old, &phase.parse().unwrap(), new, append)
        };
        let both = put(&put("Mine", "1", "one\n", false).unwrap(), "2", "two\n", false).unwrap();
        let edited = both.replace('\n', "\r\n") + "\r\nAlso mine";
        let again = put(&edited, "1", "new\n", false).unwrap();
        assert_eq!(again, edited.replace("one\r\n\r\n", "new\n\n"));

        let longer = put(&again, "1", "more\n", true).unwrap();
        assert!(longer.contains("new\n\n---\n\nmore\n"));
        assert_eq!(put(&longer, "1", "more\n", true).unwrap(), longer);
        assert!(put(&both.replace("<!-- /forge:phase 1 -->", ""), "1", "x", false).is_err());
    }
}
