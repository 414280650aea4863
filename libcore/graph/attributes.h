// The primitives, a struct of attributes each. A struct says what a node means, and holds only what the shapes of the
// node and its inputs do not tell. Builders and gradient rules are in primitives/, and kernels in backends/.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "base/bytes.h"
#include "graph/batch.h"
#include "graph/field.h"
#include "graph/packed.h"
#include "graph/traits.h"
#include "kernels/attention.h"
#include "kernels/conv.h"
#include "kernels/integer.h"
#include "kernels/loop.h"
#include "kernels/normalization.h"
#include "kernels/pool.h"

namespace circlet::prim {

// ---- Values without inputs

// Stored bytes, decoded when they are first needed.
struct Constant {
  Bytes bytes;
  TensorType type = TensorType::Float32;
  bool is_mapped = false;  // kernels read the model's own bytes for the whole run

  Traits traits() const { return {.name = "constant"}; }
  Fields fields() const { return {{"from", type}}; }
};

// A vector whose elements follow from their index. The formula for the node's element type is set.
struct Table {
  std::function<float(Index)> real;
  std::function<Index(Index)> integer;

  Traits traits() const { return {.name = "table"}; }
};

// State that lasts from step to step. It starts as its input, or as zeros without one.
struct Variable {
  Traits traits() const { return {.name = "variable", .overwrites = {0}, .is_variable = true}; }
};

// A number that the caller sets before a step.
struct Argument {
  int slot = 0;

  Traits traits() const { return {.name = "argument"}; }
  Fields fields() const { return {{"slot", slot}}; }
};

// ---- Where samples enter and leave

struct Input {
  int port = 0;

  Traits traits() const { return {.name = "input"}; }
  Fields fields() const { return {{"port", port}}; }
};

struct Target {
  TargetName name;

  Traits traits() const { return {.name = "target"}; }
  Fields fields() const { return {{"output", name.output}, {"part", name.part.empty() ? "whole" : name.part}}; }
};

struct Output {
  int port = 0;

  Traits traits() const { return {.name = "output", .has_effect = true}; }
  Fields fields() const { return {{"port", port}}; }
};

// Room for a value of every sample of the data: [samples, elements].
struct Cache {
  Traits traits() const { return {.name = "cache", .is_variable = true}; }
};

// Inputs: a value, and its Cache.
struct Cached {
  int use_slot = 0;  // of a CacheUse

  Traits traits() const { return {.name = "cached", .overwrites = {0}, .has_effect = true}; }
};

// ---- State between the runs of a stream

// Starts as its input.
struct State {
  Traits traits() const { return {.name = "state", .overwrites = {0}, .is_variable = true}; }
};

// A copy of a State.
struct Recall {
  Traits traits() const { return {.name = "recall"}; }
};

// Inputs: a value, and the State that it replaces. With a third, the start indexes, it replaces only a part.
struct Carry {
  Traits traits() const { return {.name = "carry", .has_effect = true}; }
};

// ---- Movement

struct Reshape {
  Traits traits() const { return {.name = "reshape", .differentiable = {0}, .is_alias = true}; }
};

struct View {
  Strided window;  // of the input's elements

  Traits traits() const { return {.name = "view", .differentiable = {0}}; }
  Fields fields() const { return {{"strides", window.strides}, {"offset", window.offset}}; }
};

// Puts each input in its place.
struct Assembly {
  std::vector<Strided> places;  // in the output
  float fill = 0;               // of what no place covers
  bool adds = false;            // places may overlap, and then add up
  bool is_covered = false;      // every element is written once, so nothing is filled
  bool is_chain = false;        // the output is the inputs' elements, one input after another

  Traits traits() const { return {.name = "assemble", .differentiable = InputSet::all()}; }
  Fields fields() const { return is_covered ? Fields{} : Fields{{"fill", fill}, {"adds", adds}}; }
};

// Inputs: a table [batch, outer, rows, inner] and indexes [batch, picks]; it gives [batch, outer, picks, inner].
// A scatter is the adjoint: it takes what was picked, and gives a table.
struct Gather {
  Index batch = 1, outer = 1, rows = 1, picks = 1, inner = 1;
  bool scatters = false;
  std::optional<Packed> packed;  // the table

