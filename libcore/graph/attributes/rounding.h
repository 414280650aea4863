// Primitives that round as a quantized model does, and pack or unpack codes.
#pragma once

#include <optional>

#include "graph/field.h"
#include "graph/packed.h"
#include "graph/traits.h"

namespace circlet::prim {

// ---- Fake quantization

// A range that training may move: a row of a variable of [ranges, 2].
struct MovingRange {
  int row = 0;
  int extremes_slot = 0, pressure_slot = 0;  // where a step notes what it meets
  bool passes_inward = false;                // a saturated value passes on a gradient that leads back into the range
};

// Inputs: the values and, if the range moves, the variable of the ranges.
struct Round {
  QuantParams qparams;
  kernels::Clamp activation;  // applied first
  kernels::Clamp open;        // the results strictly between these pass their gradient on
  bool can_saturate = true;
  std::optional<MovingRange> range;

  Traits traits() const { return {.name = "round", .differentiable = {0}, .overwrites = {0}}; }
  Fields fields() const { return {{"qparams", qparams}, {"activation", activation}, {"moves", range.has_value()}}; }
};

// Rounds each row to 8 bits, with the scale that covers it.
struct RoundRows {
  Index length = 1;
  bool is_symmetric = true;

  Traits traits() const { return {.name = "round rows", .differentiable = {0}, .overwrites = {0}}; }
  Fields fields() const { return {{"length", length}, {"symmetric", is_symmetric}}; }
};

// The gradient of a Round whose range moves. Inputs: the gradient of the rounded values, those values, and the ranges.
// Without the last, the range stays, and only a gradient that leads back into it passes.
struct RangeGate {
  Round of;

  Traits traits() const { return {.name = "range gate", .overwrites = {0, 1}}; }
  Fields fields() const { return {{"open", of.open}, {"inward", of.range->passes_inward}}; }
};

// The lowest and the highest weight of each channel: [channels, 2].
struct ChannelExtremes {
  ChannelQuantParams channels;

  Traits traits() const { return {.name = "channel extremes"}; }
};

// Moves each weight by a fixed, evenly spread amount, within this share of its step.
struct SpreadWeights {
  ChannelQuantParams channels;
  float share = 0;

  Traits traits() const { return {.name = "spread weights", .overwrites = {0}}; }
  Fields fields() const { return {{"share", share}}; }
};

// Inputs: trained weights, and the ChannelExtremes of the file's.
struct RoundWeights {
  ChannelQuantParams channels;
  bool follows = false;  // a channel may take another scale

  Traits traits() const { return {.name = "round weights", .differentiable = {0}}; }
  Fields fields() const { return {{"channels", Index{std::ssize(channels.qparams_list)}}, {"follows", follows}}; }
};

// ---- Packing

// All the reals that packed bytes stand for.
struct Unpack {
  Packed packed;
  Traits traits() const { return {.name = "unpack"}; }
  Fields fields() const { return with_packing(packed, {}); }
};

// What a RoundWeights gives, as packed bytes. In training on codes its scales do not lead: it gives only the Int8 or
// UInt8 codes that the file would store, in the file's order and on the file's scales.
struct PackWeights {
  RoundWeights of;
  Packed packed;
  Traits traits() const { return {.name = "pack weights"}; }
  Fields fields() const { return of.fields(); }
};

// A byte for each value that a Round gives, and the way back. As for the Round, a second input holds the ranges.
struct PackRounded {
  Round of;
  bool refuses_nan = false;  // where no float takes it on to the loss
  Traits traits() const { return {.name = "pack codes"}; }
};
struct UnpackRounded {
  Round of;
  Traits traits() const { return {.name = "unpack codes"}; }
};

}  // namespace circlet::prim
