//! Which streams have work that uses a piece of memory.

use super::Held;
use crate::Result;
use crate::chain::Chain;
use crate::stream::{Queue, Target};
use std::ptr;

/// Orders the uses of some memory across streams.
///
/// Readers only ever add themselves, so two threads cannot hide each other's work. A writer holds
/// the only reference, so all earlier work is already queued when it waits for it.
pub(crate) struct Usage {
    /// The stream that wrote last.
    home: &'static Queue,
    /// The other streams that have read since. Each already follows that write.
    readers: Chain<&'static Queue>,
}

impl Usage {
    pub fn new(home: &'static Queue) -> Self {
        Self { home, readers: Chain::new() }
    }

    pub fn home(&self) -> &'static Queue {
        self.home
    }

    /// Puts `queue` behind the last write. Queue the work before this borrow ends.
    #[inline]
    pub fn read(&self, queue: &'static Queue) -> Result<()> {
        if ptr::eq(self.home, queue) { Ok(()) } else { self.read_elsewhere(queue) }
    }

    #[cold]
    fn read_elsewhere(&self, queue: &'static Queue) -> Result<()> {
        if !self.readers.iter().any(|&reader| ptr::eq(reader, queue)) {
            queue.target().follow(&self.home.target())?;
            self.readers.push(queue);
        }
        Ok(())
    }

    /// Puts `queue` behind every use so far. Queue the work before this borrow ends.
    #[inline]
    pub fn write(&mut self, queue: &'static Queue) -> Result<()> {
        let is_alone = ptr::eq(self.home, queue) && self.readers.iter().next().is_none();
        if is_alone { Ok(()) } else { self.move_to(queue) }
    }

    /// Lets a kernel on any kind of stream read `address`.
    #[inline]
    pub fn lend<'a>(&self, address: u64, stream: &'a Target<'a>) -> Result<Held<'a>> {
        match stream.queue {
            Some(queue) => self.read(queue).map(|()| Held::bare(address)),
            None => Held::visit(address, self.home.target(), stream),
        }
    }

    /// Lets a kernel on any kind of stream write `address`.
    #[inline]
    pub fn lend_mut<'a>(&mut self, address: u64, stream: &'a Target<'a>) -> Result<Held<'a>> {
        self.write(stream.queue.unwrap_or(self.home))?;
        self.lend(address, stream)
    }

    #[cold]
    fn move_to(&mut self, queue: &'static Queue) -> Result<()> {
        let users = std::iter::once(self.home).chain(self.readers.iter().copied());
        users
            .filter(|&user| !ptr::eq(user, queue))
            .try_for_each(|user| queue.target().follow(&user.target()))?;
        *self = Self::new(queue);
        Ok(())
    }
}
