#include "base/work_queue.h"

#include <algorithm>
#include <future>
#include <vector>

namespace circlet {

void WorkQueue::run(int threads, const std::function<void(bool)>& work) {
  const auto work_or_stop = [&](bool is_calling_thread) {
    try {
      work(is_calling_thread);
    } catch (...) {
      stop();
      throw;
    }
  };
  std::vector<std::future<void>> helpers;  // each waits for its thread as it is destroyed
  while (std::ssize(helpers) + 1 < std::min<Index>(threads, count_)) {
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, work_or_stop, false));
  }
  work_or_stop(true);
  for (std::future<void>& helper : helpers) helper.get();
}

std::optional<Index> WorkQueue::take() {
  const Index piece = next_++;
  return piece < count_ ? std::optional(piece) : std::nullopt;
}

}  // namespace circlet
