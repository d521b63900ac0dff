//! Tells what a change brings from what it only moves.

use std::collections::HashSet;
use std::path::Path;

use forge_core::FileChange;

use crate::diff::Diff;
use crate::tally::Tally;

/// Something in a file that stays the same thing wherever it moves.
pub(crate) trait Item {
    fn identity(&self) -> String;
    fn line(&self) -> usize;
}

/// For each file, the items that `read` finds after the change and that were nowhere in it before.
pub(crate) fn fresh<T: Item>(
    change: &[FileChange],
    read: impl Fn(&Path, &str) -> Vec<T>,
) -> Vec<Vec<T>> {
    let (mut gone, mut fresh) = (Tally::of([]), Vec::new());
    for file in change {
        let (before, after) = (file.text_before(), file.text_after());
        let mut old = Tally::of(read(&file.path, &before).iter().map(Item::identity));
        let mut new = read(&file.path, &after);
        if !old.is_empty() && !new.is_empty() {
            // Of two alike, the one on a line that did not change is the old one.
            let added: HashSet<_> = Diff::of(&before, &after).added().map(|(at, _)| at).collect();
            new.sort_by_key(|item| added.contains(&item.line()));
            new.retain(|item| !old.take(&item.identity()));
        }
        new.sort_by_key(Item::line);
        gone.absorb(old);
        fresh.push(new);
    }
    fresh.iter_mut().for_each(|items| items.retain(|item| !gone.take(&item.identity())));
    fresh
}
