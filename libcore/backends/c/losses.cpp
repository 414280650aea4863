// The C forms of targets and losses.
#include <fmt/core.h>

#include "backends/c/emitters.h"
#include "backends/c/training_calls.h"

namespace circlet::c {
namespace {

// The node of a P that takes the target as this input, or null.
template <class P>
const Node* reader_of(const Site& target, int position) {
  for (NodeId id = 0; id < target.graph.size(); ++id) {
    const Node& node = target.graph[id];
    if (node.as<P>() != nullptr && &target.graph[node.inputs[position]] == &target.node) return &node;
  }
  return nullptr;
}

const prim::Loss* loss_reading(const Site& target) {
  const Node* reader = reader_of<prim::Loss>(target, 1);
  return reader != nullptr ? reader->as<prim::Loss>() : nullptr;
}

bool takes_labels(const prim::Loss* loss) { return loss != nullptr && loss->kind == kernels::Loss::CrossEntropy; }

std::string loss_record(const prim::Loss& loss, Site& site) {
  const Index samples = site.training().samples_per_run, size = site.node.count() / samples;
  // Dice has a term for each class only where the classes exclude each other.
  const bool is_one_column = site.node.shape.empty() || (loss.kind == kernels::Loss::Dice && !loss.has_one_class);
  const Index width = is_one_column ? 1 : std::min(site.node.shape.back(), size);
  const float spread = loss.label_smoothing / static_cast<float>(kernels::is_binary(loss.kind) ? 2 : width);
  const std::string class_weights =
      loss.class_weights.empty()
          ? "NULL"
          : site.table("class_weights", TensorType::Float32, std::as_bytes(std::span(loss.class_weights)));
  return site.record("LossTerm", fmt::format("{{.samples = {}, .rows = {}, .width = {}, .weight = {},\n"
                                             "    .kept = {}, .spread = {}, .class_weights = {}}}",
                                             samples, size / width, width, literal(loss.weight),
                                             literal(1 - loss.label_smoothing), literal(spread), class_weights));
}

}  // namespace

void emit_target_check(Site& target) {
  const auto given = [&] { return target.model_target(target.node.as<prim::Target>()->name.output); };
  const Index count = target.node.count();
  if (const Node* scores = reader_of<prim::ScoreLoss>(target, 2)) {
    const Index classes = scores->shape.back() - (scores->as<prim::ScoreLoss>()->has_background ? 1 : 0);
    return target.checked_call("check_boxes", {given(), literal(count / target.node.shape.back()), literal(classes)});
  }
  const prim::Loss* loss = loss_reading(target);
  if (loss == nullptr || !kernels::classifies(loss->kind)) return;
  if (!takes_labels(loss)) return target.checked_call("check_probabilities", {given(), literal(count)});
  const Index classes = target.node.shape.back();
  target.checked_call("check_labels", {given(), literal(count / classes), literal(classes)});
}

void emit(const prim::Target& target, Site& site) {
  const std::string given = site.model_target(target.name.output);
  if (!takes_labels(loss_reading(site))) {
    return site.line(fmt::format("memcpy({}, {}, {});", site.out(), given, site.node.bytes()));
  }
  const Index classes = site.node.shape.back();
  site.call("labels_to_rows", {given, site.out(), literal(site.node.count() / classes), literal(classes)});
}

void emit(const prim::Loss& loss, Site& site) {
  std::vector<std::string> arguments{site.train_call(), loss_record(loss, site), site.in(0), site.in(1), site.out()};
  const auto mean_of = [&](std::string_view penalty) {
    arguments.push_back(site.routine(penalty));
    site.checked_call("mean_penalty_loss", arguments);
  };
  switch (loss.kind) {
    case kernels::Loss::MeanSquaredError: return mean_of("squared_penalty");
    case kernels::Loss::MeanAbsoluteError: return mean_of("absolute_penalty");
    case kernels::Loss::Huber: return mean_of("huber_penalty");
    case kernels::Loss::BinaryCrossEntropy: return mean_of("binary_penalty");
    case kernels::Loss::Focal: return mean_of("focal_penalty");
    case kernels::Loss::CrossEntropy: return site.checked_call("cross_entropy_loss", arguments);
    case kernels::Loss::Dice: return site.checked_call("dice_loss", arguments);
  }
}

// The generated code reports no metric but the loss.
void emit(const prim::Tally& tally, Site& site) {
  if (!tally.weight_slot) return;
  site.checked_call("summed_loss", {site.train_call(), site.in(0), site.out(), literal(site.node.count())});
}

}  // namespace circlet::c
