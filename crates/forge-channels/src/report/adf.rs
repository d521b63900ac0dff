//! A report in Atlassian's document format, in which text is never markup.

use serde_json::{Value, json};

use super::{Report, Span};

/// The last paragraph is `signature`.
pub(super) fn render(report: &Report, signature: &str) -> Value {
    let mut content = vec![heading(2, &report.heading)];
    content.extend(report.message.iter().map(|lines| {
        let nodes = lines.iter().flat_map(|line| [json!({"type": "hardBreak"}), text(line)]);
        node("paragraph", nodes.skip(1))
    }));
    content.push(node("paragraph", [text(&report.lead)]));
    for section in &report.sections {
        let item =
            |row: Vec<Span>| node("listItem", [node("paragraph", row.iter().filter_map(span))]);
        content.extend([heading(3, section.title), node("bulletList", section.rows().map(item))]);
    }
    content.push(node("paragraph", [marked(signature, "em")]));
    json!({"type": "doc", "version": 1, "content": content})
}

/// The format allows no empty text.
fn span(span: &Span) -> Option<Value> {
    let node = match span {
        Span::Text(it) => text(it),
        Span::Code(it) => marked(it, "code"),
        Span::Strong(it) => marked(it, "strong"),
    };
    (node["text"] != "").then_some(node)
}

fn node(kind: &str, content: impl IntoIterator<Item = Value>) -> Value {
    json!({"type": kind, "content": Vec::from_iter(content)})
}

fn heading(level: u8, title: &str) -> Value {
    json!({"type": "heading", "attrs": {"level": level}, "content": [text(title)]})
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn marked(text: &str, mark: &str) -> Value {
    json!({"type": "text", "text": text, "marks": [{"type": mark}]})
}
