//! How well each entry answers a query, by BM25.
//!
//! There is no index to keep in step: one pass over the texts is fast enough.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::entry::Stored;
use crate::words::{self, Term};

const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
/// Of a word in what an entry is about, against one in its text.
const ABOUT_WEIGHT: f32 = 0.5;
const BATCH: usize = 2_048;

/// That an entry has a word of the query.
struct Posting {
    entry: u32,
    word: u32,
    /// How often.
    count: f32,
    /// Of the entry, in words.
    length: f32,
}

/// The index and the score of each entry that shares a word with the query.
pub(crate) fn scores(entries: &[&Stored], query: &str) -> Vec<(usize, f64)> {
    let mut wanted = FxHashMap::default();
    for term in words::subject(query) {
        let next = wanted.len();
        wanted.entry(term).or_insert(next);
    }
    let batches = entries
        .par_chunks(BATCH)
        .enumerate()
        .map(|(nth, batch)| postings(batch, nth * BATCH, &wanted));
    let (batches, lengths): (Vec<_>, Vec<f64>) = batches.unzip();
    let (all, mut holders) = (entries.len() as f64, vec![0.0; wanted.len()]);
    batches.iter().flatten().for_each(|it| holders[it.word as usize] += 1.0);
    let rarity: Vec<f64> =
        holders.iter().map(|it| (1.0 + (all - it + 0.5) / (it + 0.5)).ln()).collect();
    let mean = lengths.iter().sum::<f64>() / all;
    let score = |it: &Posting| {
        let damping =
            SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * f64::from(it.length) / mean);
        let count = f64::from(it.count);
        rarity[it.word as usize] * count * (SATURATION + 1.0) / (count + damping)
    };
    let each = batches.iter().flat_map(|batch| batch.chunk_by(|a, b| a.entry == b.entry));
    each.map(|own| (own[0].entry as usize, own.iter().map(score).sum())).collect()
}

/// Of the entries from index `first` on, with the sum of their lengths.
fn postings(
    entries: &[&Stored],
    first: usize,
    wanted: &FxHashMap<Term, usize>,
) -> (Vec<Posting>, f64) {
    let (mut postings, mut total) = (Vec::new(), 0.0);
    let (mut counts, mut found) = (vec![0.0; wanted.len()], Vec::new());
    for (index, entry) in (first as u32..).zip(entries) {
        let mut length = 0.0;
        let files = entry.anchors.iter().filter_map(|it| Some((it.path.to_str()?, ABOUT_WEIGHT)));
        for (text, weight) in
            [(&*entry.body, 1.0), (&*entry.about, ABOUT_WEIGHT)].into_iter().chain(files)
        {
            words::split(text, |word| {
                length += weight;
                if let Some(&word) = wanted.get(&words::stem(word)) {
                    found.extend((counts[word] == 0.0).then_some(word));
                    counts[word] += weight;
                }
            });
        }
        total += f64::from(length);
        postings.extend(found.drain(..).map(|word| Posting {
            entry: index,
            word: word as u32,
            count: std::mem::take(&mut counts[word]),
            length,
        }));
    }
    (postings, total)
}
