#include "jobs/train/clip_training.h"

#include "compile/lower_clip.h"
#include "compile/parameter_layout.h"
#include "compile/scored_outputs.h"
#include "jobs/session/trained_tensors.h"
#include "model/state_map.h"

namespace circlet {
namespace {

// A resumed run has no open settings left.
bool chooses_for_clips(const TrainSettings& settings) {
  return settings.open.rate || (settings.checkpoint.resume && !settings.is_given("lr"));
}

// A buffer of past values has a row for each, and every call moves it on by at least one. Buffers lie behind one
// another, so their rows add up. What a recurrent layer remembers has no such bound, and it fades.
Index calls_remembered(const Model& model, const Entry& entry) {
  constexpr Index of_a_recurrent_layer = 16;
  const auto calls_in = [](const Tensor& tensor) {
    const Index rows = tensor.shape.empty() ? 1 : element_count(tensor.shape) / std::max<Index>(1, tensor.shape.back());
    return tensor.shape.size() > 2 ? rows : of_a_recurrent_layer;
  };
  Index calls = 0;
  const StateMap state(model);
  for (const auto& [variable, accesses] : state.accesses()) {
    if (accesses.empty() || !state.changes(entry.subgraph, variable)) continue;
    calls += calls_in(model.subgraphs[accesses[0].subgraph].tensors[accesses[0].tensor]);
  }
  for (const Tensor& tensor : model.subgraphs[entry.subgraph].tensors) {
    if (tensor.is_variable) calls += calls_in(tensor);
  }
  return calls;
}

ClipModel clip_model_of(const Workload& workload) {
  const std::vector<Port>& outputs = workload.entry.outputs;
  return {calls_remembered(workload.model, workload.entry), element_count(outputs[0].shape)};
}

std::vector<const Dataset*> clip_sets_of(const Workload& workload) {
  std::vector<const Dataset*> sets{workload.data.get()};
  if (workload.validation) sets.push_back(workload.validation.get());
  return sets;
}

// While the state still holds its first values, a model scores those more than the sound. But the later part of every
// clip has to count, since a word is only known at its end.
Index choose_skipped_calls(const Workload& workload) {
  const std::vector<Index> lengths = sorted_lengths(clip_sets_of(workload));
  const std::optional<Index> remembered = workload.data->signals().skip_calls;
  if (remembered && *remembered > 0 && *remembered < lengths.front()) return *remembered;
  return std::min({clip_model_of(workload).memory, lengths.front() * 2 / 3, lengths[(lengths.size() - 1) / 2] / 2});
}

}  // namespace

void settle_clip_settings(const Workload& workload, TrainSettings& settings) {
  if (!learns_clips(workload)) return;
  std::optional<Index>& skipped = settings.run.data.signals.skip_calls;
  if (!skipped) {
    skipped = chooses_for_clips(settings) ? choose_skipped_calls(workload) : workload.data->signals().skip_calls;
  }
  // A room is never as quiet as the pauses of a clean clip.
  if (chooses_for_clips(settings) && !settings.augmentation.any())
    settings.augmentation = {.noise = true, .gain = true};
  const RunSettings& run = settings.run;
  const bool has_own_loss =
      !run.losses.empty() || (run.loss && (*run.loss == kernels::Loss::Dice || !kernels::classifies(*run.loss)));
  if (chooses_for_clips(settings) && !settings.is_given("class_weights") && !settings.class_weights.any() &&
      !has_own_loss && workload.data->target_kind(0) == TargetKind::Labels) {
    settings.class_weights.balanced = true;
  }
}

TrainingWindows unroll_over_clips(Prepared& prepared, const TrainSettings& settings) {
  if (!learns_clips(prepared)) return {};
  if (prepared.validation && !prepared.validation->holds_calls()) {
    fail(Code::BadData,
         "the training data is recordings, and the validation data is not; expected recordings for both");
  }
  const ClipModel model = clip_model_of(prepared);
  const bool has_context = chooses_for_clips(settings);
  const ClipWindowShape shape =
      shape_of_windows(clip_sets_of(prepared), model, settings.run.data.signals.skip_calls.value_or(0), has_context);

  const auto [trained, units] = trained_tensors_of(prepared.forward);
  Forward forward = lower_clip(prepared.model, prepared.entry, shape.calls, trained, units);
  forward.sharers = std::move(prepared.forward.sharers);
  arrange_scored_outputs(prepared.model, prepared.entry, forward);
  adopt_fast_layouts(forward);
  prepared.forward = std::move(forward);

  TrainingWindows windows{std::make_shared<ClipWindows>(*prepared.data, model, shape, has_context)};
  if (prepared.validation)
    windows.validation = std::make_shared<ClipWindows>(*prepared.validation, model, shape, false);
  return windows;
}

}  // namespace circlet
