//! `forge graph impact`.

use std::collections::HashSet;

use forge_core::text::{count, list};
use forge_graph::{Confirmer, Dependent, Impact, ImpactOptions};

use super::listing::{doubt, located};
use super::{Listing, Subject};
use crate::args::graph::ImpactArgs;
use crate::commands::change::{self, Range};
use crate::console::plain;
use crate::exit::Result;

/// Dependents further away than this are only counted.
const LISTED_DISTANCE: u32 = 3;

pub(super) fn impact(subject: &Subject, args: &ImpactArgs, text: Listing) -> Result<()> {
    let mut confirmer = args.confirm.then(|| Confirmer::new(subject.index.root()));
    let is_whole = text.is_whole || subject.console.is_json();
    let listed = (!is_whole).then_some(LISTED_DISTANCE);
    let impact = if args.names.is_empty() {
        of_change(subject, args, listed, confirmer.as_mut())?
    } else {
        let graph = subject.graph()?;
        graph.impact(
            &subject.select_all(&graph, &args.names)?,
            options(args, listed, confirmer.as_mut()),
        )
    };
    subject.console.diagnostics(&confirmer.map(|it| it.warnings()).unwrap_or_default());
    if args.tests {
        caveats(&impact)
            .iter()
            .for_each(|it| subject.console.note(plain(format_args!("note: {it}"))));
        if subject.console.is_json() {
            return subject.console.print_json(&serde_json::json!({"tests": impact.tests}));
        }
        return impact.tests.iter().try_for_each(|it| subject.console.print_line(&plain(&it.path)));
    }
    subject.console.result(&impact, || render(&impact, text))
}

fn options<'a>(
    args: &ImpactArgs,
    listed: Option<u32>,
    confirmer: Option<&'a mut Confirmer>,
) -> ImpactOptions<'a> {
    let mut options = ImpactOptions::default();
    (options.depth, options.listed, options.confirmer) = (args.depth, listed, confirmer);
    options
}

fn of_change(
    subject: &Subject,
    args: &ImpactArgs,
    listed: Option<u32>,
    mut confirmer: Option<&mut Confirmer>,
) -> Result<Impact> {
    let code = subject.checkout("name a symbol or a file; only a checkout has changes")?;
    let (repo, mut shown) = (code.repo(), Vec::new());
    let (mut snapshot, change) = match &args.range {
        Some(text) => {
            let range = Range::parse(repo, text)?;
            if let Some(head) = repo.head()?.filter(|_| args.confirm) {
                shown = code.uncommitted()?;
                shown.iter_mut().for_each(|file| file.after = file.before.take());
                shown.extend(repo.change(&head, &range.tip)?);
            }
            (code.at(&range.tip)?, range.change(repo)?)
        }
        None if args.staged => (code.index().snapshot()?, change::staged(repo)?),
        None => (code.index().snapshot()?, code.uncommitted()?),
    };
    for files in [&shown, &change] {
        confirmer.iter_mut().for_each(|confirmer| confirmer.apply(files));
    }
    snapshot.apply(&change)?;
    let after = snapshot.graph()?;
    snapshot.revert(&change)?;
    subject.mention_problems(&after);
    Ok(after.impact_of_change(&snapshot.graph()?, &change, options(args, listed, confirmer)))
}

fn render(impact: &Impact, mut text: Listing) -> String {
    text.list("Changed", &impact.changed, |place| located(place, None));
    text.list("Removed", &impact.removed, |place| located(place, None));
    for level in impact.dependents.chunk_by(|a, b| a.distance == b.distance) {
        text.list(format_args!("Distance {}: {}", level[0].distance, tally(level)), level, |it| {
            let via = it.via.split_once('#').map_or(&*it.via, |(_, name)| name);
            let mark = if it.confirmed { "  (confirmed)" } else { "" };
            let place = located(&it.place, it.line);
            format!("{place}  <- {via}{mark}{}", doubt(it.basis))
        });
    }
    if let Some(far) = &impact.unlisted {
        let (dependents, files) = (count(far.dependents, "dependent"), count(far.files, "file"));
        text.remark(format_args!(
            "Up to distance {}: {dependents} in {files} more (--all lists them)",
            far.distance
        ));
    }
    text.list("Ruled out by the language server", &impact.refuted, String::clone);
    text.list(
        format_args!("Tests to run: {}", count(impact.tests.len(), "file")),
        &impact.tests,
        |it| format!("{}  distance {}{}", it.path, it.distance, doubt(it.basis)),
    );
    let is_empty = impact.changed.is_empty() && impact.removed.is_empty();
    match (impact.dependents.is_empty() && !impact.truncated, impact.tests.is_empty()) {
        (true, _) if is_empty => text.remark("The change touches no code in the graph."),
        (true, true) => text.remark("Nothing in the graph depends on it, and no test reaches it."),
        (true, false) => text.remark("Nothing in the graph depends on it."),
        (false, true) if !impact.truncated => text.remark("No test reaches it."),
        (false, _) => {}
    }
    caveats(impact).iter().for_each(|caveat| text.remark(format_args!("Note: {caveat}.")));
    text.finish()
}

fn tally(dependents: &[Dependent]) -> String {
    let files: HashSet<_> = dependents.iter().map(|it| &it.place.path).collect();
    format!("{} in {}", count(dependents.len(), "dependent"), count(files.len(), "file"))
}

/// Why there may be more.
fn caveats(impact: &Impact) -> Vec<String> {
    let some = |items: Vec<String>| match items.len() {
        ..=5 => list(items),
        all => format!("{} and {} more", list(&items[..5]), all - 5),
    };
    let unplaced = impact
        .unplaced
        .iter()
        .map(|it| format!(".{} ({})", it.name, count(it.files as usize, "file")));
    let all = [
        (impact.truncated, "there are more dependents beyond --depth".to_owned()),
        (
            !impact.unplaced.is_empty(),
            format!("uses on values of unknown type are not counted: {}", some(unplaced.collect())),
        ),
        (
            !impact.unread.is_empty(),
            format!("the graph cannot tell all that depends on {}", some(impact.unread.clone())),
        ),
    ];
    all.into_iter().filter_map(|(applies, caveat)| applies.then_some(caveat)).collect()
}
