#include "quantize/convert/calibrated_graph.h"

#include <algorithm>
#include <cmath>

#include "quantize/scheme/real_values.h"
#include "select/parameters.h"

namespace circlet {

CalibratedGraph::CalibratedGraph(const Model& whole, int index, std::vector<kernels::Extremes> seen,
                                 TensorType activation_type)
    : model(whole),
      subgraph(whole.subgraphs[index]),
      activations(activation_type),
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
