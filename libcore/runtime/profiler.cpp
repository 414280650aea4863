#include "runtime/profiler.h"

namespace circlet {

Profiler::Profiler(const Program& program, int threads) : threads_(threads, {{}, std::vector<Total>(program.size())}) {}

void Profiler::started(int thread, int /*position*/) { threads_[thread].start = std::chrono::steady_clock::now(); }

void Profiler::finished(int thread, int position, double samples) {
  Total& sum = threads_[thread].totals[position];
  sum.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - threads_[thread].start).count();
  sum.samples += samples;
}

Profiler::Total Profiler::total(int position) const {
  Total sum;
  for (const Thread& thread : threads_) {
    sum.seconds += thread.totals[position].seconds;
    sum.samples += thread.totals[position].samples;
  }
  return sum;
}

}  // namespace circlet