  Traits traits() const { return {.name = scatters ? "scatter" : "gather", .differentiable = {0}}; }
  Fields fields() const {
    return with_packing(packed, {{"table", Shape{batch, outer, rows, inner}}, {"picks", picks}});
  }
};

// ---- Functions of elements

struct Unary {
  kernels::Unary function;

  Traits traits() const {
    const bool is_smooth = function.function < kernels::Unary::Floor;
    return {.name = "unary", .differentiable = is_smooth ? InputSet{0} : InputSet{}, .overwrites = {0}};
  }
  Fields fields() const { return {{"function", function}}; }
};

// Inputs: the output's gradient, and what the function saved for it. In training on codes, a clamp may have saved
// bytes; its bounds are then bytes too.
struct UnaryGradient {
  kernels::Unary function;

  Traits traits() const { return {.name = "unary gradient", .overwrites = {0, 1}}; }
  Fields fields() const { return {{"function", function}}; }
};

struct Binary {
  kernels::Binary function = kernels::Binary::Add;
  Shape shape;  // that both inputs broadcast to; fusion may give the node another of the same size

  bool compares() const { return function >= kernels::Binary::Equal; }
  Traits traits() const {
    const bool is_smooth = !compares() && function != kernels::Binary::FloorDivide;
    return {.name = "binary",
            .differentiable = is_smooth ? InputSet{0, 1} : InputSet{},
            .overwrites = {0, 1},
            .fuses = Fuses::Clamp};
  }
  Fields fields() const { return {{"function", function}}; }
};

// Inputs: a condition, the value where it holds, and the value elsewhere.
struct Select {
  Traits traits() const { return {.name = "select", .differentiable = {1, 2}, .overwrites = {1, 2}}; }
};

// Unary, UnaryGradient and Binary nodes that run as one; see passes/fuse_chains.h. An input with the sample axis is as
// large as the node, and one without is a scalar or a row. All such rows have one length.
struct Chain {
  enum class Kind { Unary, UnaryGradient, Binary };
  struct Step {
    Kind kind = Kind::Unary;
    kernels::Unary unary;
    kernels::Binary binary = kernels::Binary::Add;
    kernels::Clamp clamp;           // of a Binary's result
    std::array<int, 2> operands{};  // the inputs count first, and then the steps; a Unary has its one twice
  };

  std::vector<Step> steps;  // the last gives the node's value

  Traits traits() const { return {.name = "chain", .overwrites = InputSet::all()}; }
  Fields fields() const;
};

// From the other element type to the node's.
struct Convert {
  Traits traits() const { return {.name = "convert"}; }
};

// What is left of the input once it has been stored as `type`.
struct Narrow {
  TensorType type = TensorType::Float32;
  bool passes_gradient = true;

  Traits traits() const {
    return {.name = "narrow", .differentiable = passes_gradient ? InputSet{0} : InputSet{}, .overwrites = {0}};
  }
  Fields fields() const { return {{"to", type}, {"gradient", passes_gradient}}; }
};

// A bit for each element: whether it lies strictly inside `open`. In training on codes, the elements may be bytes.
struct PackMask {
  kernels::Clamp open;

  Traits traits() const { return {.name = "pack mask"}; }
  Fields fields() const { return {{"open", open}}; }
};

// Inputs: a gradient, and a PackMask.
struct ApplyMask {
  Traits traits() const { return {.name = "apply mask", .overwrites = {0}}; }
};

// ---- Functions of axes

// Over each axis where the node's shape has a 1 or nothing. With a second input, it sums their products.
struct Reduce {
  kernels::Reduction reduction = kernels::Reduction::Sum;

  Traits traits() const { return {.name = "reduce", .differentiable = {0}}; }
  Fields fields() const { return {{"function", reduction}}; }
};

struct CumulativeSum {
  int axis = 0;
  bool exclusive = false;  // an element is left out of its own sum
  bool reverse = false;

