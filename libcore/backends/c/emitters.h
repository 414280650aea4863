// The C form of each primitive, and the floats of scratch that it needs. A node whose primitive has no emit() here
// cannot be exported, and one without a scratch_for() needs none.
#pragma once

#include "backends/c/site.h"
#include "graph/primitive.h"

namespace circlet::c {

// ---- What lasts from call to call

void emit(const prim::Variable& variable, Site& site);
void emit(const prim::State& state, Site& site);
void emit(const prim::Recall& recall, Site& site);
void emit(const prim::Carry& carry, Site& site);

// ---- Elements, movement and axes

void emit(const prim::View& view, Site& site);
void emit(const prim::Assembly& assembly, Site& site);
void emit(const prim::Gather& gather, Site& site);
void emit(const prim::Unpack& unpack, Site& site);
void emit(const prim::Unary& unary, Site& site);
void emit(const prim::UnaryGradient& gradient, Site& site);
void emit(const prim::Binary& binary, Site& site);
void emit(const prim::Select& select, Site& site);
void emit(const prim::Convert& convert, Site& site);
void emit(const prim::Narrow& narrow, Site& site);
void emit(const prim::PackMask& mask, Site& site);
void emit(const prim::ApplyMask& mask, Site& site);
void emit(const prim::Reduce& reduce, Site& site);
void emit(const prim::CumulativeSum& sum, Site& site);
void emit(const prim::Ranking& ranking, Site& site);
void emit(const prim::Suppression& suppression, Site& site);
void emit(const prim::Softmax& softmax, Site& site);
void emit(const prim::SoftmaxGradient& gradient, Site& site);
void emit(const prim::Fourier& transform, Site& site);
Index scratch_for(const prim::Ranking& ranking, const Graph& graph, const Node& node, Index goal);
Index scratch_for(const prim::Suppression& suppression, const Graph& graph, const Node& node, Index goal);

// ---- Products and windows of floats

void emit(const prim::MatMul& product, Site& site);
Index scratch_for(const prim::MatMul& product, const Graph& graph, const Node& node, Index goal);
void emit(const prim::Convolution& convolution, Site& site);
void emit(const prim::Pool& pool, Site& site);
void emit(const prim::PoolGradient& gradient, Site& site);

// ---- Integer layers and rounding

void emit(const prim::IntegerLayer& integer, Site& site);
Index scratch_for(const prim::IntegerLayer& layer, const Graph& graph, const Node& node, Index goal);
void emit(const prim::IntegerAdd& integer, Site& site);
void emit(const prim::IntegerPool& integer, Site& site);
void emit(const prim::Round& round, Site& site);
void emit(const prim::RangeGate& gate, Site& site);
void emit(const prim::RoundRows& round, Site& site);
void emit(const prim::PackRounded& pack, Site& site);
void emit(const prim::UnpackRounded& unpack, Site& site);
void emit(const prim::RoundWeights& round, Site& site);
void emit(const prim::PackWeights& pack, Site& site);

// ---- Losses and updates

void emit(const prim::Target& target, Site& site);
void emit(const prim::Loss& loss, Site& site);
void emit(const prim::Matching& matching, Site& site);
void emit(const prim::ScoreLoss& loss, Site& site);
Index scratch_for(const prim::ScoreLoss& loss, const Graph& graph, const Node& node, Index goal);
void emit(const prim::BoxLoss& loss, Site& site);
void emit(const prim::Tally& tally, Site& site);
void emit(const prim::SumWorkers& sum, Site& site);
void emit(const prim::SquaredNorm& norm, Site& site);
void emit(const prim::Clip& clip, Site& site);
void emit(const prim::Update& update, Site& site);
void emit(const prim::Accumulate& accumulate, Site& site);
void emit(const prim::Keep& keep, Site& site);

}  // namespace circlet::c
