// A planned model in its memory: the one way in which jobs run a model.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "jobs/session/prepare.h"
#include "runtime/data_batch.h"
#include "runtime/executor.h"

namespace circlet {

// The samples at `count` positions of an order, from `first` on; by default, all of them as the files have them.
struct SampleRange {
  const Dataset& data;
  SampleOrder order = SampleOrder::in_file_order(data.size());
  Index first = 0;
  Index count = data.size() - first;
  std::optional<Index> batch_size;  // where it is to be less than the plan's
};

// Called on the caller's thread around each batch. Either may be null, and may throw to end the loop.
struct BatchHooks {
  std::function<void(const DataBatch&)> before, after;
};

// Without updates, a batch only sets how often the threads meet.
inline Index inference_batch(const Dataset& data) { return std::min<Index>(data.size(), 256); }

// Whatever lasts from one call to the next, such as weights and moments, lies in a session's memory. Each session
// starts from the model's own values.
class Session {
 public:
  explicit Session(Planned&& planned);
  // Several sessions can share one plan, which outlives them.
  Session(const Planned& planned, Cluster& cluster);

  // One update, by the gradient of loss_weight times the sum of the samples' losses. The metrics of a batch
  // last until the next call. Where labels are ignored, the samples' losses and hits are scaled so that their mean is
  // that over the labels that count, in the batch or in the range.
  const Metrics& step(const Batch& batch, float loss_weight, const kernels::UpdateStep& update);
  // The forward pass alone. The sink, which may be null, gets the outputs that the job has emitted.
  const Metrics& infer(const Batch& batch, const OutputSink* sink = nullptr);
  // Likewise, a batch after another, with the metrics summed.
  Metrics infer(const SampleRange& samples, const OutputSink* sink = nullptr, const BatchHooks& hooks = {});
  // Stores the outputs of the frozen front for all the training data, after which steps skip it.
  void fill_cache(const BatchHooks& hooks);

  // Of an output's labels, in the last batch or range.
  double ignored_share(int output) const;

  // An argument of the graph, for the calls that follow.
  void set(std::string_view argument, float value) { executor_.set(argument, value); }
  // Between calls: a variable, or a value that keep() declared before planning, such as a gradient.
  std::span<const float> read(NodeId node) const { return executor_.read(node); }
  std::span<float> write(NodeId variable) { return executor_.variable(variable); }

  // For what watches the nodes as they run.
  Executor& executor() { return executor_; }

 private:
  struct IgnoredShare {
    int output = 0;
    std::string argument;
    double value = 0;
  };

  static std::vector<IgnoredShare> shares_taken_by(const Planned& planned);
  void count_ignored(const Batch& batch);
  void count_ignored(const SampleRange& samples);
  void set_ignored(IgnoredShare& ignored, double share);
  void for_each_batch(const SampleRange& samples, const BatchHooks& hooks,
                      const std::function<void(const DataBatch&)>& work) const;

  std::unique_ptr<const Planned> own_;  // null where the plan is shared
  const Planned& planned_;
  Cluster& cluster_ = Cluster::alone();
  std::vector<IgnoredShare> ignored_ = shares_taken_by(planned_);
  Executor executor_;
};

}  // namespace circlet
