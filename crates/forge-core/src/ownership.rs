//! Who must wait for whom because of the files they share.

use std::collections::BTreeMap;

use crate::{Node, PathPattern};

/// The claims made so far on each path, by tasks added in the order that they run.
#[derive(Default)]
pub(crate) struct Ownership<'a> {
    literals: BTreeMap<&'a str, Claims<'a>>,
    globs: BTreeMap<&'a str, Claims<'a>>,
}

/// Earlier claims on a path are left out: its last writer already waits for them.
struct Claims<'a> {
    pattern: &'a PathPattern,
    writer: Option<usize>,
    readers: Vec<usize>,
}

impl<'a> Ownership<'a> {
    /// Adds a task, and returns the earlier tasks that it must wait for.
    pub(crate) fn claim(&mut self, task: usize, node: &'a Node) -> Vec<usize> {
        let mut ahead = Vec::new();
        for claims in node.writes.iter().flat_map(|path| self.overlapping(path)) {
            ahead.extend(claims.writer.iter().chain(&claims.readers));
        }
        for claims in node.reads.iter().flat_map(|path| self.overlapping(path)) {
            ahead.extend(claims.writer);
        }
        for path in &node.reads {
            self.entry(path).readers.push(task);
        }
        for path in &node.writes {
            let claims = self.entry(path);
            claims.writer = Some(task);
            claims.readers.clear();
        }
        ahead.sort_unstable();
        ahead.dedup();
        ahead
    }

    fn entry(&mut self, pattern: &'a PathPattern) -> &mut Claims<'a> {
        let map = if pattern.is_glob() { &mut self.globs } else { &mut self.literals };
        map.entry(pattern.as_str()).or_insert(Claims { pattern, writer: None, readers: Vec::new() })
    }

    fn overlapping(&self, path: &'a PathPattern) -> impl Iterator<Item = &Claims<'a>> {
        // A plain path can only overlap a folder above its fixed start, or what continues that start.
        let stem = path.stem();
        let fixed = &stem[..stem.find(['*', '?']).unwrap_or(stem.len())];
        let above = fixed.match_indices('/').flat_map(move |(at, _)| [&fixed[..at], &fixed[..=at]]);
        let above = above.filter_map(|folder| self.literals.get(folder));
        let below = self.literals.range(fixed..).take_while(move |(key, _)| key.starts_with(fixed));
        above
            .chain(below.map(|(_, claims)| claims))
            .chain(self.globs.values())
            .filter(|claims| claims.pattern.overlaps(path))
    }
}
