// k may use 24 registers: `other` has instantiated the trait while Late was incomplete.
struct Late;
template<class T, class = void> struct Most { static constexpr int value = 24; };
template<class T> struct Most<T, decltype(void(sizeof(T)))> { static constexpr int value = 96; };
extern "C" __global__ void other(int* o) { *o = Most<Late>::value; }
struct Late { int x; };
extern "C" __global__ void __maxnreg__(Most<Late>::value) k(int* o) { *o = 1; }
