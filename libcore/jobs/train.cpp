#include "jobs/train.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "compile/parameter_layout.h"
#include "compile/split_constants.h"
#include "compile/stored_constant.h"
#include "data/port_files.h"
#include "format/stale_metadata.h"
#include "jobs/training.h"
#include "runtime/data_batch.h"
#include "runtime/profiler.h"

namespace circlet {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

std::optional<Dataset> open_validation(const Prepared& prepared, const DataRequest& request) {
  if (request.empty()) return std::nullopt;
  std::optional<Dataset> data(std::in_place, request, prepared.entry.inputs, prepared.entry.outputs);
  for (int output = 0; output < std::ssize(prepared.entry.outputs); ++output) {
    if ((data->target_kind(output) == TargetKind::None) != (prepared.data->target_kind(output) == TargetKind::None)) {
      fail(Code::BadData, "the output {} has a target in only one of the training and the validation data",
           describe_port(prepared.entry.outputs[output]));
    }
  }
  data->check_values();
  return data;
}

class Trainer {
 public:
  Trainer(const Training& training, const TrainSettings& settings, TrainObserver& observer)
      : training_(training),
        settings_(settings),
        observer_(observer),
        data_(*training.prepared.data),
        executor_(training.prepared.model, training.compiled.program, training.compiled.layout) {
    if (settings.profile) profiler_.emplace(training.compiled.program, training.compiled.layout.strategy.threads);
  }

  EpochReport run_epoch(int epoch) {
    const Clock::time_point start = Clock::now();
    const Index size = data_.size();
    executor_.observe(profiler_ ? &*profiler_ : nullptr);
    if (step_ == 0 && training_.compiled.program.cache_nodes > 0) fill_cache();
    const SampleOrder order =
        settings_.shuffle ? SampleOrder::shuffled(size, settings_.seed, epoch) : SampleOrder::in_file_order(size);
    Metrics sums;
    for (Index first = 0, count = 0; first < size; first += count) {
      count = std::min(settings_.batch_size, size - first);
      const double weight = settings_.sum_over_batch ? 1 : 1 / static_cast<double>(count);
      const Metrics metrics = executor_.train(DataBatch(data_, order, first, count), static_cast<float>(weight),
                                              at_step(settings_.optimizer, ++step_));
      const double loss = metrics.loss * weight;
      if (!std::isfinite(loss)) fail(Code::Diverged, "the loss is {} at step {}, in epoch {}", loss, step_, epoch);
      sums += {loss * static_cast<double>(count), metrics.correct};
      observer_.stepped({step_, epoch, count, loss});
    }
    const auto samples = static_cast<double>(size);
    const double seconds = seconds_since(start);
    return {epoch, sums.loss / samples, accuracy(sums, samples), {}, {}, seconds, samples / seconds};
  }

  void validate(const Dataset& data, EpochReport& report) {
    executor_.observe(nullptr);
    const Metrics sums = measure(executor_, data, training_.compiled.layout.strategy.runs_per_batch);
    const auto samples = static_cast<double>(data.size());
    const Index batch = std::min(settings_.batch_size, data_.size());
    report.val_loss = sums.loss / samples * (settings_.sum_over_batch ? static_cast<double>(batch) : 1);
    report.val_accuracy = accuracy(sums, samples);
  }

  Model trained_model() const {
    Model model = training_.prepared.model;
    std::vector<NewValues> constants;
    for (const Parameter& parameter : training_.prepared.forward.parameters) {
      const auto [subgraph, tensor] = parameter.tensor;
      const Tensor& stored = model.subgraphs[subgraph].tensors[tensor];
      const std::optional<Bytes> bytes =
          encode_stored(stored, in_file_layout(parameter, executor_.variable(parameter.variable)));
      if (!bytes) fail(Code::Diverged, "{} is not finite after the last step", tensor_label(model, subgraph, tensor));
      constants.push_back(
          {parameter.tensor, parameter.units ? replace_units(model, stored, *parameter.units, *bytes) : *bytes});
    }
    replace_constants(model, constants);
    return model;
  }

