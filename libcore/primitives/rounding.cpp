#include "primitives/rounding.h"

#include "primitives/gradient_rules.h"
#include "primitives/movement.h"
#include "primitives/slot_names.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

// The share of a step that the master copies are spread over. The last layers' stop short of where a code would change.
constexpr float hidden_spread = 0.5F, last_spread = 0.9995F;

prim::Round round_for(const Rounding& rounding, std::optional<prim::MovingRange> range) {
  return {rounding.qparams, rounding.activation, rounding.open, rounding.can_saturate, range};
}

}  // namespace

Value rounded(Value x, const Rounding& rounding) {
  return x.graph->add({make_primitive(round_for(rounding, std::nullopt)), {x.id}, x.shape()});
}

Value rounded_in_span(Value x, const Rounding& rounding, const MovingRange& range) {
  SlotTable& slots = x.graph->slots();
  const auto declare_row = [&](std::string_view name, SlotKind kind, int width) {
    return slots.declare(name, kind, static_cast<int>(range.spans.shape()[0]) * width) + range.slot * width;
  };
  const prim::MovingRange moving{range.slot, declare_row(metric::range_extremes, SlotKind::Maximum, 2),
                                 declare_row(metric::range_pressure, SlotKind::Sum, metric::pressure_figures),
                                 range.passes_inward};
  auto primitive = make_primitive(round_for(rounding, moving));
  return x.graph->add({std::move(primitive), {x.id, range.spans.id}, x.shape()});
}

void gradient_rule(const prim::Round& round, Backward& b) {
  if (!round.range || !round.can_saturate) return b.give(0, gated(b.gradient, b.output, round.open));
  b.give(0,
         b.output.graph->add(
             {make_primitive(prim::RangeGate{round}), {b.gradient.id, b.output.id, b.input(1).id}, b.output.shape()}));
}

Value rounded_rows(Value x, Index length, bool is_symmetric) {
  return x.graph->add({make_primitive(prim::RoundRows{length, is_symmetric}), {x.id}, x.shape()});
}

void gradient_rule(const prim::RoundRows& /*round*/, Backward& b) { b.give(0, b.gradient); }

Value channel_extremes(Value weights, const ChannelQuantParams& channels) {
  return weights.graph->add(
      {make_primitive(prim::ChannelExtremes{channels}), {weights.id}, {std::ssize(channels.qparams_list), 2}});
}

Value spread_within_steps(Value weights, const ChannelQuantParams& channels, bool keeps_to_middle) {
  auto primitive = make_primitive(prim::SpreadWeights{channels, keeps_to_middle ? hidden_spread : last_spread});
  return weights.graph->add({std::move(primitive), {weights.id}, weights.shape()});
}

Value rounded_weights(Value weights, Value stored_extremes, ChannelQuantParams channels, bool follows) {
  auto primitive = make_primitive(prim::RoundWeights{std::move(channels), follows});
  return weights.graph->add({std::move(primitive), {weights.id, stored_extremes.id}, weights.shape()});
}

void gradient_rule(const prim::RoundWeights& /*round*/, Backward& b) { b.give(0, b.gradient); }

Value behind_rounding(Value x) {
  while ((x = behind_reshapes(x)).as<prim::Round>() != nullptr) x = x.input(0);
  return x;
}

}  // namespace circlet
