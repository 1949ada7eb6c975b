// Takes the place of the CUDA runtime. For each use of a kernel or variable it prints the symbol under which
// that was registered, and the sum of the bytes of its fatbin.
#include <cstdio>
#include <cstdlib>
#include <cstring>

struct Wrapper { int magic, version; const unsigned char* data; void* unused; };
struct Fatbin { unsigned long sum; bool is_complete; };
struct Registered { const void* address; const char* symbol; Fatbin* fatbin; };

static Registered registered[256];
static int count;

static void add(Fatbin* fatbin, const void* address, const char* symbol) {
  if (fatbin->is_complete) abort();
  registered[count++] = {address, symbol, fatbin};
}

static int use(const char* verb, const void* address) {
  for (int i = 0; i < count; i++) {
    if (registered[i].address != address || !registered[i].fatbin->is_complete) continue;
    printf("%s %s in %lu\n", verb, registered[i].symbol, registered[i].fatbin->sum);
    return fflush(stdout);
  }
  printf("%s something that is not registered\n", verb);
  return 98;
}

extern "C" {
Fatbin* __cudaRegisterFatBinary(const Wrapper* wrapper) {
  if (wrapper->magic != 0x466243b1 || wrapper->version != 1 || (unsigned long)wrapper->data % 8 != 0) abort();
  unsigned long size, sum = 0;
  memcpy(&size, wrapper->data + 8, sizeof size);
  for (unsigned long i = 0; i < 16 + size; i++) sum += wrapper->data[i];
  return new Fatbin{sum, false};
}
void __cudaRegisterFatBinaryEnd(Fatbin* fatbin) { fatbin->is_complete = true; }
void __cudaUnregisterFatBinary(Fatbin* fatbin) { printf("unregister %lu\n", fatbin->sum); }
void __cudaRegisterFunction(Fatbin* fatbin, const void* address, char*, const char* symbol) { add(fatbin, address, symbol); }
void __cudaRegisterVar(Fatbin* fatbin, const void* address, char*, const char* symbol) { add(fatbin, address, symbol); }
int __cudaInitModule() { return 0; }
int __cudaPushCallConfiguration() { return 0; }
int __cudaPopCallConfiguration() { return 0; }
int __cudaGetKernel(const char** handle, const char* address) { return *handle = address + 1, 0; }
int __cudaLaunchKernel(const char* handle) { return use("launch", handle - 1); }
int cudaLaunchKernel(const void* address) { return use("launch", address); }
int cudaFuncSetAttribute(const void* address) { return use("configure", address); }
int cudaMemcpyToSymbol(const void* address) { return use("write", address); }
int cudaGetLastError() { return 0; }
const char* cudaGetErrorName() { return ""; }
const char* cudaGetErrorString() { return ""; }
}
