//! `forge next`.

use super::Context;
use crate::args::Limits;
use crate::console::{BOLD, paint, plain};
use crate::exit::{Exit, Result};
use crate::settings;

pub(crate) fn next(context: &Context) -> Result<Exit> {
    let project = context.project()?;
    let next = project.next(&settings::options(project.root(), &Limits::default())?)?;
    context
        .console
        .result(&next, || format!("{}\n  {}", paint(BOLD, &next.next), plain(&next.reason)))?;
    Ok(Exit::Success)
}