  Traits traits() const { return {.name = "cumulative sum", .differentiable = {0}}; }
  Fields fields() const { return {{"axis", axis}, {"exclusive", exclusive}, {"reverse", reverse}}; }
};

// The indexes of the first few elements along the last axis, in sorted order.
struct Ranking {
  bool largest_first = true;

  Traits traits() const { return {.name = "ranking"}; }
  Fields fields() const { return {{"first", largest_first ? "largest" : "smallest"}}; }
};

// Inputs: boxes [boxes, 4] and scores [rows, boxes]. For each row, the indexes of the best boxes that do not overlap.
struct Suppression {
  float least_score = 0;
  float most_overlap = 1;  // an intersection over union

  Traits traits() const { return {.name = "suppression"}; }
  Fields fields() const { return {{"score", least_score}, {"overlap", most_overlap}}; }
};

// Over the last axis.
struct Softmax {
  float beta = 1;

  Traits traits() const { return {.name = "softmax", .differentiable = {0}, .overwrites = {0}}; }
  Fields fields() const { return {{"beta", beta}}; }
};

// Inputs: the softmax's output, and its gradient.
struct SoftmaxGradient {
  float beta = 1;

  Traits traits() const { return {.name = "softmax gradient", .overwrites = {0, 1}}; }
  Fields fields() const { return {{"beta", beta}}; }
};

// Of each run of `norm.width` elements. Inputs: the values, and then any scale and offset, each as long as a row.
struct Normalize {
  kernels::Normalization norm;
  bool has_scale = false, has_offset = false;

  Traits traits() const {
    return {.name = "normalize", .differentiable = {0, 1, 2}, .overwrites = {0}, .fuses = Fuses::Everything};
  }
  Fields fields() const {
    return {{"width", norm.width}, {"centers", norm.centers}, {"epsilon", norm.epsilon},
            {"gain", norm.gain},   {"scale", has_scale},      {"offset", has_offset}};
  }
};

// The kernels::Moments of each row: [rows, 2].
struct RowMoments {
  kernels::Normalization norm;

  Traits traits() const { return {.name = "row moments"}; }
};

// Inputs: the gradient of a Normalize, the values that it read, their RowMoments, and any scale.
struct NormalizeGradient {
  kernels::Normalization norm;

  Traits traits() const { return {.name = "normalize gradient", .overwrites = {0, 1}, .fuses = Fuses::Everything}; }
};

// Of a Normalize's scale. Inputs: the first three of a NormalizeGradient.
struct ScaleGradient {
  kernels::Normalization norm;

  Traits traits() const { return {.name = "scale gradient"}; }
};

// The discrete Fourier transform of each row, unscaled in both directions. Complex numbers are pairs here.
struct Fourier {
  static constexpr Index least_real_length = 4;

  Index length = 0;       // a power of two, above 1
  bool of_reals = false;  // rows of reals have length / 2 + 1 frequencies
  bool is_inverse = false;

  Traits traits() const { return {.name = "fourier", .differentiable = is_inverse ? InputSet{} : InputSet{0}}; }
  Fields fields() const { return {{"length", length}, {"reals", of_reals}, {"inverse", is_inverse}}; }
};

// ---- Products and windows

// out[batch, m, n] = sum over k of left[batch, m, k] right[batch, k, n], by each operand's strides. In this form a
// gradient is the same product with the roles exchanged, and a batch axis where out does not move is summed over.
struct MatMul {
  using Axis = kernels::Loop::Axis;
  enum Role { Out, Left, Right };  // indexes of an axis's strides

  std::vector<Axis> batch;
  Axis m, n, k;
  bool writes_once = true;       // no element is summed over samples or a batch axis, so an epilogue can follow
  std::optional<Packed> packed;  // the right operand, which every product of the batch then reads whole

