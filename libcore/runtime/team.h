// A pool of threads.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

namespace circlet {

// Threads that run one job together, again and again. The caller is thread 0.
class Team {
 public:
  explicit Team(int threads);
  ~Team();

  // Calls job(thread) on every thread and waits for them all. The job does not throw. Allocates nothing.
  template <class Job>
  void run(const Job& job) {
    run([](const void* stored, int thread) { (*static_cast<const Job*>(stored))(thread); }, &job);
  }

  // Returns once every thread has called it.
  void barrier();

 private:
  using Function = void (*)(const void*, int);
  void run(Function function, const void* job);
  void serve(int thread);
  void dismiss();

  Function function_ = nullptr;  // null tells the threads to leave
  const void* job_ = nullptr;
  std::atomic<int> size_;
  std::vector<std::thread> threads_;
  alignas(64) std::atomic<int> arrived_ = 0;
  alignas(64) std::atomic<std::uint32_t> round_ = 0;
};

}  // namespace circlet
