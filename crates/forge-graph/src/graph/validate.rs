//! What must hold of a graph before it is stored or asked anything.

use super::{Data, EdgeKind, EdgeRecord, Kind, NodeRecord, Timing};

pub(super) fn check(data: &Data) -> Result<(), String> {
    let text =
        |range: &std::ops::Range<u32>| data.text.get(range.start as usize..range.end as usize);
    let id =
        |node: u32| data.nodes.get(node as usize).and_then(|node| text(&node.id)).unwrap_or("?");
    let mut file = None;
    for (index, node) in (0..).zip(&data.nodes) {
        if text(&node.id).is_none_or(str::is_empty) || text(&node.name).is_none() {
            return Err(format!("node {index} has no id"));
        }
        if node.kind == Kind::File {
            if file.is_some_and(|earlier| id(earlier) >= id(index)) {
                return Err(format!("{} is there twice, or out of order", id(index)));
            }
            file = Some(index);
        }
        let home = if node.kind.is_symbol() { file } else { Some(index) };
        if Some(node.file) != home || node.parent as usize >= data.nodes.len() {
            return Err(format!("{} is in no file", id(index)));
        }
        if node.first_line > node.last_line
            || node.last_line > data.nodes[node.file as usize].last_line
        {
            return Err(format!("{} lies outside its file", id(index)));
        }
    }
    let noted = data.foreign_supertypes.iter().map(|(node, _)| *node);
    if noted
        .chain(data.regions.iter().filter_map(|it| it.extends))
        .chain(data.implied.iter().flat_map(|it| [it.from, it.to]))
        .any(|node| node as usize >= data.nodes.len())
    {
        return Err("a supertype, an extension or an implied edge belongs to no node".to_owned());
    }
    let mut last = None;
    for edge in &data.edges {
        let key = Some((edge.from, edge.to, edge.kind));
        let ends = data.nodes.get(edge.from as usize).zip(data.nodes.get(edge.to as usize));
        let fault = match ends {
            None => Some("has a loose end"),
            Some(_) if key <= last => Some("is there twice, or out of order"),
            Some((from, to)) => edge_fault(edge, from, to),
        };
        if let Some(fault) = fault {
            return Err(format!(
                "the edge `{} {} {}` {fault}",
                id(edge.from),
                edge.kind,
                id(edge.to)
            ));
        }
        last = key;
    }
    Ok(())
}

fn edge_fault(edge: &EdgeRecord, from: &NodeRecord, to: &NodeRecord) -> Option<&'static str> {
    let fits = match edge.kind {
        EdgeKind::Imports => from.kind == Kind::File && !to.kind.is_symbol(),
        EdgeKind::Implements => from.kind.is_symbol() && to.kind.is_symbol(),
        EdgeKind::References | EdgeKind::Contains => {
            from.kind != Kind::Module && to.kind.is_symbol()
        }
    };
    let is_for_tests = edge.kind == EdgeKind::Contains || edge.timing == Some(Timing::Test);
    if !fits || edge.from == edge.to {
        Some("joins the wrong kinds of node")
    } else if to.is_test_only && !from.is_test_only && !is_for_tests {
        Some("leads from production code to a test")
    } else {
        None
    }
}

#[cfg(all(test, feature = "python"))]
mod tests {
    use forge_core::FileChange;

    use super::{Data, EdgeKind};
    use crate::{Graph, Snapshot};

    #[test]
    fn data_that_breaks_a_rule_makes_no_graph() {
        let file = |path: &str, text: &str| FileChange::new(path, None, Some(text.into()));
        let mut snapshot = Snapshot::default();
        snapshot.apply(&[file("a.py", "import b"), file("b.py", "def f(): pass")]).unwrap();
        let refusal = |spoil: fn(&mut Data)| {
            let mut data = snapshot.graph().unwrap().data;
            spoil(&mut data);
            Graph::new(data).unwrap_err().to_string()
        };
        assert!(refusal(|data| data.edges[0].to = 9).contains("loose end"));
        assert!(refusal(|data| data.edges.reverse()).contains("out of order"));
        assert!(refusal(|data| data.edges[0].kind = EdgeKind::Implements).contains("wrong kinds"));
        assert!(refusal(|data| data.nodes[1].is_test_only = true).contains("to a test"));
        assert!(refusal(|data| data.nodes[2].last_line = 9).contains("outside its file"));
    }
}
