// OpenBLAS reads its environment and starts threads as it loads, so it is loaded here, late, and not linked.
#include "gemm/blas.h"

#include <dlfcn.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

namespace circlet::kernels {
namespace {

// The wheel's copy has a name of its own, so that holding it to one thread leaves the process's other users alone.
constexpr const char *wheel_library_name = "libcirclet_openblas.so", *library_name = "libopenblas.so.0";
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
std::atomic<bool> safe_to_call = false;
// Two runs may share the process. This keeps their preparations apart and, in the serial flavour, their products.
std::mutex blas_mutex;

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

// OpenBLAS goes by model numbers, and takes a CPU newer than itself for a Pentium 4. Null where it knows best.
const char* core_by_features() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) {
    return "OPENBLAS_CORETYPE=SkylakeX";
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "OPENBLAS_CORETYPE=Haswell";
#endif
  return nullptr;
}

// OpenBLAS takes these settings only from the environment, so it sees a longer copy while it loads. Unlike setenv(),
// that leaves no trace, and frees nothing that another thread is reading. The first entry of a name counts.
void* open_with_settings() {
  static std::vector<const char*> entries;
  entries = {"OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1"};  // the OpenMP flavour reads only the second
  char** const original = environ;
  for (char** entry = original; entry != nullptr && *entry != nullptr; ++entry) entries.push_back(*entry);
  entries.insert(entries.end(), {core_by_features(), nullptr});  // last, so that the user's choice stands
  char** const copy = const_cast<char**>(entries.data());
  environ = copy;
  void* handle = dlopen(wheel_library_name, RTLD_LAZY | RTLD_LOCAL);
  if (!handle) handle = dlopen(library_name, RTLD_LAZY | RTLD_LOCAL);
  if (environ == copy) environ = original;  // otherwise another thread has replaced both
  return handle;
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
  void* const handle = open_with_settings();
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

bool make_ready_for(int threads) {
  if (threads > max_callers || !has_room_for(threads)) return false;
  if (!library.sgemm) library = load_library();
  if (threads > 1 && !library.locks_buffers) return false;
  map_buffers(threads);
  return true;
}

}  // namespace

void prepare_blas(int threads) {
  const std::lock_guard lock(blas_mutex);
  safe_to_call = make_ready_for(threads);
}

Index blas_lanes() { return safe_to_call ? library.lanes : 0; }

void blas_sgemm(const Gemm& shape, const float* a, const float* b, float* c, bool accumulate) {
  std::unique_lock lock(blas_mutex, std::defer_lock);
  if (!library.locks_buffers) lock.lock();
  library.sgemm(row_major, shape.transpose_a ? transposed : as_stored, shape.transpose_b ? transposed : as_stored,
                shape.m, shape.n, shape.k, 1, a, shape.lda, b, shape.ldb, accumulate ? 1 : 0, c, shape.ldc);
}

}  // namespace circlet::kernels
