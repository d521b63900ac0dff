//! Works out which absolute paths in a plan mean the repository, wherever the plan was written.

use std::collections::BTreeSet;
use std::path::Path;

use crate::{AuthorRoots, PLANNING_DIR};

/// This checkout, and every other place that the plans of a phase use as if it were this checkout.
///
/// One author wrote them all, so a root that one plan gives away holds for the others.
pub(super) fn find<'a>(
    checkout: &Path,
    plans: impl Iterator<Item = (&'a Path, &'a str)>,
) -> AuthorRoots {
    let pattern = regex!(
        r#"(?xm) (?:\b(?:cd|pushd)|\bgit\ -C|--prefix|--cwd)\ +(?:
            "((?:/|[A-Z]:/|\$HOME/)[^"\n]+)" | '(/[^'\n]+)' | ((?:~|[A-Z]:|\$HOME)?/(?:\\\ |[^\s;&|<>)`"'])+) )
        | (?:^|[\s"'`(=@>,])(/[\w.@+-]+(?:/[\w.@+\[\]-]+)+)"#
    );
    let mut found = BTreeSet::new();
    for (file, text) in plans {
        for mention in pattern.captures_iter(text) {
            let Some(path) = (1..=4).find_map(|group| mention.get(group)) else { continue };
            let (entered, before) = (mention.get(4).is_none(), &text[..path.start()]);
            let path = path.as_str().trim_end_matches(['/', '.', ',']);
            found.extend(Mention { checkout, text, path, entered }.root(file, before));
        }
    }
    // A folder inside a root is not a root of its own.
    let is_outermost = |root: &&&str| {
        !found.iter().any(|outer| *root != outer && Path::new(root).starts_with(outer))
    };
    let roots = found.iter().filter(is_outermost).map(|root| (*root).to_owned());
    AuthorRoots::new(roots.chain([checkout.to_string_lossy().into_owned()]))
}

struct Mention<'a> {
    checkout: &'a Path,
    text: &'a str,
    path: &'a str,
    /// Whether the plan changes into it.
    entered: bool,
}

impl<'a> Mention<'a> {
    fn root(&self, plan_file: &Path, before: &str) -> Option<&'a str> {
        let path = self.path;
        // On this machine, another clone or a link to this one holds the same plan.
        if let Some((clone, _)) =
            self.splits().find(|(root, _)| Path::new(root).join(plan_file).is_file())
        {
            return Some(clone);
        }
        let is_system = regex!(
            r"^/(usr|etc|bin|sbin|lib|dev|proc|sys)/|/\.(claude|codex|gemini|config|cache|cargo|local)/"
        );
        let is_scratch = regex!(r"^(/private)?(/var)?/tmp/").is_match(path);
        let made_by_plan = is_scratch && before.contains(path);
        let is_here = Path::new(path).exists() || regex!(r"^(~|\$HOME)/\.").is_match(path);
        if is_here || is_system.is_match(path) || made_by_plan {
            return None;
        }
        // Anything else may be a URL's path, unless it lies where people keep their projects.
        let is_personal =
            regex!(r"^(~|/(Users|home|root|Volumes|mnt|workspaces?))/").is_match(path);
        if !self.entered && !is_personal {
            return None;
        }
        let is_home = |root: &str| {
            regex!(r"^(~|\$HOME|/root|([A-Z]:)?(/(Users|home)(/[^/]+)?)?)$").is_match(root)
        };
        let candidates = || self.splits().filter(|(root, _)| !is_home(root));
        let named_like_ours =
            candidates().find(|(root, _)| Path::new(root).file_name() == self.checkout.file_name());
        let ours =
            || candidates().find(|(_, rest)| !rest.is_empty() && self.is_in_repository(rest));
        named_like_ours.or_else(ours).map(|(root, _)| root).or(self.entered.then_some(path))
    }

    /// Each way of cutting the path into a root and the rest, shortest root first.
    fn splits(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let path = self.path;
        let cuts = path.match_indices('/').filter(|(at, _)| *at > 0);
        cuts.map(move |(at, _)| (&path[..at], &path[at + 1..])).chain([(path, "")])
    }

    /// Whether `rest` exists in the checkout, or the plan also names it from the root.
    fn is_in_repository(&self, rest: &str) -> bool {
        let named = self.text.match_indices(rest).any(|(at, _)| {
            let after = &self.text[at + rest.len()..];
            self.text[..at].ends_with([' ', '\n', '>', '`', '"', '@', '[', ','])
                && (after.starts_with('/') || !self.entered && rest.contains('.'))
        });
        named || rest.starts_with(PLANNING_DIR) || self.checkout.join(rest).exists()
    }
}
