//! Random C++ files, split and held against plain nvcc.
