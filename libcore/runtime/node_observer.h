// A hook around each node that runs.
#pragma once

namespace circlet {

// Told of each node that the executor runs, by position in the program, on the thread that runs it.
class NodeObserver {
 public:
  virtual ~NodeObserver() = default;
  virtual void started(int thread, int position) = 0;
  // `samples` is this thread's share of them.
  virtual void finished(int thread, int position, double samples) = 0;
};

}  // namespace circlet
