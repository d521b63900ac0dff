//! A short account of some files and their direct dependents, for a prompt.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use forge_core::text::{count, printable};

use crate::{Basis, Graph, Node, Timing};

/// Names and paths take more tokens than prose does.
const BYTES_PER_TOKEN: usize = 3;
/// How many of each list to show, from the most generous.
const WIDTHS: [usize; 7] = [24, 16, 10, 6, 4, 2, 1];

struct Entry<'g> {
    path: &'g str,
    /// The most used first, as are the next two.
    declares: Vec<String>,
    users: Vec<String>,
    tests: Vec<String>,
}

impl Graph {
    /// The symbols and the direct dependents of the files whose path `is_wanted`, in about `tokens`
    /// tokens at most. What is used most stays longest. It is empty if there is nothing to tell.
    pub fn map(&self, is_wanted: impl Fn(&str) -> bool, tokens: usize) -> String {
        let limit = tokens.saturating_mul(BYTES_PER_TOKEN);
        let mut entries: Vec<Entry> =
            self.files().filter(|it| is_wanted(it.id())).map(Entry::of).collect();
        entries
            .retain(|it| !(it.declares.is_empty() && it.users.is_empty() && it.tests.is_empty()));
        entries.sort_by_key(|entry| Reverse(entry.users.len() + entry.tests.len()));
        let whole = |width| entries.iter().map(|entry| entry.text(width)).collect::<String>();
        if let Some(text) = WIDTHS.into_iter().map(whole).find(|text| text.len() <= limit) {
            return text;
        }
        let rest = |shown: usize| format!("and {}\n", count(entries.len() - shown, "more file"));
        let (mut text, mut shown) = (String::new(), 0);
        for next in entries.iter().map(|entry| entry.text(2)) {
            if text.len() + next.len() + rest(shown + 1).len() > limit {
                break;
            }
            text += &next;
            shown += 1;
        }
        if shown == 0 { text } else { text + &rest(shown) }
    }
}

impl<'g> Entry<'g> {
    fn of(file: Node<'g>) -> Self {
        let mut users = BTreeMap::<(bool, &str), BTreeSet<&str>>::new();
        let mut declares = Vec::new();
        for node in file.with_contents() {
            let mut uses = 0;
            for edge in node.incoming().filter(|edge| edge.is_dependency()) {
                let (user, is_guess) = (edge.from(), edge.basis() == Basis::Name);
                if user.file() != file && !is_guess && edge.timing() != Some(Timing::Declaration) {
                    let is_test = user.is_test_only() || edge.timing() == Some(Timing::Test);
                    let names = users.entry((is_test, user.file().id())).or_default();
                    names.extend((node != file).then(|| node.name()));
                    uses += 1;
                }
            }
            let is_shown =
                uses > 0 || node.owner().is_none() && node.is_test_only() == file.is_test_only();
            if let Some(span) = node.span().filter(|_| is_shown) {
                declares
                    .push((uses, format!("{} {}:{}", node.kind(), node.full_name(), span.start())));
            }
        }
        declares.sort_by_key(|(uses, _)| Reverse(*uses));
        let mut users: Vec<_> = users.into_iter().collect();
        users.sort_by_key(|(_, names)| Reverse(names.len()));
        let (tests, users): (Vec<_>, Vec<_>) =
            users.into_iter().partition(|((is_test, _), _)| *is_test);
        let with_names = |((_, path), names): ((bool, &str), BTreeSet<&str>)| match names.len() {
            0 => path.to_owned(),
            _ => format!("{path} ({})", some_of(&Vec::from_iter(names), 3)),
        };
        Self {
            path: file.id(),
            declares: declares.into_iter().map(|(_, text)| text).collect(),
            users: users.into_iter().map(with_names).collect(),
            tests: tests.into_iter().map(|((_, path), _)| path.to_owned()).collect(),
        }
    }

    fn text(&self, width: usize) -> String {
        let lists =
            [("declares", &self.declares), ("used by", &self.users), ("tested by", &self.tests)];
        let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
        let lines = lists.map(|(label, items)| format!("  {label}: {}", some_of(items, width)));
        // A file's name may hold a line break.
        let lines = std::iter::once(self.path.to_owned()).chain(lines);
        lines.map(|line| printable(&line).replace('\n', " ") + "\n").collect()
    }
}

fn some_of(items: &[impl AsRef<str>], most: usize) -> String {
    let shown: Vec<&str> = items.iter().take(most).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        rest => format!("{}, +{rest}", shown.join(", ")),
    }
}