  static bool is_unit(const Axis& axis, Role role) { return axis.extent <= 1 || axis.stride[role] == 1; }
  Traits traits() const;
  Fields fields() const;
};

// softmax(scale q k^T, masked) v for each head, without a place for the scores. Inputs: q, k, v and any mask, each
// read by its strides. Heads along which k and v do not move share them, and those axes come last.
struct Attention {
  enum Role { Query, Key, Val, Mask, Out, Roles };  // the first four are the inputs' positions
  using PerRole = std::array<Index, Roles>;
  struct Axis {
    Index extent = 1;
    PerRole stride{};
  };
  using Masking = kernels::Attention::Masking;

  std::vector<Axis> heads;
  Axis queries, keys;
  Axis depth, value_depth;  // of q and k; of v and the output. q and the output are contiguous along them.
  PerRole offset{};
  float scale = 1;
  Masking masking = Masking::None;
  float fill = 0;

  Index head_count() const;
  Index sharing_heads() const;  // that read the same k and v
  Traits traits() const;
  Fields fields() const;
};

// Inputs: those of the Attention, and then its gradient. Gives the wanted gradients of q, k and v, one after another.
struct AttentionGradient {
  Attention of;
  Attention places;  // its strides and offsets for q, k and v are those of their gradients, in the output
  std::array<bool, 3> wanted{};

  Traits traits() const;
  Fields fields() const { return of.fields(); }
};

// A convolution ties three tensors together, and a node gives one of them from the other two.
struct Convolution {
  enum class Gives {
    Output,          // from x and the filter
    InputGradient,   // from dy and the filter, its channel axes swapped unless depthwise
    FilterGradient,  // from x and dy
  };

  // An operand of bytes, each of which stands for (byte - zero) * scale. A FilterGradient's is x, which is unsigned
  // and has `scale`; its padding stands for 0. Otherwise it is the filter, and a third input then has float32
  // scales: one, or one for each output channel.
  struct Coded {
    int zero = 0;
    float scale = 1;
    bool is_signed = false, has_channel_scales = false;
  };

  Gives gives = Gives::Output;
  kernels::Conv conv;
  Index batch = 1;
  bool depthwise = false;
  // These two are only for a target that trains on codes, and for convolutions that are depthwise or have no groups.
  std::optional<Coded> coded;
  // The filter, or its gradient, lies as files have it: [out_channels, kernel_h, kernel_w, in_channels]. Set exactly
  // where `coded` is, unless depthwise.
  bool in_file_order = false;

  Shape shape_of(Gives tensor) const;
  Traits traits() const;
  Fields fields() const;
};

// Convolutions that each read the one before, and whose results but the last are never whole in memory. Inputs: the
// images, and then each link's filter and any bias. The last link's epilogue is the node's own.
struct ConvolutionChain {
  struct Link {
    Convolution convolution;
    bool has_bias = false;
    kernels::Clamp clamp;
  };

  std::vector<Link> links;

  Traits traits() const;
  Fields fields() const;
};

struct Pool {
  kernels::Pool pool;
  bool takes_maximum = false;

  Traits traits() const { return {.name = "pool", .differentiable = {0}}; }
  Fields fields() const { return with_window(pool.window, {{"function", takes_maximum ? "maximum" : "mean"}}); }
};

// Inputs: the output's gradient and, for a maximum, the pool's input.
struct PoolGradient {
  Pool of;

  Traits traits() const { return {.name = "pool gradient"}; }
  Fields fields() const { return of.fields(); }
};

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
  ChannelQuantParams qparams_list;

  Traits traits() const { return {.name = "channel extremes"}; }
};

// Moves each weight by a fixed, evenly spread amount, within this share of its step.
struct SpreadWeights {
  ChannelQuantParams qparams_list;
  float share = 0;

  Traits traits() const { return {.name = "spread weights", .overwrites = {0}}; }
  Fields fields() const { return {{"share", share}}; }
};

// Inputs: trained weights, and the ChannelExtremes of the file's.
struct RoundWeights {
  ChannelQuantParams qparams_list;
  bool follows = false;  // a channel may take another scale

  Traits traits() const { return {.name = "round weights", .differentiable = {0}}; }
  Fields fields() const { return {{"channels", Index{std::ssize(qparams_list.qparams_list)}}, {"follows", follows}}; }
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

// ---- Integer layers, which read and give bytes as a PackRounded does

// An Input, rounded and packed.
struct InputCodes {
  int port = 0;
  QuantParams qparams;

