//! nvcc's flags, in every spelling and from every source.
