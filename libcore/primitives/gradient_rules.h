// The gradient rules: each builds the gradients of a node's inputs out of further nodes. A primitive has a rule here or
// is listed as having none, or add_gradient() does not compile.
#pragma once

#include <concepts>

#include "graph/primitive.h"

namespace circlet {

// What a gradient rule is given, and where it leaves its results.
class Backward {
 public:
  Backward(Value node, Value node_gradient) : output(node), gradient(node_gradient) {}
  virtual ~Backward() = default;

  Value input(int position) const { return output.input(position); }
  virtual bool needs(int position) const = 0;
  // `share` has the input's shape. If the input has no sample axis, the share is summed over the samples, unless its
  // node does that already.
  virtual void give(int position, Value share) = 0;
  // The gradient of these elements of the input; the rest get none from this node.
  virtual void give_part(int position, Value share, const Strided& where) = 0;

  const Value output;
  const Value gradient;  // of the output
};

// Applies the rule of the node's primitive. Call it if a differentiable input needs a gradient.
void add_gradient(Backward& b);

void gradient_rule(const prim::Reshape& reshape, Backward& b);
void gradient_rule(const prim::View& view, Backward& b);
void gradient_rule(const prim::Assembly& assembly, Backward& b);
void gradient_rule(const prim::Gather& gather, Backward& b);
void gradient_rule(const prim::Unary& unary, Backward& b);
void gradient_rule(const prim::Binary& binary, Backward& b);
void gradient_rule(const prim::Select& select, Backward& b);
void gradient_rule(const prim::Narrow& narrow, Backward& b);
void gradient_rule(const prim::Reduce& reduce, Backward& b);
void gradient_rule(const prim::Normalize& normalize, Backward& b);
void gradient_rule(const prim::CumulativeSum& sum, Backward& b);
void gradient_rule(const prim::Softmax& softmax, Backward& b);
void gradient_rule(const prim::Fourier& transform, Backward& b);
void gradient_rule(const prim::MatMul& product, Backward& b);
void gradient_rule(const prim::Attention& attention, Backward& b);
void gradient_rule(const prim::Convolution& convolution, Backward& b);
void gradient_rule(const prim::Pool& pool, Backward& b);
void gradient_rule(const prim::Round& round, Backward& b);
void gradient_rule(const prim::RoundRows& round, Backward& b);
void gradient_rule(const prim::RoundWeights& round, Backward& b);

template <class P, class... Listed>
concept OneOf = (std::same_as<P, Listed> || ...);

// Those without a differentiable input.
template <OneOf<prim::Constant, prim::Table, prim::Variable, prim::Argument, prim::Input, prim::Target, prim::Output,
                prim::Cache, prim::Cached, prim::State, prim::Recall, prim::Carry, prim::UnaryGradient, prim::Convert,
                prim::PackMask, prim::ApplyMask, prim::Ranking, prim::Suppression, prim::SoftmaxGradient,
                prim::ConvolutionChain, prim::PoolGradient, prim::RangeGate, prim::ChannelExtremes, prim::SpreadWeights,
                prim::Unpack, prim::PackWeights, prim::PackRounded, prim::UnpackRounded, prim::InputCodes,
                prim::IntegerFilter, prim::IntegerLayer, prim::IntegerAdd, prim::IntegerPool, prim::Loss, prim::Tally,
                prim::SumWorkers, prim::SquaredNorm, prim::Clip, prim::Update, prim::Accumulate, prim::Keep,
                prim::Chain, prim::RowMoments, prim::NormalizeGradient, prim::ScaleGradient, prim::AttentionGradient,
                prim::Matching, prim::ScoreLoss, prim::BoxLoss, prim::LabelLoss>
              P>
void gradient_rule(const P& /*attributes*/, Backward& /*b*/) {}

}  // namespace circlet
