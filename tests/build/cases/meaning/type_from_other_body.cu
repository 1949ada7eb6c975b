// k takes (float*): `other` has instantiated the trait while Late was incomplete.
struct Late;
template<class T, class = void> struct Pick { using type = float; };
template<class T> struct Pick<T, decltype(void(sizeof(T)))> { using type = int; };
extern "C" __global__ void other(int* o) { *o = sizeof(Pick<Late>::type); }
struct Late { int x; };
extern "C" __global__ void k(Pick<Late>::type* o) { *o = 1; }
