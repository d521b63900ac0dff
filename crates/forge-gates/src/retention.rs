//! Whether each new personal-data field is named in the retention policy.

mod category;
mod declaration;
mod migration;

use std::collections::HashSet;
use std::path::Path;

use forge_core::{FileChange, Finding};

pub(crate) use self::category::Category;
use crate::fresh::{Item, fresh};
use crate::role::{Role, live_code};
use crate::source::{Language, Source};

/// A longer name is no field's, and the bound keeps the search of the policy linear.
const LONGEST_NAME: usize = 64;

/// A declared field or column that holds personal data.
pub(crate) struct Field {
    pub name: String,
    pub line: usize,
    pub category: Category,
}

/// One finding for each personal-data field that `change` adds and `policy` does not name.
pub fn judge(change: &[FileChange], policy: &str) -> Vec<Finding> {
    let fields = new_fields(change);
    let mut unnamed: HashSet<_> = fields.iter().flatten().map(Item::identity).collect();
    strike_named(&mut unnamed, policy);
    let fields =
        change.iter().zip(&fields).flat_map(|(file, new)| new.iter().map(move |f| (file, f)));
    fields
        .filter(|(_, field)| unnamed.contains(&field.identity()))
        .map(|(file, Field { name, line, category })| {
            let message = format!(
                "the new field `{name}` holds {category}, and the retention policy does not name it"
            );
            file.finding("no-retention-policy", Some(*line), message)
        })
        .collect()
}

/// For each file, the personal-data fields that the change brings.
pub(crate) fn new_fields(change: &[FileChange]) -> Vec<Vec<Field>> {
    fresh(change, fields)
}

fn fields(path: &Path, text: &str) -> Vec<Field> {
    let is_graphql =
        path.extension().is_some_and(|e| e == "graphql" || e == "graphqls" || e == "gql");
    let language = if is_graphql { Some(Language::Python) } else { Language::of(path) };
    let Some(language) = language.filter(|_| Role::of(path) == Role::Code) else {
        return Vec::new();
    };
    let source = Source::new(text, language);
    let code = live_code(&source, language);
    let mut found = Vec::new();
    let mut declare = |declared: declaration::Declared<'_>| {
        let name = declared.name.as_str();
        if name.len() <= LONGEST_NAME
            && let Some(category) = Category::of(name, declared.owner, declared.text)
        {
            found.push((declared.offset + declared.name.start(), name.to_owned(), category));
        }
    };
    match language {
        // GraphQL has Python's comments and strings, but braces.
        Language::Python if !is_graphql => declaration::indented(&code, &mut declare),
        Language::Sql | Language::Hash => {}
        _ => declaration::braced(&code, language, &mut declare),
    }
    migration::columns(&source, &code, language, &mut declare);
    found.sort_by_key(|(offset, ..)| *offset);
    found.dedup_by_key(|(offset, ..)| *offset);
    let breaks: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line = |offset| breaks.partition_point(|at| *at < offset) + 1;
    found.into_iter().map(|(at, name, category)| Field { name, line: line(at), category }).collect()
}

/// Removes the names that `policy` has as one word, or as a run of words within a phrase.
fn strike_named(names: &mut HashSet<String>, policy: &str) {
    for phrase in regex!(r"\w+(?:(?:-|\p{Zs}+|\p{Zs}*\r?\n\p{Zs}*)\w+)*").find_iter(policy) {
        let words = phrase.as_str().split(|c: char| c == '-' || c.is_whitespace()).map(plain);
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        for start in 0..words.len() {
            let mut name = String::new();
            for word in &words[start..] {
                if name.len() + word.len() > LONGEST_NAME {
                    break;
                }
                name += word;
                names.remove(&name);
            }
        }
    }
}

/// A name without its case and underscores.
fn plain(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

impl Item for Field {
    fn identity(&self) -> String {
        plain(&self.name)
    }

    fn line(&self) -> usize {
        self.line
    }
}
