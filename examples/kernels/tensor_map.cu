#include <cuda.h>

// Has the copy engine fetch the box of 4 by 2 floats whose corner is at (x, y).
__global__ void fetch_box(const __grid_constant__ CUtensorMap map, int x, int y, float* out) {
    __shared__ alignas(128) float box[8];
    __shared__ alignas(8) unsigned long long barrier;
    unsigned to = __cvta_generic_to_shared(box), done = __cvta_generic_to_shared(&barrier);
    asm volatile(
        "{ .reg .pred arrived;\n"
        "mbarrier.init.shared.b64 [%1], 1;\n"
        "fence.proxy.async;\n"
        "mbarrier.arrive.expect_tx.shared.b64 _, [%1], 32;\n"
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%2, {%3, %4}], [%1];\n"
        "wait: mbarrier.try_wait.parity.shared.b64 arrived, [%1], 0;\n"
        "@!arrived bra wait; }" ::"r"(to), "r"(done), "l"(&map), "r"(x), "r"(y)
        : "memory");
    for (int i = 0; i < 8; i++) out[i] = box[i];
}
