// k stores 111: `other` has instantiated the trait while Late was incomplete.
struct Late;
template<class T, class = void> struct Complete { static constexpr int value = 111; };
template<class T> struct Complete<T, decltype(void(sizeof(T)))> { static constexpr int value = 222; };
template<class T> struct Cached { static constexpr int value = Complete<T>::value; };
extern "C" __global__ void other(int* o) { *o = Cached<Late>::value; }
struct Late { int x; };
extern "C" __global__ void k(int* o) { *o = Cached<Late>::value; }
