//! An older state of a repository, to compare the present one with.

use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Report, VERSION};
use crate::{Error, Graph, export, saved};

const LARGEST_FILE: u64 = 512 << 20;

/// What is known of an older state, for [`Report::since`] and [`Graph::since`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Baseline {
    /// Its report.
    pub report: Report,
    /// Its nodes and edges, which a saved report does not hold.
    pub graph: Option<Graph>,
}

impl Baseline {
    /// Reads the JSON of a [`Report`] or of an [`Export`](crate::Export), of at most 512 MiB.
    pub fn read(file: &Path) -> Result<Self, Error> {
        #[derive(Deserialize)]
        #[serde(expecting = "an export or a report")]
        struct Shape {
            hubs: Option<IgnoredAny>,
        }
        saved::read(file, LARGEST_FILE, |text| {
            let shape: Shape = serde_json::from_str(text)
                .map_err(|error| format!("it is no export or report in JSON: {error}"))?;
            Ok(match shape.hubs {
                Some(_) => Self { report: saved::parse(text, VERSION)?, graph: None },
                None => export::read::parse(text)?.into(),
            })
        })
    }
}

impl From<Graph> for Baseline {
    fn from(graph: Graph) -> Self {
        Self { report: graph.report(), graph: Some(graph) }
    }
}
