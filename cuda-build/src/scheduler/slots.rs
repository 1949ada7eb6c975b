//! Permission to run one compiler, handed to the most urgent waiter.

use super::memory;
use jobserver::{Acquired, Client, HelperThread};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

/// Free memory under which no further compiler starts.
const MEMORY_TO_START: u64 = 768 << 20;

static JOBSERVER: LazyLock<Option<Client>> = LazyLock::new(|| {
    // SAFETY: the descriptors are checked to be open pipes, and this static takes them only once.
    unsafe { Client::from_env_ext(true) }.client.ok()
});

/// The job slots of one build. Under Cargo, each but the first is a token of its jobserver.
pub(crate) struct JobSlots {
    state: Arc<Mutex<SlotState>>,
    tokens: Option<HelperThread>,
    width: usize,
}

/// One running job. Dropping it lets the next one start.
pub(crate) struct JobSlot<'a> {
    slots: &'a JobSlots,
    ticket: u64,
}

#[derive(Default)]
struct SlotState {
    limit: usize,
    /// `None` without a jobserver.
    tokens: Option<Vec<Acquired>>,
    requested: usize,
    tickets: u64,
    waiting: BTreeMap<(Reverse<u64>, u64), Sender<u64>>,
    running: BTreeSet<u64>,
}

impl JobSlots {
    /// At most `width` slots, and no more than a jobserver in the environment grants.
    pub fn new(width: usize) -> io::Result<Self> {
        let tokens = JOBSERVER.is_some().then(Vec::new);
        let state =
            Arc::new(Mutex::new(SlotState { limit: width, tokens, ..SlotState::default() }));
        let shared = Arc::clone(&state);
        let receive = move |token: io::Result<Acquired>| {
            let mut state = shared.lock().unwrap();
            // A broken jobserver leaves the request open, and so one job at a time.
            if let Ok(token) = token {
                state.requested -= 1;
                state.tokens.get_or_insert_default().push(token);
                state.dispatch();
            }
        };
        let tokens = JOBSERVER.clone().map(|client| client.into_helper_thread(receive));
        Ok(Self { state, tokens: tokens.transpose()?, width })
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn acquire(&self, priority: u64) -> JobSlot<'_> {
        let (sender, granted) = mpsc::channel();
        self.update(|state| {
            state.tickets += 1;
            state.waiting.insert((Reverse(priority), state.tickets), sender);
        });
        loop {
            match granted.recv_timeout(Duration::from_secs(2)) {
                Ok(ticket) => return JobSlot { slots: self, ticket },
                // Memory that another process frees is announced by nobody.
                Err(RecvTimeoutError::Timeout) => self.update(|_| {}),
                Err(RecvTimeoutError::Disconnected) => {
                    unreachable!("a waiter leaves with a ticket")
                }
            }
        }
    }

    /// Waits for one slot, and adds others that are idle right now, up to `most` in all.
    pub fn acquire_up_to(&self, priority: u64, most: usize) -> Vec<JobSlot<'_>> {
        let idle = std::iter::from_fn(|| {
            let ticket = self.state.lock().unwrap().take_idle()?;
            Some(JobSlot { slots: self, ticket })
        });
        [self.acquire(priority)].into_iter().chain(idle).take(most).collect()
    }

    fn update(&self, change: impl FnOnce(&mut SlotState)) {
        let mut state = self.state.lock().unwrap();
        change(&mut state);
        state.dispatch();
        if let Some(tokens) = &self.tokens {
            let wanted = state.waiting.len().min(state.limit.saturating_sub(state.running.len()));
            while state.requested < wanted {
                state.requested += 1;
                tokens.request_token();
            }
        }
    }
}

impl SlotState {
    /// Starts the waiters that may start, and returns the tokens that nothing uses.
    fn dispatch(&mut self) {
        while !self.waiting.is_empty() && self.has_room() {
            if let Some((_, waiter)) = self.waiting.pop_first() {
                self.tickets += 1;
                self.running.insert(self.tickets);
                _ = waiter.send(self.tickets);
            }
        }
        if let Some(tokens) = &mut self.tokens {
            tokens.truncate(self.running.len().saturating_sub(1));
        }
    }

    /// The ticket of a slot that nothing waits for, if there is one.
    fn take_idle(&mut self) -> Option<u64> {
        if !self.waiting.is_empty() || self.running.len() >= self.limit {
            return None;
        }
        if let Some(tokens) = &mut self.tokens {
            tokens.push(JOBSERVER.as_ref()?.try_acquire().ok()??);
        }
        let ticket = self.has_room().then(|| {
            self.tickets += 1;
            self.running.insert(self.tickets);
            self.tickets
        });
        self.dispatch();
        ticket
    }

    fn has_room(&self) -> bool {
        let running = self.running.len();
        running == 0
            || (running < self.limit
                && self.tokens.as_ref().is_none_or(|tokens| running <= tokens.len())
                && memory::available().is_none_or(|bytes| bytes >= MEMORY_TO_START))
    }
}

impl JobSlot<'_> {
    /// Whether this job started last of several, and so loses least by starting again.
    pub fn is_youngest_of_several(&self) -> bool {
        let running = &self.slots.state.lock().unwrap().running;
        running.len() > 1 && running.last() == Some(&self.ticket)
    }

    /// Allows fewer jobs from now on, because memory ran out. False if this one ran alone, by rule.
    pub fn back_off(&self) -> bool {
        let mut state = self.slots.state.lock().unwrap();
        let lowered = state.limit.min(state.running.len()).saturating_sub(1).max(1);
        std::mem::replace(&mut state.limit, lowered) > 1 || state.running.len() > 1
    }
}

impl Drop for JobSlot<'_> {
    fn drop(&mut self) {
        self.slots.update(|state| _ = state.running.remove(&self.ticket));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_gets_only_the_slots_that_are_idle() {
        let slots = JobSlots::new(4).unwrap();
        // The test may run under a jobserver, whose tokens it cannot count on.
        slots.state.lock().unwrap().tokens = None;
        let other = slots.acquire(0);
        assert_eq!(slots.acquire_up_to(0, 8).len(), 3);
        drop(other);
        assert_eq!(slots.acquire_up_to(0, 2).len(), 2);
    }

    #[test]
    fn the_most_urgent_waiter_starts_first() {
        let slots = JobSlots::new(1).unwrap();
        let order = Mutex::new(Vec::new());
        let first = slots.acquire(0);
        std::thread::scope(|scope| {
            for priority in [2, 9, 5] {
                let slots = &slots;
                let order = &order;
                scope.spawn(move || {
                    let _slot = slots.acquire(priority);
                    order.lock().unwrap().push(priority);
                });
            }
            while slots.state.lock().unwrap().waiting.len() < 3 {
                std::thread::yield_now();
            }
            drop(first);
        });
        assert_eq!(*order.lock().unwrap(), [9, 5, 2]);
    }
}
