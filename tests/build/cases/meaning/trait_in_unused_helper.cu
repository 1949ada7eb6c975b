// k stores 111, and the file is still split: only a helper's body is needed again.
struct Late;
template<class T, class = void> struct Complete { static constexpr int value = 111; };
template<class T> struct Complete<T, decltype(void(sizeof(T)))> { static constexpr int value = 222; };
__device__ int unused() { return Complete<Late>::value; }
struct Late { int x; };
extern "C" __global__ void k(int* o) { *o = Complete<Late>::value; }
extern "C" __global__ void other(int* o) { *o = 0; }
