#include "jobs/export/apply_checkpoint.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "edit/adapters/merge.h"
#include "format/checkpoint.h"
#include "format/metadata/stale_metadata.h"
#include "format/one/one_checkpoint.h"
#include "io/mapped_file.h"
#include "jobs/export/device_state.h"
#include "jobs/train/pruner.h"
#include "select/replace_constants.h"
#include "select/split_constants.h"

namespace circlet {
namespace {

bool have_same_bytes(const Bytes& a, const Bytes& b) { return std::ranges::equal(a.span(), b.span()); }

bool are_finite_floats(const Bytes& bytes) {
  std::vector<float> values(bytes.size() / sizeof(float));
  decode(TensorType::Float32, bytes.data(), values);
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

// onert trains a copy of a shared constant for each operator. Those that have come apart get tensors of their own.
void separate_copies(Model& model, std::vector<CheckpointedConstant>& copies) {
  const auto is_like_first = [&](const CheckpointedConstant& copy) {
    return have_same_bytes(copy.values, copies[0].values);
  };
  if (std::ranges::all_of(copies, is_like_first)) return copies.resize(1);

  std::ranges::sort(copies, {}, [](const CheckpointedConstant& copy) { return copy.use.op; });
  std::vector<ConstantUse> uses;
  std::vector<CheckpointedConstant> by_use;
  for (const CheckpointedConstant& copy : copies) {
    const std::vector<int>& inputs = model.subgraphs[0].operators[copy.use.op].inputs;
    for (int position = 0; position < std::ssize(inputs); ++position) {
      if (inputs[position] != copy.use.tensor) continue;
      uses.push_back({.op = copy.use.op, .position = position, .tensor = copy.use.tensor});
      by_use.push_back(copy);
    }
  }
  split_constants(model, uses, /*tie=*/false);
  for (std::size_t i = 0; i < uses.size(); ++i) by_use[i].use.tensor = tensor_after_split(model, uses[i]).tensor;
  copies = std::move(by_use);
}

void apply_one_checkpoint(Model& model, const Bytes& file, const std::string& path, const Warn& warn) {
  std::map<int, std::vector<CheckpointedConstant>> by_tensor;
  for (const CheckpointedConstant& constant : parse_one_checkpoint(file, path, model)) {
    by_tensor[constant.use.tensor].push_back(constant);
  }
  const std::size_t tensors_before = model.subgraphs[0].tensors.size();
  std::vector<NewValues> changed;
  for (auto& [tensor, copies] : by_tensor) {
    separate_copies(model, copies);
    for (const CheckpointedConstant& copy : copies) {
      if (have_same_bytes(copy.values, model.data_of(model.subgraphs[0].tensors[copy.use.tensor]))) continue;
      if (!are_finite_floats(copy.values)) {
        fail(Code::BadCheckpoint, "the checkpoint '{}' has NaN or infinity in {}: its run diverged, or it is damaged",
             path, tensor_label(model, 0, tensor));
      }
      changed.push_back({{0, copy.use.tensor}, copy.values});
    }
  }
  replace_constants(model, changed);
  if (model.subgraphs[0].tensors.size() > tensors_before) drop_memory_plans(model, warn);
}

}  // namespace

Model apply_checkpoint(Model model, const std::string& path, const Warn& warn) {
  const Bytes file = map_file(path);
  if (is_circlet_checkpoint(file)) {
    Checkpoint checkpoint = parse_checkpoint(file, path, CheckpointSource(model));
    if (is_partly_pruned(checkpoint)) {
      warn({.code = Code::CheckpointMismatch,
            .message = compose(
                "the training in '{}' has made only some of the zeros of its @prune; finish it with @resume", path),
            .severity = Severity::Warning});
    }
    merge_stowed_adapters(checkpoint.result, path, warn);
    return std::move(checkpoint.result);
  }
  if (c::is_device_state(file)) return apply_device_state(model, file, path, warn);
  if (!is_one_checkpoint(file)) {
    fail(Code::BadCheckpoint,
         "expected a checkpoint of circlet, onert or onert-micro, or the state of exported C, in '{}', found {}", path,
         file.empty() ? "an empty file" : "a file that begins like none of them");
  }
  apply_one_checkpoint(model, file, path, warn);
  return model;
}

}  // namespace circlet
