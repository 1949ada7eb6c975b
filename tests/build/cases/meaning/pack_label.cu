// k stores 5.
void unused() {
#pragma pack(push, diag_records, 1)
}
struct S { char c; int x; };
#pragma pack(pop, diag_records)
extern "C" __global__ void k(int* o) { *o = sizeof(S); }
extern "C" __global__ void other(int* o) { *o = 0; }