  Traits traits() const { return {.name = "input codes"}; }
  Fields fields() const { return {{"port", port}, {"qparams", qparams}}; }
};

// A layer's constants in the form that its kernel reads. Inputs: the weights' codes, their scales, and any bias's
// bytes.
struct IntegerFilter {
  kernels::IntegerLayer layer;
  bool has_channel_scales = false;
  float input_scale = 1, output_scale = 1;

  Traits traits() const { return {.name = "integer filter"}; }
  Fields fields() const { return {{"input", input_scale}, {"output", output_scale}}; }
};

// Inputs: codes, an IntegerFilter and, for a dense layer, the weights' codes.
struct IntegerLayer {
  kernels::IntegerLayer layer;
  Index batch = 1;
  // In training on codes, a layer whose weights or bias train prepares its own filter. The inputs after the first are
  // then this filter's, whatever the kind, and the weights' codes may be a PackWeights. A bias that trains is
  // Node::fused.bias, in floats, and counts as the int32 nearest to bias / (input_scale * the channel's scale).
  std::optional<IntegerFilter> own_filter;

  Traits traits() const;
  Fields fields() const;
};

struct IntegerAdd {
  kernels::IntegerAdd add;

  Traits traits() const { return {.name = "integer add", .overwrites = {0, 1}}; }
  Fields fields() const;
};

struct IntegerPool {
  kernels::IntegerPool pool;
  Index batch = 1;

  Traits traits() const { return {.name = "integer pool"}; }
  Fields fields() const;
};

// ---- Training

// Inputs: a prediction and its target. It adds their loss to the step's, and gives the prediction's gradient.
struct Loss {
  kernels::Loss kind = kernels::Loss::MeanSquaredError;
  bool counts_accuracy = false;
  float label_smoothing = 0;         // of a cross-entropy, as in Keras
  std::vector<float> class_weights;  // empty, or one for each class
  bool has_one_class = false;        // each row, so that its largest score is the prediction, under any loss
  bool is_reported = false;          // the sink compares each sample's prediction and target
  int output = 0;
  float weight = 1;  // in the sum over the outputs
  int loss_slot = 0, weight_slot = 0, correct_slot = 0, ignored_slot = 0;

  // A lone score above this is class 1.
  float threshold() const { return kind == kernels::Loss::Dice ? 0.5F : 0; }

  Traits traits() const { return {.name = "loss", .overwrites = {1}, .has_effect = true}; }
  Fields fields() const { return {{"function", kind}, {"smoothing", label_smoothing}}; }
};

// As a Loss, for cross-entropy over many classes. Inputs: logits [rows, classes], and each row's label, which is
// negative if it does not count.
struct LabelLoss {
  Index sample_rows = 1;  // of all the LabelLoss nodes together
  float label_smoothing = 0;
  int loss_slot = 0, weight_slot = 0, correct_slot = 0, ignored_slot = 0;

  Traits traits() const { return {.name = "label loss", .overwrites = {0}, .has_effect = true}; }
  Fields fields() const { return {{"smoothing", label_smoothing}}; }
};

// Which object each place of a detector is to find. It gives [batch, places, 2]: the object's row, or -1 for the
// background and -2 within a crowd; and the score that the place should give. The first input is the objects.
struct Matching {
  enum class Rule {
    Overlap,    // of the anchors, which are the second input
    Position,   // likewise, but each anchor takes the object's size
    Centre,     // the cell of a grid that holds it
    Alignment,  // with the predicted boxes and logits, which come next, and then any cells
  };

  Rule rule = Rule::Overlap;
  Index columns = 0;  // of the grid

