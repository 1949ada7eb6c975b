/* Knows the kernels of all libraries by their functions in host code. It adds each that C++ asks for to
 * the list that CUDA_RT_RECORD names, and tells which of them the build left out.
 *
 * Each library has a copy. All definitions are weak, so a program keeps one of each. The `1` in the names
 * is their version. */

#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* For `getline`. */
#endif
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHARED __attribute__((weak))

/* Each object has a table of these. `left_out_by` is null for a kernel that can be launched. */
typedef struct Kernel {
  const void *address;
  const char *name, *left_out_by;
  struct Kernel *next;
  int flags;
} Kernel;

enum { RECORDED = 1, REPORTED = 2 };
enum { BUCKETS = 1021 };

/* A hash table by address. Only constructors write to it. */
SHARED Kernel *cuda_build_1_kernels[BUCKETS];
/* Zero if no kernel was left out and none is recorded, so that a launch needs no lookup. */
SHARED int cuda_build_1_checks_kernels;

static Kernel **bucket(const void *address) {
  return &cuda_build_1_kernels[(size_t)address % BUCKETS];
}

static const char *record_path(void) {
  const char *path = getenv("CUDA_RT_RECORD");
  return path && *path ? path : 0;
}

/* Whether this is the first call for `kernel` and `flag`, on any thread. */
static int is_first(Kernel *kernel, int flag) {
  return !(__atomic_load_n(&kernel->flags, __ATOMIC_RELAXED) & flag) &&
         !(__atomic_fetch_or(&kernel->flags, flag, __ATOMIC_RELAXED) & flag);
}

SHARED void cuda_build_1_add_kernels(Kernel *kernels, int count) {
  if (record_path()) cuda_build_1_checks_kernels = 1;
  for (Kernel *kernel = kernels; kernel < kernels + count; kernel++) {
    if (kernel->left_out_by) cuda_build_1_checks_kernels = 1;
    kernel->next = *bucket(kernel->address);
    *bucket(kernel->address) = kernel;
  }
}

/* Adds the line `name` to `list` unless it is there. Zero if that fails. */
static int append(FILE *list, const char *name) {
  char *line = 0;
  size_t capacity = 0;
  int is_listed = 0, ends_in_newline = 1;
  rewind(list);
  for (ssize_t length; !is_listed && (length = getline(&line, &capacity, list)) > 0;) {
    ends_in_newline = line[length - 1] == '\n';
    line[strcspn(line, "\r\n")] = 0;
    is_listed = strcmp(line, name) == 0;
  }
  free(line);
  return is_listed || fprintf(list, "%s%s\n", ends_in_newline ? "" : "\n", name) > 0;
}

static void record(const char *name) {
  const char *path = record_path();
  if (!path) return;
  FILE *list = fopen(path, "a+");
  int is_added = list && append(list, name);
  if ((list && fclose(list) != 0) || !is_added)
    fprintf(stderr, "CUDA_RT_RECORD: cannot add `%s` to %s: %s\n", name, path, strerror(errno));
}

/* Records the kernel with this function in host code, and returns it if it was left out. Files can share
 * the function of a template, and then it is enough that one of them has the kernel. */
static inline Kernel *ask_for(const void *address) {
  if (!cuda_build_1_checks_kernels) return 0;
  Kernel *left_out = 0;
  for (Kernel *kernel = *bucket(address); kernel; kernel = kernel->next) {
    if (kernel->address != address) continue;
    if (is_first(kernel, RECORDED)) record(kernel->name);
    if (!kernel->left_out_by) return 0;
    left_out = kernel;
  }
  return left_out;
}

/* As `Error::LeftOut` prints in cuda-rt. */
static void report(const Kernel *kernel) {
  fprintf(stderr, "cannot use `%s`: it was left out of the build, since %s does not list it; add it there and build again\n",
          kernel->name, kernel->left_out_by);
}

