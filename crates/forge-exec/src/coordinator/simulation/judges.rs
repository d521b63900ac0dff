//! Reviewers that answer at random.

use fastrand::Rng;
use forge_core::Script;
use forge_core::review::{Concern, Fate, Gravity, RedTest};
use forge_journal::{Advice, Disposal, Judge, TaskEvent, Trial};

use crate::answers::review::docket;
use crate::order::{ConsultOrder, TrialOrder};

pub(super) fn advise(rng: &mut Rng, order: &ConsultOrder) -> Advice {
    let (review, docket) = (&order.review, docket(&order.review, order.judge));
    let mut sort = |fates: &[Fate]| {
        docket.iter().map(|it| dispose(&it.id, fates[rng.usize(..fates.len())])).collect()
    };
    let advice = match order.judge {
        Judge::Triage => {
            Advice::Sorted { verdicts: sort(&[Fate::Accepted, Fate::Accepted, Fate::Rejected]) }
        }
        Judge::Ruling => Advice::Sorted { verdicts: sort(&[Fate::Parked, Fate::Escalated]) },
        Judge::Reproduce => {
            let test = RedTest { command: Script::new("x"), files: Vec::new() };
            let trials =
                docket.iter().map(|it| Trial { finding: it.id.clone(), test: test.clone() });
            Advice::Tests { trials: trials.collect(), verdicts: Vec::new() }
        }
        _ => {
            let mut new = Concern::new(Gravity::Important, None, None, order.number.to_string());
            new.id = format!("F{}", order.number);
            let findings = review
                .with(Fate::Accepted)
                .cloned()
                .chain([new.clone(), new])
                .filter(|_| rng.u8(..3) == 0);
            let mut findings: Vec<_> = findings.collect();
            findings.dedup();
            Advice::Reviewed { criteria: Vec::new(), findings }
        }
    };
    if rng.u8(..5) == 0 { Advice::Malformed { errors: String::new() } } else { advice }
}

pub(super) fn try_tests(rng: &mut Rng, order: &TrialOrder) -> TaskEvent {
    let (red, green): (Vec<_>, Vec<_>) =
        order.trials.iter().map(|it| it.finding.clone()).partition(|_| rng.bool());
    TaskEvent::TestsTried {
        red,
        verdicts: green.iter().map(|id| dispose(id, Fate::Deferred)).collect(),
    }
}

fn dispose(finding: &str, fate: Fate) -> Disposal {
    Disposal { finding: finding.to_owned(), fate, reason: String::new() }
}
