//! Works out which absolute paths in a plan mean the repository, wherever the plan was written.

use std::path::Path;

use crate::{AuthorRoots, PLANNING_DIR};

/// This checkout, and every other place that `text` uses as if it were this checkout.
pub(super) fn find(checkout: &Path, plan_file: &Path, text: &str) -> AuthorRoots {
    let mut roots = vec![checkout.to_string_lossy().into_owned()];
    let pattern = regex!(
        r#"(?m)(?:\b(?:cd|pushd) +(?:"(/[^"\n]+)"|'(/[^'\n]+)'|(~?/[^\s;&|<>)`"']+)))|(?:^|[\s"'`(=@>,])(/[\w.@+-]+(?:/[\w.@+\[\]-]+)+)"#
    );
    for found in pattern.captures_iter(text) {
        let Some(path) = (1..=4).find_map(|group| found.get(group)) else { continue };
        let entered = found.get(4).is_none();
        let mention = Mention {
            checkout,
            text,
            path: path.as_str().trim_end_matches(['/', '.', ',']),
            entered,
        };
        roots.extend(mention.root(plan_file, &text[..path.start()]).map(str::to_owned));
    }
    // A folder inside a root is not a root of its own.
    let all = roots.clone();
    roots.retain(|root| {
        root == &all[0]
            || !all.iter().any(|outer| root != outer && Path::new(root).starts_with(outer))
    });
    AuthorRoots::new(roots)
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
        if Path::new(path).exists() || is_system.is_match(path) || made_by_plan {
            return None;
        }
        // Anything else may be a URL's path, unless it lies where people keep their projects.
        let is_personal =
            regex!(r"^(~|/(Users|home|root|Volumes|mnt|workspaces?))/").is_match(path);
        if !self.entered && !is_personal {
            return None;
        }
        let is_home = |root: &str| regex!(r"^(~|/root|/(Users|home)(/[^/]+)?)$").is_match(root);
        let candidates = || self.splits().filter(|(root, _)| !is_home(root));
        let ours = candidates().find(|(_, rest)| !rest.is_empty() && self.is_in_repository(rest));
        let named_like_ours = || {
            candidates()
                .filter(|(root, _)| Path::new(root).file_name() == self.checkout.file_name())
                .last()
        };
        ours.or_else(named_like_ours).map(|(root, _)| root).or(self.entered.then_some(path))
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
