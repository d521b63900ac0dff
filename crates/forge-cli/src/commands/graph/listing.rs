//! Titled lists that show their first rows, unless all are asked for.

use std::fmt::Display;

use forge_graph::{Basis, Place};

use crate::console::{BOLD, DIM, paint, plain};

const MOST_ROWS: usize = 20;

pub(super) struct Listing {
    text: String,
    pub is_whole: bool,
}

impl Listing {
    pub(super) fn new(is_whole: bool) -> Self {
        Self { text: String::new(), is_whole }
    }

    pub(super) fn line(&mut self, line: impl Display) {
        self.text += &(plain(line) + "\n");
    }

    /// Adds nothing if there is no row.
    pub(super) fn list<T>(&mut self, title: impl Display, items: &[T], row: impl Fn(&T) -> String) {
        if items.is_empty() {
            return;
        }
        let gap = if self.text.is_empty() { "" } else { "\n" };
        self.text += &format!("{gap}{}\n", paint(BOLD, title));
        let shown = if self.is_whole { items.len() } else { items.len().min(MOST_ROWS) };
        items[..shown].iter().for_each(|item| self.line(format_args!("  {}", row(item))));
        if shown < items.len() {
            let rest = format!("  and {} more (--all lists them)", items.len() - shown);
            self.text += &(paint(DIM, rest) + "\n");
        }
    }

    /// A line that stands apart from the list before it.
    pub(super) fn remark(&mut self, line: impl Display) {
        self.line(format_args!("{}{line}", if self.text.is_empty() { "" } else { "\n" }));
    }

    pub(super) fn finish(self) -> String {
        self.text
    }
}

/// `path:line  kind Type.name`, where the line is `line` or else the symbol's first.
pub(super) fn located(place: &Place, line: Option<u32>) -> String {
    let Some(path) = &place.path else { return format!("{}  module", place.id) };
    let line = line.or(place.span.as_ref().map(|span| *span.start()));
    let at = line.map_or_else(|| path.clone(), |line| format!("{path}:{line}"));
    match place.id.get(path.len() + 1..) {
        Some(name) => format!("{at}  {} {name}", place.kind),
        None => at,
    }
}

pub(super) fn doubt(basis: Basis) -> &'static str {
    if basis == Basis::Name { "  (by name)" } else { "" }
}
