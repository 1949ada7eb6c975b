// Each macro turns on one kind of warning. With none, nvcc has nothing to say.
#if PREPROCESSOR
#warning look
#endif

struct Pair {
    int first, second;
#if REORDER
    __device__ Pair() : second(2), first(1) {}
#else
    __device__ Pair() : first(1), second(2) {}
#endif
};

[[deprecated]] inline __device__ int old() { return 1; }

extern "C" __global__ void
#if !UNBOUNDED
__launch_bounds__(32)
#endif
warn(int* p, Pair* pair) {
#if UNUSED
    int unused;
#endif
#if DEPRECATED
    p[1] = old();
#endif
#if LOCAL_MEMORY
    volatile int table[64];
    table[p[2]] = 1;
    p[3] = table[p[4]];
#endif
    *pair = Pair();
}
