//! Working together with cudarc: its streams, its memory in our wrappers, and our memory in its libraries.

mod our_memory;
mod streams;
mod their_memory;
