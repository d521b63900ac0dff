//! Files that depend on one another more than on the rest, found by label propagation.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::is_structural;
use crate::Graph;
use crate::language::paths;

const MOST_ROUNDS: usize = 100;

/// Files that belong together. An edge here is that one file depends on another in any way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cluster {
    /// The folder that it mostly coincides with, or else `around` and its file with most edges.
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
    let linked: Vec<u32> =
        (0..).zip(&neighbours).filter(|(_, all)| !all.is_empty()).map(|(file, _)| file).collect();
    for &file in &linked {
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
        let folder = Some(main_folder(&files)).filter(|folder| {
            // Or it would be named after a folder that is mostly in other clusters.
            let within = |file: &&u32| Path::new(graph.at(**file).id()).starts_with(folder);
            let (inside, outside): (Vec<&u32>, Vec<&u32>) =
                linked.iter().filter(within).partition(|file| labels[**file as usize] == label);
            !folder.is_empty() && inside.len() > outside.len()
        });
        let name = folder.map_or_else(|| format!("around {centre}"), |folder| format!("{folder}/"));
        clusters.push(Cluster { name, files, cohesion: (cohesion * 1e3).round() / 1e3 });
    }
    clusters
}

/// Each file in turn takes the label that most of its edges lead to, and on a tie keeps its own or
/// takes the lowest. Only the edges beyond what chance would give a label of that size count, as in
/// modularity, or the hubs' label would spread to nearly everything.
fn propagate(neighbours: &[Vec<u32>]) -> Vec<u32> {
    let mut labels: Vec<u32> = (0..neighbours.len() as u32).collect();
    let mut sizes: Vec<i64> = neighbours.iter().map(|all| all.len() as i64).collect();
    let total: i64 = sizes.iter().sum();
    let mut order: Vec<usize> = (0..neighbours.len()).filter(|file| sizes[*file] > 0).collect();
    order.sort_by_key(|file| sizes[*file]);
    for _ in 0..MOST_ROUNDS {
        let mut is_settled = true;
        for &file in &order {
            let (own, degree) = (labels[file], neighbours[file].len() as i64);
            let mut votes = BTreeMap::from([(own, 0)]);
            for other in &neighbours[file] {
                *votes.entry(labels[*other as usize]).or_default() += total;
            }
            sizes[own as usize] -= degree;
            let best = votes.into_iter().min_by_key(|(label, votes)| {
                (degree * sizes[*label as usize] - votes, *label != own)
            });
            labels[file] = best.map_or(own, |(label, _)| label);
            sizes[labels[file] as usize] += degree;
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
