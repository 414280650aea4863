#include "jobs/train/training_state.h"

#include <cmath>

#include "compile/parameter_layout.h"
#include "compile/write_back.h"
#include "primitives/update.h"

namespace circlet {

TrainingState::TrainingState(const Training& training, Session& session) : training_(training), session_(session) {
  const std::map<NodeId, std::vector<NodeId>> moments = moments_by_parameter(training.compiled.program.graph);
  for (const Parameter& parameter : training.forward.parameters) {
    const auto add = [&](std::string_view part, NodeId variable) {
      const auto [subgraph, tensor] = parameter.tensor;
      slots_.push_back({fmt::format("{}:{}/{}", subgraph, tensor, part), variable, parameter});
    };
    add("weights", parameter.variable);
    int number = 0;
    for (const NodeId moment : moments.at(parameter.variable)) add(fmt::format("moment{}", ++number), moment);
    if (!training.best_copies.empty()) add("best", training.best_copies.at(parameter.variable));
  }
  if (const NodeId spans = training.forward.spans; spans != no_node) {
    slots_.push_back({"ranges", spans});
    slots_.push_back({.name = "ranges/reach", .variable = training.forward.reaches, .is_optional = true});
    if (!training.best_copies.empty()) slots_.push_back({"ranges/best", training.best_copies.at(spans)});
  }
}

std::span<const float> TrainingState::values_of(NodeId variable, bool best) const {
  return session_.read(best ? training_.best_copies.at(variable) : variable);
}

void TrainingState::mark_best() const {
  for (const auto& [variable, copy] : training_.best_copies) {
    std::ranges::copy(session_.read(variable), session_.write(copy).begin());
  }
}

Model TrainingState::model(bool best) const {
  return written_back(training_.model, training_.forward, [&](NodeId variable) { return values_of(variable, best); });
}

std::vector<Checkpoint::State> TrainingState::saved() const {
  std::vector<Checkpoint::State> states;
  for (const Slot& slot : slots_) {
    const std::span<const float> values = session_.read(slot.variable);
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
      const auto [subgraph, tensor] = slot.laid_out_like.tensor;
      fail(Code::Diverged, "{} or its optimizer state is not finite", tensor_label(training_.model, subgraph, tensor));
    }
    states.push_back(
        {slot.name, std::ssize(values), [&slot, values] { return Bytes(in_file_layout(slot.laid_out_like, values)); }});
  }
  return states;
}

void TrainingState::restore(const std::vector<Checkpoint::State>& saved, const std::string& path) const {
  std::map<std::string_view, const Checkpoint::State*> by_name;
  for (const Checkpoint::State& state : saved) by_name[state.name] = &state;
  for (const Slot& slot : slots_) {
    const std::span<float> values = session_.write(slot.variable);
    const Checkpoint::State* state = by_name[slot.name];
    if (state == nullptr && slot.is_optional) continue;
    if (state == nullptr || state->count != std::ssize(values)) {
      fail(Code::CheckpointMismatch, "the checkpoint '{}' lacks the {} values of '{}'", path, values.size(), slot.name);
    }
    std::vector<float> stored(values.size());
    decode(TensorType::Float32, state->values().data(), std::span(stored));
    from_file_layout(slot.laid_out_like, stored, values);
  }
}

}  // namespace circlet
