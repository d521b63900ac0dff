//! A switch that stops supervised processes.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

type Listener = dyn Fn() + Send + Sync;

/// Stops every process that is supervised with it, with a clone of it, or with a child of it.
#[derive(Clone, Default)]
pub struct Cancel(Arc<Mutex<State>>);

/// Keeps a listener of a [`Cancel`] alive.
#[must_use]
pub struct Listening {
    _listener: Arc<Listener>,
}

#[derive(Default)]
struct State {
    is_cancelled: bool,
    listeners: Vec<Weak<Listener>>,
    /// The parent, and the listener by which it reaches this child.
    parent: Option<(Cancel, Listening)>,
}

impl Cancel {
    /// Stops the processes that are running, and keeps new ones from starting.
    pub fn cancel(&self) {
        let listeners = {
            let mut state = self.state();
            state.is_cancelled = true;
            std::mem::take(&mut state.listeners)
        };
        listeners.iter().filter_map(Weak::upgrade).for_each(|listener| listener());
    }

    /// Whether [`cancel`](Self::cancel) was called on it or on a parent.
    pub fn is_cancelled(&self) -> bool {
        self.state().is_cancelled
    }

    /// A switch that is thrown with this one, and can be thrown alone.
    pub fn child(&self) -> Self {
        let child = Self::default();
        let weak = Arc::downgrade(&child.0);
        let listener = self.listen(move || weak.upgrade().map(Self).iter().for_each(Self::cancel));
        child.state().parent = Some((self.clone(), listener));
        child
    }

    /// Calls `listener` on cancellation, unless the returned handle is dropped first.
    pub fn listen(&self, listener: impl Fn() + Send + Sync + 'static) -> Listening {
        let listener: Arc<Listener> = Arc::new(listener);
        let mut state = self.state();
        if state.is_cancelled {
            // The listener may use this switch.
            drop(state);
            listener();
        } else {
            state.listeners.retain(|known| known.strong_count() > 0);
            state.listeners.push(Arc::downgrade(&listener));
        }
        Listening { _listener: listener }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Cancel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cancel").field(&self.is_cancelled()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::Cancel;

    #[test]
    fn cancelling_reaches_down_and_never_up() {
        let run = Cancel::default();
        let (one, other) = (run.child(), run.child().child());
        one.cancel();
        assert!(!run.is_cancelled() && !other.is_cancelled());
        run.cancel();
        assert!(other.is_cancelled() && run.child().is_cancelled());
    }

    #[test]
    fn a_late_listener_may_use_the_switch() {
        let (cancel, heard) = (Cancel::default(), Cancel::default());
        cancel.cancel();
        let (switch, note) = (cancel.clone(), heard.clone());
        let _listening = cancel.listen(move || {
            if switch.is_cancelled() {
                note.cancel()
            }
        });
        assert!(heard.is_cancelled());
    }
}
