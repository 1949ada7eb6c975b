/* Notes the launches that fail in a library, for the wrappers of `#[launcher]`, and stops each use of a
 * kernel that was left out. It follows `kernel_list.c`.
 *
 * Since a program keeps one of each definition, a launcher learns of failures in the other libraries that
 * it calls. CUDA's headers are not included: any pointer stands for any other, and `Dim` for `dim3`. */

typedef struct { unsigned x, y, z; } Dim;

enum { INVALID_DEVICE_FUNCTION = 98 };

/* As `Failure` in cuda-rt. */
typedef struct { const char *call, *name, *description, *left_out_by; } Failure;

/* This thread's first failed launch, and the number of wrappers that it is in. */
typedef struct { const char *call; unsigned status; int is_driver; const Kernel *left_out; } FailedLaunch;
SHARED __thread FailedLaunch cuda_build_1_failed_launch;
SHARED __thread int cuda_build_1_open_wrappers;

unsigned cudaGetLastError(void);
const char *cudaGetErrorName(unsigned);
const char *cudaGetErrorString(unsigned);

/* As `TakeFailure` in cuda-rt. */
SHARED unsigned cuda_build_1_take_failure(Failure *failure) {
  FailedLaunch first = cuda_build_1_failed_launch;
  unsigned last_error = cudaGetLastError();
  cuda_build_1_open_wrappers += failure ? -1 : 1;
  if (first.status == 0) {
    if (last_error == 0) return 0;
    first = (FailedLaunch){"a call of the CUDA runtime", last_error, 0, 0};
  }
  cuda_build_1_failed_launch = (FailedLaunch){0, 0, 0, 0};
  if (!failure) return 0;
  *failure = (Failure){first.call, 0, 0, 0};
  if (first.left_out) {
    failure->name = first.left_out->name;
    failure->left_out_by = first.left_out->left_out_by;
  } else if (!first.is_driver) {
    failure->name = cudaGetErrorName(first.status);
    failure->description = cudaGetErrorString(first.status);
  }
  return first.status;
}

/* Leaves the error for the wrapper. Without one, nothing might ever look at a status, so the process ends. */
__attribute__((unused, cold)) static unsigned refuse(Kernel *kernel, const char *call) {
  if (cuda_build_1_open_wrappers <= 0) {
    report(kernel);
    abort();
  }
  /* C++ sees the status of any other call, and may end the process before the wrapper can speak. */
  if (strcmp(call, "<<<...>>>") != 0 && is_first(kernel, REPORTED)) report(kernel);
  if (!cuda_build_1_failed_launch.left_out)
    cuda_build_1_failed_launch = (FailedLaunch){call, INVALID_DEVICE_FUNCTION, 0, kernel};
  return INVALID_DEVICE_FUNCTION;
}

/* The parameters of each kind of function, the same as arguments, and the kernel among them. */
#define CONFIGURATION (Dim a, Dim b, size_t c, void *d), (a, b, c, d), 0
#define KERNEL (void *a, Dim b, Dim c, void *d, size_t e, void *f), (a, b, c, d, e, f), a
#define KERNEL_EX (void *a, void *b, void *c), (a, b, c), b
#define GRAPH (void *a, void *b), (a, b), 0
#define SHAPE unsigned b, unsigned c, unsigned d, unsigned e, unsigned f, unsigned g, unsigned h
#define DRIVER_KERNEL (void *a, SHAPE, void *i, void *j, void *k), (a, b, c, d, e, f, g, h, i, j, k), 0
#define DRIVER_COOPERATIVE (void *a, SHAPE, void *i, void *j), (a, b, c, d, e, f, g, h, i, j), 0
#define DRIVER_KERNEL_EX (void *a, void *b, void *c, void *d), (a, b, c, d), 0
#define GETTER (void *a, void *b), (a, b), b
#define SET_CONFIG (void *a, int b), (a, b), a
#define SET_ATTRIBUTE (void *a, int b, int c), (a, b, c), a
#define PARAM_INFO (void *a, size_t b, void *c, void *d), (a, b, c, d), a
#define OCCUPANCY (void *a, void *b, int c, size_t d), (a, b, c, d), b
#define OCCUPANCY_WITH_FLAGS (void *a, void *b, int c, size_t d, unsigned e), (a, b, c, d, e), b
#define AVAILABLE_MEMORY (void *a, void *b, int c, int d), (a, b, c, d), b
/* The kernel is the first field of `cudaKernelNodeParams`. */
#define ADD_NODE (void *a, void *b, void *c, size_t d, void **e), (a, b, c, d, e), (e ? *e : 0)
#define SET_NODE (void *a, void **b), (a, b), (b ? *b : 0)
#define SET_EXEC_NODE (void *a, void *b, void **c), (a, b, c), (c ? *c : 0)

/* Each of the next three defines `hook`, which calls `function`. The build appends one for each function
 * that the library uses. */
#define LAUNCH_HOOK(hook, function, title, is_driver, kind) HOOK(hook, function, title, is_driver, 1, kind)

/* C++ may expect such a call to fail, so that alone is no failure of the launcher. */
#define QUERY_HOOK(hook, function, title, is_driver, kind) HOOK(hook, function, title, is_driver, 0, kind)

/* `<<<...>>>` gets a kernel's handle once, and launches that. One that was left out is its own handle. */
#define HANDLE_HOOK(hook, function, title, is_driver, kind) \
  unsigned function(void **, void *);                       \
  SHARED unsigned hook(void **handle, void *address) {      \
    if (!ask_for(address)) return function(handle, address); \
    *handle = address;                                      \
    return 0;                                               \
  }

#define HOOK(hook, function, title, is_driver, is_launch, parameters, arguments, kernel) \
  unsigned function parameters;                                                          \
  SHARED unsigned hook parameters {                                                      \
    Kernel *left_out = kernel ? ask_for(kernel) : 0;                                     \
    if (left_out) return refuse(left_out, title);                                        \
    unsigned status = function arguments;                                                \
    if (is_launch && status != 0 && cuda_build_1_failed_launch.status == 0)              \
      cuda_build_1_failed_launch = (FailedLaunch){title, status, is_driver, 0};          \
    return status;                                                                       \
  }

