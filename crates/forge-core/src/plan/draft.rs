//! Writes a plan file that reads back exactly as it was given.

use crate::text::list;
use crate::{Fingerprint, PathPattern, Reference, TaskId, Verify};

/// The content of a plan that Forge writes itself.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Draft {
    /// A name of one line.
    pub name: String,
    /// The task that this one is a half of.
    pub decomposed_from: Option<TaskId>,
    /// What that task asks for.
    pub split_of: Option<Fingerprint>,
    /// Who the agent should be.
    pub persona: Option<String>,
    /// The wave of the plan that it comes from.
    pub declared_wave: Option<u32>,
    /// The tasks that must land first.
    pub dependencies: Vec<TaskId>,
    /// What it writes.
    pub files: Vec<PathPattern>,
    /// What the agent should read.
    pub context: Vec<Reference>,
    /// What to do.
    pub action: String,
    /// How to check it.
    pub verify: Vec<Verify>,
    /// When it is done.
    pub done: String,
}

impl Draft {
    /// A plan that has only a name and an action.
    pub fn new(name: impl Into<String>, action: impl Into<String>) -> Self {
        Self { name: name.into(), action: action.into(), ..Self::default() }
    }

    /// The text of the plan file.
    pub fn render(&self) -> String {
        let file = |path: &PathPattern| match path.as_str().contains([' ', ',', ';']) {
            true => format!("`{path}`"),
            false => path.to_string(),
        };
        let files: Vec<String> = self.files.iter().map(file).collect();
        let files =
            if files.iter().any(|f| f.starts_with('`')) { files.join("\n") } else { list(files) };
        let verify = self.verify.iter().map(|verify| match verify {
            Verify::Command { script, .. } => {
                format!("\n    <automated>{}</automated>", quote(script.as_str()))
            }
            Verify::Prose { text, .. } => format!("\n    <manual>{}</manual>", escape(text)),
        });
        let verify: String = verify.collect();
        let fields = [
            ("n", quote(&self.name)),
            ("decomposed_from", list(&self.decomposed_from)),
            ("split_of", list(self.split_of.iter().map(|hash| &hash.0))),
            ("persona", quote(self.persona.as_deref().unwrap_or_default())),
            ("wave", list(self.declared_wave)),
            ("dependencies", list(&self.dependencies)),
            ("files", quote(&files)),
            ("context", quote(&list(self.context.iter().map(|reference| format!("@{reference}"))))),
            ("action", quote(&self.action)),
            ("verify", if verify.is_empty() { verify } else { verify + "\n  " }),
            ("done", quote(&self.done)),
        ];
        let fields = fields.iter().filter(|(_, content)| !content.is_empty());
        let fields: String =
            fields.map(|(tag, content)| format!("  <{tag}>{content}</{tag}>\n")).collect();
        format!("<task type=\"auto\">\n{fields}</task>\n")
    }
}

fn quote(text: &str) -> String {
    // Starting on a line of its own keeps the indentation of the later lines.
    let text = if text.contains('\n') { format!("\n{text}\n") } else { text.to_owned() };
    if text.contains(['<', '&']) {
        format!("<![CDATA[{}]]>", text.replace("]]>", "]]]]><![CDATA[>"))
    } else {
        text
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
