// OpenBLAS reads its environment and starts threads as it loads, so it is loaded here, late, and not linked.
#include "gemm/blas.h"

#include <dlfcn.h>
#include <strings.h>
#include <sys/mman.h>

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

namespace circlet::kernels {
namespace {

constexpr const char* library_name = "libopenblas.so.0";
constexpr std::size_t buffer_mib = 128;  // address space that each concurrent caller maps
constexpr std::size_t library_mib = 64;
constexpr int max_callers = 50;  // the least size of its table of buffers

// CBLAS's enumerators.
constexpr int row_major = 101, as_stored = 111, transposed = 112;

struct Library {
  void (*sgemm)(int order, int transpose_a, int transpose_b, int m, int n, int k, float alpha, const float* a, int lda,
                const float* b, int ldb, float beta, float* c, int ldc) = nullptr;
  void* (*take_buffer)(int) = nullptr;
  void (*return_buffer)(void*) = nullptr;
  bool locks_buffers = false;  // the serial flavour does not
  Index lanes = 0;
};

Library library;
int mapped_buffers = 0;
bool safe_to_call = false;

[[noreturn]] void fail_to_load() {
  throw std::runtime_error(std::string("cannot load OpenBLAS: ") + dlerror() +
                           "; install it (Debian: libopenblas0-pthread)");
}

template <class Function>
Function* find(void* handle, const char* name) {
  void* const symbol = dlsym(handle, name);
  if (!symbol) fail_to_load();
  return reinterpret_cast<Function*>(symbol);
}

// OpenBLAS goes by model numbers, and takes a CPU newer than itself for a Pentium 4. The user's choice stands.
void name_core_by_features() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) {
    setenv("OPENBLAS_CORETYPE", "SkylakeX", 0);
  } else if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    setenv("OPENBLAS_CORETYPE", "Haswell", 0);
  }
#endif
}

Index lanes_of_core(const char* core) {
  for (const char* name : {"SkylakeX", "Cooperlake", "SapphireRapids"}) {
    if (strcasecmp(core, name) == 0) return 16;
  }
  for (const char* name : {"Haswell", "Zen"}) {
    if (strcasecmp(core, name) == 0) return 8;
  }
  return 4;
}

Library load_library() {
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  setenv("OMP_NUM_THREADS", "1", 1);  // the OpenMP flavour reads only this
  name_core_by_features();
  void* const handle = dlopen(library_name, RTLD_LAZY | RTLD_LOCAL);
  if (!handle) fail_to_load();
  find<void(int)>(handle, "openblas_set_num_threads")(1);  // in case another library loaded it first
  return {.sgemm = find<std::remove_pointer_t<decltype(Library::sgemm)>>(handle, "cblas_sgemm"),
          .take_buffer = find<void*(int)>(handle, "blas_memory_alloc"),
          .return_buffer = find<void(void*)>(handle, "blas_memory_free"),
          .locks_buffers = find<int()>(handle, "openblas_get_parallel")() != 0,
          .lanes = lanes_of_core(find<char*()>(handle, "openblas_get_corename")())};
}

// Writable, so that `ulimit -d` counts it as `ulimit -v` does. As much again has to stay free for the run itself.
bool has_room_for(int callers) {
  if (callers <= mapped_buffers) return true;
  const std::size_t bytes = 2 * ((callers - mapped_buffers) * buffer_mib + library_mib) << 20;
  void* const probe = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return probe != MAP_FAILED && munmap(probe, bytes) == 0;
}

// OpenBLAS retries a failed mapping forever. It keeps its buffers, so map them now, while there is known to be room.
void map_buffers(int callers) {
  if (callers <= mapped_buffers) return;
  std::vector<void*> buffers(callers);
  for (void*& buffer : buffers) buffer = library.take_buffer(0);
  for (void* buffer : buffers) library.return_buffer(buffer);
  mapped_buffers = callers;
}

}  // namespace

void prepare_blas(int threads) {
  safe_to_call = false;
  if (threads > max_callers || !has_room_for(threads)) return;
  if (!library.sgemm) library = load_library();
  if (threads > 1 && !library.locks_buffers) return;
  map_buffers(threads);
  safe_to_call = true;
}

Index blas_lanes() { return safe_to_call ? library.lanes : 0; }

void blas_sgemm(const Gemm& shape, const float* a, const float* b, float* c, bool accumulate) {
  library.sgemm(row_major, shape.transpose_a ? transposed : as_stored, shape.transpose_b ? transposed : as_stored,
                shape.m, shape.n, shape.k, 1, a, shape.lda, b, shape.ldb, accumulate ? 1 : 0, c, shape.ldc);
}

}  // namespace circlet::kernels
