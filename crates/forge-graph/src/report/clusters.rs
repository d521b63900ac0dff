//! Files that depend on one another more than on the rest, found by label propagation.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::is_structural;
use crate::Graph;
use crate::language::paths;

const MOST_ROUNDS: usize = 100;

/// Files that belong together. An edge here is that one file depends on another in any way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cluster {
    /// The folder that holds most of its files, and the file with most edges if that is not enough.
    pub name: String,
    /// In order.
    pub files: Vec<String>,
    /// The share of its edges that have both ends inside, from 0 to 1.
    pub cohesion: f64,
}

pub(super) fn find(graph: &Graph) -> Vec<Cluster> {
    let edges = graph.edges().filter(|edge| is_structural(*edge));
    let mut pairs: Vec<(u32, u32)> =
        edges.map(|it| (it.from().file().index, it.to().file().index)).collect();
    pairs.retain(|(from, to)| from != to);
    pairs.sort_unstable();
    pairs.dedup();
    let mut neighbours = vec![Vec::new(); graph.nodes().len()];
    for &(from, to) in &pairs {
        neighbours[from as usize].push(to);
        neighbours[to as usize].push(from);
    }
    let labels = propagate(&neighbours);
    let mut members = BTreeMap::<u32, Vec<u32>>::new();
    for file in (0..).zip(&neighbours).filter(|(_, all)| !all.is_empty()).map(|(file, _)| file) {
        members.entry(labels[file as usize]).or_default().push(file);
    }
    let mut members: Vec<_> = members.into_iter().filter(|(_, files)| files.len() > 1).collect();
    members.sort_by_key(|(_, files)| (Reverse(files.len()), files[0]));

    let mut clusters: Vec<Cluster> = Vec::new();
    for (label, files) in members {
        let ends = files.iter().flat_map(|file| &neighbours[*file as usize]);
        let inside = ends.clone().filter(|other| labels[**other as usize] == label).count() / 2;
        let cohesion = inside as f64 / (ends.count() - inside) as f64;
        let centre = files.iter().min_by_key(|file| Reverse(neighbours[**file as usize].len()));
        let centre = centre.map_or("", |file| graph.at(*file).id());
        let files: Vec<String> = files.iter().map(|file| graph.at(*file).id().to_owned()).collect();
        let folder = Some(main_folder(&files)).filter(|folder| !folder.is_empty());
        let name = folder
            .map(|it| format!("{it}/"))
            .filter(|it| clusters.iter().all(|other| other.name != *it));
        let name = name.unwrap_or_else(|| format!("around {centre}"));
        clusters.push(Cluster { name, files, cohesion: (cohesion * 1e3).round() / 1e3 });
    }
    clusters
}

/// Each file in turn takes the label that weighs most around it, and on a tie keeps its own or takes
/// the lowest. A neighbour's vote is divided among its edges, or a few hubs would label everything.
fn propagate(neighbours: &[Vec<u32>]) -> Vec<u32> {
    let mut labels: Vec<u32> = (0..neighbours.len() as u32).collect();
    let mut order: Vec<usize> =
        (0..neighbours.len()).filter(|it| !neighbours[*it].is_empty()).collect();
    order.sort_by_key(|file| neighbours[*file].len());
    for _ in 0..MOST_ROUNDS {
        let mut is_settled = true;
        for &file in &order {
            let mut votes = BTreeMap::<u32, u64>::new();
            for other in neighbours[file].iter().map(|other| *other as usize) {
                *votes.entry(labels[other]).or_default() +=
                    (1 << 32) / neighbours[other].len() as u64;
            }
            let own = labels[file];
            let best =
                votes.into_iter().min_by_key(|(label, weight)| (Reverse(*weight), *label != own));
            labels[file] = best.map_or(own, |(label, _)| label);
            is_settled &= labels[file] == own;
        }
        if is_settled {
            break;
        }
    }
    labels
}

/// The deepest folder that holds more than half of the files.
fn main_folder(files: &[String]) -> &str {
    let mut counts = BTreeMap::<&str, usize>::new();
    for folder in files.iter().flat_map(|file| paths::ancestors(file)) {
        *counts.entry(folder).or_default() += 1;
    }
    let most = counts.into_iter().filter(|(_, count)| count * 2 > files.len());
    most.map(|(folder, _)| folder).max_by_key(|folder| folder.len()).unwrap_or_default()
}
