//! How well each entry answers a query, by BM25.
//!
//! There is no index to keep in step: one pass over the texts takes less time than to read one would.

use rustc_hash::FxHashMap;

use crate::entry::Stored;
use crate::words;

const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
/// Of a word in what an entry is about, against one in its text.
const ABOUT_WEIGHT: f64 = 0.5;

/// The index and the score of each entry that shares a word with the query.
pub(crate) fn scores(entries: &[&Stored], query: &str) -> Vec<(usize, f64)> {
    let mut wanted = FxHashMap::default();
    for term in words::subject(query) {
        let next = wanted.len();
        wanted.entry(term).or_insert(next);
    }
    // For each entry and word of the query that it has: the entry, its length, the word and how often.
    let mut postings: Vec<(usize, f64, usize, f64)> = Vec::new();
    let (mut holders, mut counts) = (vec![0.0; wanted.len()], vec![0.0; wanted.len()]);
    let (mut total, mut found) = (0.0, Vec::new());
    for (index, entry) in entries.iter().enumerate() {
        let mut length = 0.0;
        let files = entry.anchors.iter().filter_map(|it| Some((it.path.to_str()?, ABOUT_WEIGHT)));
        for (text, weight) in
            [(&*entry.body, 1.0), (&*entry.about, ABOUT_WEIGHT)].into_iter().chain(files)
        {
            words::split(text, |word| {
                length += weight;
                if let Some(&term) = wanted.get(&words::stem(word)) {
                    found.extend((counts[term] == 0.0).then_some(term));
                    counts[term] += weight;
                }
            });
        }
        total += length;
        for term in found.drain(..) {
            holders[term] += 1.0;
            postings.push((index, length, term, std::mem::take(&mut counts[term])));
        }
    }
    let (all, mean) = (entries.len() as f64, total / entries.len() as f64);
    let rarity: Vec<f64> =
        holders.iter().map(|it| (1.0 + (all - it + 0.5) / (it + 0.5)).ln()).collect();
    let score = |&(_, length, term, count): &(usize, f64, usize, f64)| {
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length / mean);
        rarity[term] * count * (SATURATION + 1.0) / (count + damping)
    };
    let each = postings.chunk_by(|a, b| a.0 == b.0);
    each.map(|own| (own[0].0, own.iter().map(score).sum())).collect()
}
