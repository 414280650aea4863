// Divides numbered pieces of work, such as files to decode, among threads that end with it.
#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "base/shape.h"

namespace circlet {

class WorkQueue {
 public:
  explicit WorkQueue(Index count) : count_(count) {}

  // Calls `work` on this thread, and on others up to `threads` in all. Each call takes pieces until none is left, so
  // a thread that cannot be started is not missed. An exception stops the queue, and is thrown once all have ended.
  void run(int threads, const std::function<void(bool is_calling_thread)>& work);

  // The numbers from 0 on, each once.
  std::optional<Index> take();
  // Leaves out those that no thread has taken.
  void stop() { next_ = count_; }

 private:
  Index count_;
  std::atomic<Index> next_ = 0;
};

}  // namespace circlet
