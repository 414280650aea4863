#include "jobs/export/device_state.h"

#include <cmath>
#include <set>

#include "base/limits.h"
#include "compile/write_back.h"
#include "format/checksum.h"
#include "format/metadata/stale_metadata.h"
#include "quantize/simulate/normalize.h"
#include "select/split_constants.h"

namespace circlet {
namespace {

using TrainedOnDevice = c::StateDescription::Trained;

// The model's own records of the uses, or nothing if it lacks one.
std::optional<std::vector<ConstantUse>> selected_in(const Model& model, const c::StateDescription& description) {
  if (description.entry_subgraph < 0 || description.entry_subgraph >= std::ssize(model.subgraphs)) return {};
  const auto key = [](const ConstantUse& use) { return std::array{use.subgraph, use.op, use.position, use.tensor}; };
  std::map<std::array<int, 4>, ConstantUse> unused;
  for (const ConstantUse& use : find_constant_uses(model, description.entry_subgraph)) unused.emplace(key(use), use);
  std::vector<ConstantUse> selected;
  for (const ConstantUse& use : description.selected) {
    const auto found = unused.extract(key(use));
    if (found.empty()) return {};
    selected.push_back(found.mapped());
  }
  return selected;
}

// Whether it picks `count` elements, all of them among the first `count`.
bool stays_within(const Strided& layout, Index count) {
  if (layout.shape.size() != layout.strides.size() || std::ssize(layout.shape) > limits::rank) return false;
  Index picked = 1, lowest = layout.offset, highest = layout.offset;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    picked *= layout.shape[axis];
    if (picked < 1 || picked > count) return false;
    const Index reach = (layout.shape[axis] - 1) * layout.strides[axis];
    (reach < 0 ? lowest : highest) += reach;
  }
  return picked == count && lowest >= 0 && highest < count;
}

bool fits_tensor(const TrainedOnDevice& trained, const Tensor& tensor, std::span<const ConstantUse> selected,
                 const Model& split) {
  Shape shape = tensor.shape;
  if (const auto& units = trained.units) {
    const auto has_such_units = [&](const ConstantUse& use) {
      return use.units_axis == units->axis && tensor_after_split(split, use) == trained.tensor;
    };
    if (units->axis < 0 || std::ranges::none_of(selected, has_such_units)) return false;
    if (units->first < 0 || units->count < 1 || units->first + units->count > shape[units->axis]) return false;
    shape[units->axis] = units->count;
  }
  return element_count(shape) == trained.count && (!trained.layout || stays_within(*trained.layout, trained.count));
}

}  // namespace

c::StateDescription describe_device_state(const Model& given, const Workload& workload, const Selection& selection,
                                          const c::TrainingRule& rule, const Graph& graph,
                                          std::span<const Parameter> parameters) {
  c::StateDescription description{.model_checksum = model_checksum(given),
                                  .entry_subgraph = workload.entry.subgraph,
                                  .ties_shared_constants = selection.tie_shared_constants,
                                  .optimizer = static_cast<int>(rule.update.optimizer),
                                  .calls_per_step = rule.calls_per_step,
                                  .selected = workload.selected};
  for (const Parameter& parameter : parameters) {
    description.trained.push_back({parameter.tensor, graph[parameter.variable].count(), parameter.scales_follow,
                                   parameter.units, parameter.layout});
  }
  return description;
}

Model apply_device_state(const Model& given, const Bytes& file, const std::string& path, const Warn& warn) {
  const c::SavedState state = c::parse_device_state(file, path);
  const c::StateDescription& description = state.description;
  if (description.model_checksum != model_checksum(given)) {
    fail(Code::CheckpointMismatch,
         "the state '{}' was learned by another model, or by this one with other weights; give the very file that the "
         "C was exported from",
         path);
  }
  const auto require = [&](bool holds) {
    if (!holds) fail(Code::BadCheckpoint, "the state '{}' is damaged: its description does not fit the model", path);
  };

  // The same steps as ahead of training give the same tensors.
  Model unsplit = given;
  normalize_quantization(unsplit);
  const std::optional<std::vector<ConstantUse>> selected = selected_in(unsplit, description);
  require(selected.has_value());
  Model split = unsplit;
  const std::vector<TensorRef> tensors = split_constants(split, *selected, description.ties_shared_constants);

  ForwardNodes nodes;
  std::set<TensorRef> unwritten(tensors.begin(), tensors.end());
  for (const TrainedOnDevice& trained : description.trained) {
    const auto [subgraph, index] = trained.tensor;
    require(unwritten.erase(trained.tensor) == 1);
    require(fits_tensor(trained, split.subgraphs[subgraph].tensors[index], *selected, split));
    const auto position = static_cast<NodeId>(nodes.parameters.size());
    if (!std::ranges::all_of(state.values[position], [](float value) { return std::isfinite(value); })) {
      fail(Code::BadCheckpoint, "the state '{}' has NaN or infinity in {}: its training diverged; use a lower rate",
           path, tensor_label(split, subgraph, index));
    }
    nodes.parameters.push_back({trained.tensor, position, trained.layout, trained.units, trained.scales_follow});
  }
  if (state.step == 0) {
    warn({.code = Code::CheckpointMismatch,
          .message = compose("the state '{}' is from before the first update, so nothing has been learned", path),
          .severity = Severity::Warning});
  }
  // No activation's range moves on a device, so there are no free ones to share.
  nodes.sharers = find_sharers(unsplit, split, description.entry_subgraph, *selected, {});
  const auto tensors_in = [](const Subgraph& subgraph) { return subgraph.tensors.size(); };
  if (!std::ranges::equal(split.subgraphs, given.subgraphs, {}, tensors_in, tensors_in)) drop_memory_plans(split, warn);
  return written_back(split, nodes, [&](NodeId position) { return std::span(state.values[position]); });
}

}  // namespace circlet