  Traits traits() const { return {.name = "matching"}; }
  Fields fields() const {
    return {{"by", std::array{"overlap", "position", "centre", "alignment"}[static_cast<std::size_t>(rule)]}};
  }
};

// As a Loss. Inputs: a detector's logits [batch, places, classes], a Matching, and the objects. A picture's sum is
// divided by that of its wanted scores, or by 1 if that is more.
struct ScoreLoss {
  kernels::Loss kind = kernels::Loss::Focal;
  bool has_background = false;       // as the first class
  bool averages_places = false;      // divides by their number instead
  Index negatives_per_positive = 0;  // only so many places of the background count, the hardest; 0 for all
  float weight = 1, object_weight = 1;
  int loss_slot = 0, weight_slot = 0;

  Traits traits() const { return {.name = "score loss", .has_effect = true}; }
  Fields fields() const { return {{"function", kind}, {"negatives", negatives_per_positive}}; }
};

// Likewise for boxes [batch, places, 4 or more]. With anchors as a fourth input it is the smooth L1 of their numbers,
// and otherwise 1 - GIoU of x, y, width and height.
struct BoxLoss {
  float weight = 1;
  std::array<float, 4> scales{1, 1, 1, 1};  // y, x, height, width
  bool x_first = false, is_linear = false;
  bool at_object_size = false;  // errors are relative to that, and not to the anchor's
  int loss_slot = 0, weight_slot = 0;

  Traits traits() const { return {.name = "box loss", .has_effect = true}; }
};

// Takes its input's elements into a slot, those of padding aside. Given a weight, the slot is the loss, and the node
// gives the input's gradient.
struct Tally {
  int slot = 0;
  bool takes_maximum = false;
  std::optional<int> weight_slot;

  Traits traits() const { return {.name = "tally", .overwrites = {0}, .has_effect = true}; }
  Fields fields() const { return {{"slot", slot}, {"function", takes_maximum ? "maximum" : "sum"}}; }
};

// Adds up the workers' copies of a sum over samples.
struct SumWorkers {
  Traits traits() const { return {.name = "sum workers", .overwrites = {0}}; }
};

// This and Update take a gradient first. Given a sum over samples, they add up the workers' copies as they read.
struct SquaredNorm {
  int slot = 0;  // that it adds to

  Traits traits() const { return {.name = "norm", .has_effect = true}; }
};

// Scales the gradients of later updates, so that the squared norms before it add up to at most the limit's square.
struct Clip {
  double limit = 0;
  int norm_slot = 0, step_slot = 0;

  Traits traits() const { return {.name = "clip", .has_effect = true, .synchronizes = true}; }
  Fields fields() const { return {{"limit", limit}}; }
};

// Inputs: a gradient, and what it changes: the parameter and its moments.
struct Update {
  int step_slot = 0;  // of a kernels::UpdateStep

  Traits traits() const { return {.name = "update", .has_effect = true}; }
};

// Inputs: a value, and a variable to which it adds each element, or its square.
struct Accumulate {
  bool squares = false;

  Traits traits() const { return {.name = "accumulate", .has_effect = true}; }
  Fields fields() const { return {{"squares", squares}}; }
};

// Keeps its input in the program, and in memory until the next step.
struct Keep {
  Traits traits() const { return {.name = "keep", .has_effect = true}; }
};

using Attributes =
    std::variant<Constant, Table, Variable, Argument, Input, Target, Output, Cache, Cached, State, Recall, Carry,
                 Reshape, View, Assembly, Gather, Unary, UnaryGradient, Binary, Select, Convert, Narrow, PackMask,
                 ApplyMask, Reduce, CumulativeSum, Ranking, Suppression, Softmax, SoftmaxGradient, Fourier, MatMul,
                 Convolution, ConvolutionChain, Pool, PoolGradient, Round, RoundRows, RangeGate, ChannelExtremes,
                 SpreadWeights, RoundWeights, Unpack, PackWeights, PackRounded, UnpackRounded, InputCodes,
                 IntegerFilter, IntegerLayer, IntegerAdd, IntegerPool, Loss, Tally, SumWorkers, SquaredNorm, Clip,
                 Update, Accumulate, Keep, Chain, Normalize, RowMoments, NormalizeGradient, ScaleGradient, Attention,
                 AttentionGradient, Matching, ScoreLoss, BoxLoss, LabelLoss>;

}  // namespace circlet::prim
