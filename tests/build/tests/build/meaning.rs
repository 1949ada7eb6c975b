//! Splitting never changes what a kernel means. Each file in `cases/meaning` states what is right.
