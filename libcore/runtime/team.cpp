#include "runtime/team.h"

#include <system_error>

#include "base/diagnostic.h"
#include "kernels/cpu.h"

namespace circlet {
namespace {

// Most waits last microseconds, and sleeping costs tens. But where threads outnumber free cores, the thread that is
// waited for needs this core: so spin briefly, then offer the core, and sleep only after that.
constexpr int spins = 200;
constexpr int yields = 2000;

}  // namespace

Team::Team(int threads) : size_(threads) {
  try {
    for (int thread = 1; thread < threads; ++thread) threads_.emplace_back([this, thread] { serve(thread); });
  } catch (const std::system_error& error) {
    size_ = static_cast<int>(threads_.size()) + 1;
    dismiss();
    fail(Code::OutOfMemory, "cannot start {} threads: {}", threads, error.what());
  }
}

Team::~Team() { dismiss(); }

void Team::dismiss() {
  function_ = nullptr;
  barrier();
  for (std::thread& thread : threads_) thread.join();
}

void Team::run(Function function, const void* job) {
  const kernels::FlushDenormals flush;
  function_ = function;
  job_ = job;
  barrier();
  function(job, 0);
  barrier();
}

void Team::serve(int thread) {
  const kernels::FlushDenormals flush;
  for (barrier(); function_ != nullptr; barrier()) {
    function_(job_, thread);
    barrier();
  }
}

void Team::barrier() {
  const std::uint32_t round = round_.load(std::memory_order_acquire);
  if (arrived_.fetch_add(1, std::memory_order_acq_rel) + 1 == size_.load(std::memory_order_relaxed)) {
    arrived_.store(0, std::memory_order_relaxed);
    round_.store(round + 1);
    round_.notify_all();
    return;
  }
  for (int attempt = 0; attempt < spins + yields; ++attempt) {
    if (round_.load(std::memory_order_acquire) != round) return;
    attempt < spins ? kernels::relax() : std::this_thread::yield();
  }
  round_.wait(round);
}

}  // namespace circlet
