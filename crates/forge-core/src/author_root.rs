//! Absolute paths into the checkout in which a plan was written, and their place in a worktree.

use std::path::Path;

use crate::Script;
use crate::text::shell_quote;

/// The absolute paths that stand for the repository's root in a plan.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AuthorRoots(Vec<String>);

impl AuthorRoots {
    /// Takes each of `roots` as a name of the repository's root.
    pub fn new(roots: impl IntoIterator<Item = String>) -> Self {
        let mut roots: Vec<String> = roots.into_iter().filter(|root| root.len() > 1).collect();
        roots.sort_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
        roots.dedup();
        Self(roots)
    }

    /// Points the paths in `text` at `worktree`.
    pub fn map_text(&self, text: &str, worktree: &Path) -> String {
        self.replace(text, |_| worktree.to_string_lossy().into_owned())
    }

    /// Points the paths in `script` at `worktree`, quoted to suit the place where each stands.
    pub fn map_script(&self, script: &Script, worktree: &Path) -> Script {
        let quoted = shell_quote(&worktree.to_string_lossy());
        Script::new(self.replace(script.as_str(), |before| match open_quote(before) {
            Some(quote) if quoted.starts_with('\'') => format!("{quote}{quoted}{quote}"),
            _ => quoted.clone(),
        }))
    }

    /// `path` from the repository's root, if it lies in the author's checkout.
    pub(crate) fn relative<'a>(&self, path: &'a str) -> &'a str {
        let inside = |root: &String| path.strip_prefix(root.as_str())?.strip_prefix('/');
        self.0.iter().find_map(inside).unwrap_or(path)
    }

    fn replace(&self, text: &str, with: impl Fn(&str) -> String) -> String {
        let is_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
        let mut mapped = String::new();
        let mut copied = 0;
        for (at, _) in text.match_indices(|c: char| "/~$".contains(c) || c.is_ascii_uppercase()) {
            let before = &text[..at];
            if at < copied || before.ends_with(|c| is_name(c) || ".~}".contains(c)) {
                continue;
            }
            let ends_there =
                |rest: &str| !rest.strip_prefix('.').unwrap_or(rest).starts_with(is_name);
            let root =
                self.0.iter().find(|root| text[at..].strip_prefix(*root).is_some_and(ends_there));
            if let Some(root) = root {
                mapped.push_str(&text[copied..at]);
                mapped.push_str(&with(before));
                copied = at + root.len();
            }
        }
        mapped + &text[copied..]
    }
}

/// The quote that is open at the end of `shell`.
fn open_quote(shell: &str) -> Option<char> {
    let mut open = None;
    let mut chars = shell.chars();
    while let Some(c) = chars.next() {
        match (open, c) {
            (None | Some('"'), '\\') => drop(chars.next()),
            (None, '\'' | '"') => open = Some(c),
            (Some(quote), _) if quote == c => open = None,
            _ => {}
        }
    }
    open
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_roots_are_mapped() {
        let roots = AuthorRoots::new(["/home/a/app".to_owned()]);
        assert_eq!(
            roots.map_text(
                "/home/a/app/x /home/a/app2 /mnt/home/a/app /home/a/app.git (/home/a/app).",
                Path::new("/w")
            ),
            "/w/x /home/a/app2 /mnt/home/a/app /home/a/app.git (/w)."
        );
    }

    #[test]
    fn a_worktree_with_shell_characters_stays_one_word() {
        let roots = AuthorRoots::new(["/app".to_owned()]);
        let script =
            roots.map_script(&Script::new(r#"ls /app/a "/app/b" '/app/c'"#), Path::new("/w $x"));
        assert_eq!(script.commands(), [["ls", "/w $x/a", "/w $x/b", "/w $x/c"]]);
        assert!(script.as_str().contains(r#"""'/w $x'"/b""#));
    }
}
