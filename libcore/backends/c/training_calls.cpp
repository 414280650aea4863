#include "backends/c/training_calls.h"

#include <fmt/core.h>

#include <cmath>

#include "graph/primitive.h"
#include "primitives/update.h"

namespace circlet::c {
namespace {

std::string header_table(const StateLayout& layout, Site& site) {
  return site.table("state_header", TensorType::UInt8, layout.header);
}

std::string real_literal(double value) { return literal(static_cast<float>(value)); }

// Whether the step's gradient is that of one loss, so that dividing it divides only that.
bool has_one_loss(const Graph& graph) {
  int losses = 0;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto* tally = graph[id].as<prim::Tally>();
    losses += graph[id].as<prim::Loss>() != nullptr || (tally != nullptr && tally->weight_slot);
  }
  return losses == 1;
}

// Whether its parameters change by descend(), and not by an optimizer.
bool descends(const Graph& graph) { return moments_by_parameter(graph).empty(); }

std::string rule_record(Site& site) {
  const TrainingRule& rule = site.training();
  const kernels::UpdateRule& update = rule.update;
  const bool decays_weights = update.optimizer == kernels::Optimizer::AdamW;
  const bool is_adam = update.optimizer != kernels::Optimizer::Sgd;
  const auto samples = static_cast<double>(rule.calls_per_step * rule.samples_per_run);
  std::string fields = fmt::format(
      ".calls_per_step = {}, .pools_labels = {:d}, .descends = {:d},\n    .sample_weight = {}, .reported_weight = {},\n"
      "    .gradient_decay = {}, .weight_decay = {},\n    ",
      rule.calls_per_step, rule.calls_per_step > 1 && has_one_loss(site.graph), descends(site.graph),
      real_literal(rule.sums_over_batch ? 1 : 1 / samples),
      real_literal(rule.sums_over_batch ? 1 : 1 / static_cast<double>(rule.samples_per_run)),
      real_literal(decays_weights ? 0 : update.weight_decay), real_literal(decays_weights ? update.weight_decay : 0));
  if (is_adam) {
    fields += fmt::format(".is_adam = 1, .epsilon = {},\n    .mean = {{{}, {}, {}}},\n    .power = {{{}, {}, {}}}",
                          real_literal(update.epsilon), real_literal(update.beta1), real_literal(1 - update.beta1),
                          real_literal(std::log(update.beta1)), real_literal(update.beta2),
                          real_literal(1 - update.beta2), real_literal(std::log(update.beta2)));
  } else {
    fields += ".momentum = " + real_literal(update.momentum);
  }
  return site.record("TrainRule", "{" + fields + "}");
}

}  // namespace

void emit_state_start(const StateLayout& layout, const std::string& arena, Site& site) {
  site.line(fmt::format("memset({}, 0, {});", arena, layout.bytes));
  site.line(fmt::format("memcpy({}, {}, {});", arena, header_table(layout, site), layout.header.size()));
}

void emit_state_seal(const StateLayout& layout, const std::string& arena, Site& site) {
  site.call("state_seal", {arena, literal(layout.bytes)});
}

void emit_state_check(const StateLayout& layout, const std::string& arena, Site& site) {
  site.checked_call("state_check", {arena, header_table(layout, site), literal(Index{std::ssize(layout.header)})});
}

void emit_call_start(const std::string& arena, const std::string& rate, Site& site) {
  site.checked_call("train_call_start", {site.train_call(), rule_record(site), arena, rate});
}

void emit_call_end(const StateLayout& layout, const std::string& arena, const std::string& loss, Site& site) {
  site.call("train_call_end", {site.train_call(), arena, literal(layout.bytes), loss});
}

}  // namespace circlet::c