  std::vector<NodeProfile> profile() const {
    const Program& program = training_.compiled.program;
    std::vector<NodeProfile> nodes;
    for (int position = 0; profiler_ && position < program.size(); ++position) {
      const auto [seconds, samples] = profiler_->total(position);
      if (samples == 0) continue;
      const Node& node = program.at(position);
      const Place& place = node.place;
      nodes.push_back({place.op < 0 ? "" : operator_label(training_.prepared.model, place.subgraph, place.op),
                       node.primitive->traits.name,
                       node.phase == Phase::Finish ? "update"
                       : node.backward             ? "backward"
                                                   : "forward",
                       seconds, 2 * samples * static_cast<double>(node.primitive->traits.macs)});
    }
    return nodes;
  }

 private:
  // In file order, so that the groups, and with them the rounding, do not depend on the shuffling.
  void fill_cache() {
    const SampleOrder order = SampleOrder::in_file_order(data_.size());
    const Index group = training_.compiled.layout.strategy.runs_per_batch;
    for (Index first = 0; first < data_.size(); first += group) {
      const Index count = std::min(group, data_.size() - first);
      executor_.fill_cache(DataBatch(data_, order, first, count));
      observer_.cached(first + count);
    }
  }

  std::optional<double> accuracy(const Metrics& sums, double samples) const {
    return training_.losses.has_accuracy ? std::optional(sums.correct / samples) : std::nullopt;
  }

  const Training& training_;
  const TrainSettings& settings_;
  TrainObserver& observer_;
  const Dataset& data_;
  Executor executor_;
  std::optional<Profiler> profiler_;
  Index step_ = 0;
};

void announce(const Training& training, const TrainSettings& settings, TrainObserver& observer) {
  const Plan plan = training.plan();
  const Index samples = training.prepared.data->size();
  TrainStart start{&plan, training.losses.first_kind, samples, (samples - 1) / settings.batch_size + 1};
  for (const Parameter& parameter : training.prepared.forward.parameters) {
    start.trained_parameters += training.compiled.program.graph[parameter.variable].count();
  }
  start.selected = training.prepared.selected;
  observer.started(start);
}

Index count_tensors(const Model& model) {
  Index count = 0;
  for (const Subgraph& subgraph : model.subgraphs) count += std::ssize(subgraph.tensors);
  return count;
}

}  // namespace

Plan plan_training(const Model& model, const TrainSettings& settings, std::optional<Index> samples, const Warn& warn,
                   std::vector<ConstantUse>* selected) {
  const Training training(model, settings, samples, warn);
  if (selected != nullptr) *selected = training.prepared.selected;
  return training.plan();
}

TrainResult train(const Model& model, const TrainSettings& settings, TrainObserver& observer, const Warn& warn) {
  if (!settings.run.data.may_have_targets())
    fail(Code::Usage, "training needs data: pass --data, or --input and --target");
  const Training training(model, settings, std::nullopt, warn);
  training.prepared.data->check_values();
  const std::optional<Dataset> validation = open_validation(training.prepared, settings.validation);

  Trainer trainer(training, settings, observer);
  announce(training, settings, observer);
  TrainResult result{.plan = training.plan()};
  double seconds = 0;
  for (int epoch = 1; epoch <= settings.epochs; ++epoch) {
    EpochReport& report = result.epochs.emplace_back(trainer.run_epoch(epoch));
    if (validation) trainer.validate(*validation, report);
    observer.finished_epoch(report);
    seconds += report.seconds;
    result.samples_per_second = static_cast<double>(training.prepared.data->size()) * epoch / seconds;
  }
  result.profile = trainer.profile();
  result.model = trainer.trained_model();
  if (count_tensors(result.model) != count_tensors(model)) drop_memory_plans(result.model, warn);
  return result;
}

}  // namespace circlet
