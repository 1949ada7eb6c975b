// Names and types that Rust cannot take over as they stand.

constexpr int N = -2;

enum Flags { None = 0, Read = 1, Write = 2, Default = Read, Invalid = -1 };
union Bits { float real; unsigned whole; };
struct Packed { unsigned low : 4, high : 4; };
struct Base { short type; };
struct Derived : Base { char type; struct { int inner; }; alignas(16) char self; Bits bits; };
struct Node { Node* next; int value; };
struct Wide { int values[100]; int k, K; };
namespace left { struct Same { int x; }; }
namespace right { struct Same { float x; }; }
struct Incomplete;
enum class Format : short { E4M3, E5M2 };

__global__ void match(int* in, int stream, int launch, int kernel, int N, int Flags, int, int self) {
    *in = stream + 10 * launch + 100 * kernel + 1000 * N + 10000 * Flags + 100000 * self;
}

namespace mod {
__global__ void unpack(int* out, Flags flags, Packed packed, Derived derived, const Wide& wide, int (*rows)[2]) {
    int values[] = {flags, (int)packed.high, derived.Base::type, derived.type, derived.inner, derived.self, (int)derived.bits.whole, wide.K, rows[1][1]};
    for (int value : values) *out++ = value;
}
}

__global__ void sum_list(int* out, Node head, Wide wide) { *out = head.value + head.next->value + wide.values[99] + wide.K; }
__global__ void namesakes(left::Same, right::Same, Incomplete*, void (*callback)(), Format) {}

// Debug information spells both instantiations with the typedef.
template <int Count, class T> __global__ void zero(T* out) { out[Count] = 0; }
template <class Params> void start() {
    using Element = typename Params::Element;
    auto kernel = zero<1, Element>;
    cudaLaunchKernel((void*)kernel, 1, 1, nullptr, 0, 0);
}
template <class T> struct Of { using Element = T; };
template void start<Of<float>>();
template void start<Of<int>>();
