#include "quantize/convert/calibrated_graph.h"

#include <algorithm>
#include <cmath>

#include "model/large_layers.h"
#include "quantize/scheme/real_values.h"
#include "select/parameters.h"

namespace circlet {

CalibratedGraph::CalibratedGraph(const Model& whole, int index, std::vector<kernels::Extremes> seen, Precision target)
    : model(whole),
      subgraph(whole.subgraphs[index]),
      precision(target),
      sources_(stored_sources(whole, subgraph)),
      ranges_(std::move(seen)) {
  for (int tensor = 0; tensor < std::ssize(ranges_); ++tensor) {
    if (!is_real(tensor) || !is_constant(tensor)) continue;
    const std::vector<float> values = values_of(tensor);
    const bool has_nan = std::ranges::any_of(values, [](float value) { return std::isnan(value); });
    ranges_[tensor] =
        has_nan ? kernels::Extremes{-INFINITY, INFINITY} : kernels::extremes_of(std::ssize(values), values.data());
  }
}

TensorType CalibratedGraph::weights_type(const Operator& layer) const {
  const bool has_4_bits =
      weight_bits(precision) == 4 && facts_of(layer).layer->int4_version > 0 && is_large_layer(model, subgraph, layer);
  return has_4_bits ? TensorType::Int4 : TensorType::Int8;
}

bool CalibratedGraph::is_constant(int tensor) const {
  return !stored(tensor).is_variable && !model.data_of(stored(tensor)).empty();
}

bool CalibratedGraph::only_decodes(const Operator& op) const { return decodes_constant(op, sources_); }

std::vector<float> CalibratedGraph::values_of(int constant) const {
  return dense_reals(model, subgraph, stored(constant));
}

std::vector<int> CalibratedGraph::reals_among(std::span<const int> tensors) const {
  std::vector<int> reals;
  std::ranges::copy_if(tensors, std::back_inserter(reals), [&](int tensor) { return is_real(tensor); });
  return reals;
}

}  // namespace circlet
