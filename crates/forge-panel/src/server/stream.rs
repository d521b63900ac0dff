//! Tells a page that there is something new, as server-sent events.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use hyper::body::{Body, Bytes, Frame};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Interval, MissedTickBehavior};

use super::Site;

/// However busy the run, a page is told no more often.
const PACE: Duration = Duration::from_millis(250);

pub(super) struct Stream {
    site: Arc<Site>,
    ticks: Interval,
    told: String,
    _place: OwnedSemaphorePermit,
}

impl Stream {
    /// There is none while as many are open as may be.
    pub(super) fn open(site: Arc<Site>) -> Option<Self> {
        let place = Arc::clone(&site.streams).try_acquire_owned().ok()?;
        let mut ticks = tokio::time::interval(PACE);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Some(Self { site, ticks, told: String::new(), _place: place })
    }
}

impl Body for Stream {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        loop {
            ready!(self.ticks.poll_tick(context));
            let revision = self.site.panel.revision();
            if revision != self.told {
                self.told = revision;
                return Poll::Ready(Some(Ok(Frame::data(
                    format!("data: {}\n\n", self.told).into(),
                ))));
            }
        }
    }
}
