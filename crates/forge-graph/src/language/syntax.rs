//! A tree-sitter tree, copied into one array so that walking it costs no foreign calls.

use std::ops::{ControlFlow, Range};

use tree_sitter::{ParseOptions, ParseState, Parser};

use crate::Fault;
use crate::facts::Outline;

/// The languages walk the tree by recursion.
const DEEPEST: usize = 5_000;

pub(super) struct Grammar {
    language: tree_sitter::Language,
    kinds: Vec<String>,
    fields: Vec<String>,
}

pub(super) struct Tree<'t> {
    grammar: &'t Grammar,
    text: &'t str,
    /// Each node, and then all that it holds. Comments are left out.
    nodes: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    kind: u16,
    field: u16,
    is_named: bool,
    start: u32,
    end: u32,
    /// The index after its last descendant.
    next: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Node<'t> {
    tree: &'t Tree<'t>,
    index: u32,
}

impl Grammar {
    pub(super) fn new(language: impl Into<tree_sitter::Language>) -> Self {
        let language = language.into();
        let owned = |name: Option<&str>| name.unwrap_or_default().to_owned();
        let kinds =
            (0..language.node_kind_count() as u16).map(|id| owned(language.node_kind_for_id(id)));
        let fields =
            (0..=language.field_count() as u16).map(|id| owned(language.field_name_for_id(id)));
        Self { kinds: kinds.collect(), fields: fields.collect(), language }
    }

    /// A text with a syntax error still gives a tree. The outline is told of any fault.
    pub(super) fn parse<'t>(&'t self, text: &'t str, outline: &mut Outline) -> Option<Tree<'t>> {
        self.parse_respelled(text, text, |at| at, outline)
    }

    /// The same where the grammar needs the text respelled. `origin` gives the place in `text` of
    /// each place in `respelled`.
    pub(super) fn parse_respelled<'t>(
        &'t self,
        text: &'t str,
        respelled: &str,
        origin: impl Fn(usize) -> usize,
        outline: &mut Outline,
    ) -> Option<Tree<'t>> {
        let copied = self.run_parser(respelled).and_then(|tree| self.copy(&tree, origin, outline));
        let nodes = copied.map_err(|fault| outline.fail(fault)).ok()?;
        Some(Tree { grammar: self, text, nodes })
    }

    fn run_parser(&self, text: &str) -> Result<tree_sitter::Tree, Fault> {
        let mut parser = Parser::new();
        parser.set_language(&self.language).map_err(|_| Fault::Internal)?;
        // Error recovery can take minutes. The limit counts work and not time, so that every
        // machine gives the same graph. The parser reports once in a hundred operations.
        let mut allowance = 1_000 + text.len() / 8;
        let mut progress = |_: &ParseState| {
            allowance -= 1;
            if allowance == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut input = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
        let options = ParseOptions::new().progress_callback(&mut progress);
        parser.parse_with_options(&mut input, None, Some(options)).ok_or(Fault::TooHard)
    }

    fn copy(
        &self,
        tree: &tree_sitter::Tree,
        origin: impl Fn(usize) -> usize,
        outline: &mut Outline,
    ) -> Result<Vec<Entry>, Fault> {
        let mut nodes: Vec<Entry> = Vec::with_capacity(tree.root_node().descendant_count());
        let (mut cursor, mut open) = (tree.walk(), Vec::new());
        loop {
            let node = cursor.node();
            if !node.is_extra() || node.is_error() {
                let index = nodes.len();
                nodes.push(Entry {
                    kind: node.kind_id(),
                    field: cursor.field_id().map_or(0, u16::from),
                    is_named: node.is_named(),
                    start: origin(node.start_byte()) as u32,
                    end: origin(node.end_byte()) as u32,
                    next: index as u32 + 1,
                });
                if node.child_count() > 0 && cursor.goto_first_child() {
                    open.push(index);
                    if open.len() > DEEPEST {
                        return Err(Fault::TooDeep);
                    }
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some(parent) = open.pop() else {
                    first_error(tree).into_iter().for_each(|at| outline.syntax_error(origin(at)));
                    return Ok(nodes);
                };
                nodes[parent].next = nodes.len() as u32;
                cursor.goto_parent();
            }
        }
    }
}

fn first_error(tree: &tree_sitter::Tree) -> Option<usize> {
    let mut node = Some(tree.root_node()).filter(tree_sitter::Node::has_error)?;
    while let Some(child) = node.children(&mut node.walk()).find(tree_sitter::Node::has_error) {
        node = child;
    }
    Some(node.start_byte())
}

impl Tree<'_> {
    pub(super) fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }
}

impl<'t> Node<'t> {
    pub(super) fn kind(self) -> &'t str {
        self.tree.grammar.kinds.get(usize::from(self.entry().kind)).map_or("ERROR", String::as_str)
    }

    /// The field of its parent that it fills, or nothing.
    pub(super) fn field_name(self) -> &'t str {
        self.tree.grammar.fields.get(usize::from(self.entry().field)).map_or("", String::as_str)
    }

    pub(super) fn text(self) -> &'t str {
        self.tree.text.get(self.span()).unwrap_or_default()
    }

    pub(super) fn start(self) -> usize {
        self.entry().start as usize
    }

    pub(super) fn span(self) -> Range<usize> {
        self.start()..self.entry().end as usize
    }

    /// Its children, keywords and punctuation included.
    pub(super) fn tokens(self) -> impl Iterator<Item = Self> + Clone {
        let within =
            move |index: u32| (index < self.entry().next).then_some(Self { index, ..self });
        std::iter::successors(within(self.index + 1), move |child| within(child.entry().next))
    }

    /// Its named children.
    pub(super) fn children(self) -> impl Iterator<Item = Self> + Clone {
        self.tokens().filter(|child| child.entry().is_named)
    }

    pub(super) fn fields(self, name: &'static str) -> impl Iterator<Item = Self> {
        self.tokens().filter(move |child| child.field_name() == name)
    }

    pub(super) fn field(self, name: &'static str) -> Option<Self> {
        self.fields(name).next()
    }

    /// The text of a field, which is empty if there is none.
    pub(super) fn text_of(self, field: &'static str) -> &'t str {
        self.field(field).map_or("", Self::text)
    }

    /// Its first child of this kind, named or not.
    pub(super) fn child(self, kind: &str) -> Option<Self> {
        self.tokens().find(|child| child.kind() == kind)
    }

    fn entry(self) -> &'t Entry {
        &self.tree.nodes[self.index as usize]
    }
}
