//! Which streams have work that uses a piece of memory.

use crate::Result;
use crate::chain::Chain;
use crate::stream::Queue;
use std::sync::Arc;

/// Orders the uses of some memory across streams.
///
/// Readers only ever add themselves, so two threads cannot hide each other's work. A writer holds
/// the only reference, so all earlier work is already queued when it waits for it.
pub(crate) struct Usage {
    /// The stream that wrote last.
    home: Arc<Queue>,
    /// The other streams that have read since. Each already follows that write.
    readers: Chain<Arc<Queue>>,
}

impl Usage {
    pub fn new(home: &Arc<Queue>) -> Self {
        Self { home: home.clone(), readers: Chain::new() }
    }

    pub fn home(&self) -> &Arc<Queue> {
        &self.home
    }

    /// Puts `queue` behind the last write. Queue the work before this borrow ends.
    #[inline]
    pub fn read(&self, queue: &Arc<Queue>) -> Result<()> {
        if Arc::ptr_eq(&self.home, queue) { Ok(()) } else { self.read_elsewhere(queue) }
    }

    fn read_elsewhere(&self, queue: &Arc<Queue>) -> Result<()> {
        if !self.readers.iter().any(|reader| Arc::ptr_eq(reader, queue)) {
            queue.follow(&self.home)?;
            self.readers.push(queue.clone());
        }
        Ok(())
    }

    /// Puts `queue` behind every use so far. Queue the work before this borrow ends.
    #[inline]
    pub fn write(&mut self, queue: &Arc<Queue>) -> Result<()> {
        let is_alone = Arc::ptr_eq(&self.home, queue) && self.readers.iter().next().is_none();
        if is_alone { Ok(()) } else { self.move_to(queue) }
    }

    fn move_to(&mut self, queue: &Arc<Queue>) -> Result<()> {
        let users = std::iter::once(&self.home).chain(self.readers.iter());
        users.filter(|user| !Arc::ptr_eq(user, queue)).try_for_each(|user| queue.follow(user))?;
        *self = Self::new(queue);
        Ok(())
    }
}
