//! Asks one agent of a review, in a copy of the change that is then thrown away.

use forge_agent::Report;
use forge_journal::{Advice, Event, Judge, Review, Subject, Task, TaskEvent};

use super::Tether;
use super::desk::{self, Desk};
use crate::order::{Answer, ConsultOrder};
use crate::prompt::review::Brief;
use crate::site::Site;
use crate::{Result, Seat, answers};

pub(super) fn consult(site: &Site, order: &ConsultOrder, tether: Tether) -> Result<Answer> {
    let ConsultOrder { plan, judge, review, subject, decisions, terms, .. } = order;
    let logs = site.store.consultation_logs(&plan.id, order.number);
    let desk = Desk::prepare(site, Seat::of(*judge), &subject.commit, logs, terms, tether)?;
    let brief =
        Brief { site, plan: Some(plan), guidance: &terms.guidance, decisions, review, subject };
    let prompt =
        brief.prompt(*judge, desk.bench.path(), review.faults.last().map(String::as_str))?;
    let report = desk.ask(Some(&plan.id), order.attempt, Brief::role(*judge), &prompt)?;
    let ended = Event::Task(plan.id.clone(), conclude(site, review, subject, *judge, &report));
    Ok(Answer { outage: desk::outage(&report), ..vec![ended].into() })
}

/// What came of a consultation that its run did not live to record. The agent must be dead.
pub(crate) fn recover_consultation(site: &Site, task: &Task) -> Result<Option<TaskEvent>> {
    let Some((judge, subject)) = task.review.asking.zip(task.review.subject.as_ref()) else {
        return Ok(None);
    };
    let logs = site.store.consultation_logs(&task.info.id, task.consultations);
    let report = desk::recover(site, Seat::of(judge), &logs)?;
    Ok(Some(conclude(site, &task.review, subject, judge, &report)))
}

fn conclude(
    site: &Site,
    review: &Review,
    subject: &Subject,
    judge: Judge,
    report: &Report,
) -> TaskEvent {
    let advice = match desk::interruption(report) {
        Some(reason) => Advice::CutOff { reason },
        None => answers::review::advice(site, review, subject, judge, report)
            .unwrap_or_else(|errors| Advice::Malformed { errors }),
    };
    TaskEvent::ConsultationEnded { usage: report.usage, advice }
}
