//! What a reviewer would ask, given the hubs, cycles and clusters.

use forge_core::text::count;

use super::{Cluster, Cycle, Hub};

/// Of each sort.
const MOST: usize = 2;
/// Below this, a cluster has more edges to the outside than within.
const LOOSE: f64 = 0.5;

pub(super) fn ask(hubs: &[Hub], cycles: &[Cycle], clusters: &[Cluster]) -> Vec<String> {
    let central = hubs.iter().take(MOST).map(|hub| {
        let users = count(hub.dependents, "file");
        format!("Does the change alter what {} promises? {users} depend on it.", hub.id)
    });
    let untested = hubs.iter().filter(|hub| hub.tests == 0).take(MOST).map(|hub| {
        let users = count(hub.dependents, "file");
        format!(
            "What would catch a break in {}? {users} depend on it, and no test names it.",
            hub.id
        )
    });
    let looping = cycles.iter().take(MOST).map(|cycle| {
        let files = cycle.example.iter().chain(cycle.example.first()).map(String::as_str);
        let example = files.collect::<Vec<_>>().join(" -> ");
        match cycle.at_load {
            true => {
                format!("Does the change add to the import cycle {example}, or rely on its order?")
            }
            false => format!("Does the change move an import of {example} out of its function?"),
        }
    });
    let loose = clusters.iter().filter(|cluster| cluster.cohesion < LOOSE).take(MOST).map(|cluster| {
        let (name, outside) = (&cluster.name, (1.0 - cluster.cohesion) * 100.0);
        format!("Can a change to the cluster {name} stay inside it? {outside:.0}% of its edges do not.")
    });
    central.chain(untested).chain(looping).chain(loose).collect()
}
