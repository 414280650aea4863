// The kernel of each primitive. One that is missing here keeps bind_kernel() from compiling.
#pragma once

#include "backends/cpu/call.h"
#include "graph/nest.h"
#include "graph/primitive.h"

namespace circlet::cpu {

// A node in its graph, for its shapes and types. A kernel keeps no reference to it.
struct Site {
  const Graph& graph;
  const Node& node;

  const Node& input(int position) const { return graph[node.inputs[position]]; }
};

// values.cpp
Kernel kernel_for(const prim::Constant& constant, Site site);
Kernel kernel_for(const prim::Unpack& unpack, Site site);
Kernel kernel_for(const prim::Table& table, Site site);
Kernel kernel_for(const prim::Variable& variable, Site site);
Kernel kernel_for(const prim::Argument& argument, Site site);
Kernel kernel_for(const prim::Input& input, Site site);
Kernel kernel_for(const prim::Target& target, Site site);
Kernel kernel_for(const prim::Output& output, Site site);
Kernel kernel_for(const prim::Cache& cache, Site site);
Kernel kernel_for(const prim::Cached& cached, Site site);
Kernel kernel_for(const prim::State& state, Site site);
Kernel kernel_for(const prim::Recall& recall, Site site);
Kernel kernel_for(const prim::Carry& carry, Site site);

// movement.cpp
Kernel kernel_for(const prim::Reshape& reshape, Site site);
Kernel kernel_for(const prim::View& view, Site site);
Kernel kernel_for(const prim::Assembly& assembly, Site site);
Kernel kernel_for(const prim::Gather& gather, Site site);

// elementwise.cpp
Kernel kernel_for(const prim::Unary& unary, Site site);
Kernel kernel_for(const prim::UnaryGradient& gradient, Site site);
Kernel kernel_for(const prim::Binary& binary, Site site);
Kernel kernel_for(const prim::Select& select, Site site);
Kernel kernel_for(const prim::Convert& convert, Site site);
Kernel kernel_for(const prim::Narrow& narrow, Site site);
Kernel kernel_for(const prim::PackMask& mask, Site site);
Kernel kernel_for(const prim::ApplyMask& mask, Site site);

// chain.cpp
Kernel kernel_for(const prim::Chain& chain, Site site);

// normalization.cpp
Kernel kernel_for(const prim::Normalize& normalize, Site site);
Kernel kernel_for(const prim::RowMoments& moments, Site site);
Kernel kernel_for(const prim::NormalizeGradient& gradient, Site site);
Kernel kernel_for(const prim::ScaleGradient& gradient, Site site);

// axes.cpp
Kernel kernel_for(const prim::Reduce& reduce, Site site);
Kernel kernel_for(const prim::CumulativeSum& sum, Site site);
Kernel kernel_for(const prim::Ranking& ranking, Site site);
Kernel kernel_for(const prim::Softmax& softmax, Site site);
Kernel kernel_for(const prim::SoftmaxGradient& gradient, Site site);

// fourier.cpp
Kernel kernel_for(const prim::Fourier& transform, Site site);

// suppression.cpp
Kernel kernel_for(const prim::Suppression& suppression, Site site);

// matmul.cpp
Kernel kernel_for(const prim::MatMul& product, Site site);

// attention.cpp
Kernel kernel_for(const prim::Attention& attention, Site site);
Kernel kernel_for(const prim::AttentionGradient& gradient, Site site);

// windows.cpp
Kernel kernel_for(const prim::Convolution& convolution, Site site);
Kernel kernel_for(const prim::ConvolutionChain& chain, Site site);
Kernel kernel_for(const prim::Pool& pool, Site site);
Kernel kernel_for(const prim::PoolGradient& gradient, Site site);

// rounding.cpp
Kernel kernel_for(const prim::Round& round, Site site);
Kernel kernel_for(const prim::RoundRows& round, Site site);
Kernel kernel_for(const prim::RangeGate& gate, Site site);
Kernel kernel_for(const prim::ChannelExtremes& extremes, Site site);
Kernel kernel_for(const prim::SpreadWeights& spread, Site site);
Kernel kernel_for(const prim::RoundWeights& round, Site site);
Kernel kernel_for(const prim::PackWeights& pack, Site site);
Kernel kernel_for(const prim::PackRounded& pack, Site site);
Kernel kernel_for(const prim::UnpackRounded& unpack, Site site);

// integer.cpp
Kernel kernel_for(const prim::InputCodes& input, Site site);
Kernel kernel_for(const prim::IntegerFilter& filter, Site site);
Kernel kernel_for(const prim::IntegerLayer& layer, Site site);
Kernel kernel_for(const prim::IntegerAdd& add, Site site);
Kernel kernel_for(const prim::IntegerPool& pool, Site site);

// loss.cpp
Kernel kernel_for(const prim::Loss& loss, Site site);
Kernel kernel_for(const prim::LabelLoss& term, Site site);
Kernel kernel_for(const prim::Tally& tally, Site site);

// matching.cpp
Kernel kernel_for(const prim::Matching& matching, Site site);

// detection_loss.cpp
Kernel kernel_for(const prim::ScoreLoss& term, Site site);
Kernel kernel_for(const prim::BoxLoss& term, Site site);

// update.cpp
Kernel kernel_for(const prim::SumWorkers& sum, Site site);
Kernel kernel_for(const prim::SquaredNorm& norm, Site site);
Kernel kernel_for(const prim::Clip& clip, Site site);
Kernel kernel_for(const prim::Update& update, Site site);
Kernel kernel_for(const prim::Accumulate& accumulate, Site site);
Kernel kernel_for(const prim::Keep& keep, Site site);

// Floats that one thread needs for calls like this one with up to as many samples. A Suppression needs one
// for each box, InputCodes one for each element, a ScoreLoss with hard negatives two for each place, and no other
// primitive needs any.
Index scratch_for(const prim::Fourier& transform);
Index scratch_for(const prim::MatMul& product, const Call& call);
Index scratch_for(const prim::Attention& attention, Index goal);
Index scratch_for(const prim::AttentionGradient& gradient, Index goal);
Index scratch_for(const prim::Convolution& convolution, const Call& call);
Index scratch_for(const prim::ConvolutionChain& chain, Index goal);
Index scratch_for(const prim::IntegerLayer& layer, const Call& call);

// This thread's share of the loops for the whole call, whose operands are its output and its inputs.
kernels::Loop loop_for(const Nest& nest, const Call& call);

// The matrix in this input of the call.
kernels::PackedMatrix packed_input(const Packed& packed, const Call& call, int input);

[[noreturn]] inline void refuse_nan(Index sample) {
  throw SampleFault{sample, "expected a number to quantize, found NaN"};
}

// Returns body(T{}), with the element's C++ type.
template <class Body>
Kernel with_type(Element element, Body body) {
  return element == Element::Real ? Kernel(body(float{})) : Kernel(body(std::int64_t{}));
}

inline void do_nothing(const Call& /*call*/) {}

}  // namespace circlet::cpu
