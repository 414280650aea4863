#include "select/split_constants.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "quantize/scheme/block_scales.h"
#include "quantize/scheme/real_values.h"

namespace circlet {
namespace {

// The copy has the operand's type, so that it needs no DEQUANTIZE of its own.
int append_copy(Model& model, const ConstantUse& use) {
  Subgraph& subgraph = model.subgraphs[use.subgraph];
  Tensor copy = subgraph.tensors[use.tensor];
  copy.name += fmt::format("/op{}_in{}", use.op, use.position);
  if (copy.type != subgraph.tensors[subgraph.operators[use.op].inputs[use.position]].type) {
    model.buffers.push_back({Bytes(real_elements(model, with_block_scales(model, subgraph, copy)))});
    copy.quantization.reset();
    copy.type = TensorType::Float32;
    copy.buffer = model.buffers.size() - 1;
  }
  subgraph.tensors.push_back(std::move(copy));
  return static_cast<int>(subgraph.tensors.size()) - 1;
}

// A dense copy would lose a sparse constant's zeros, and one that is read directly the rounding of a QUANTIZE.
std::vector<bool> find_unsplittable(const Model& model, const Subgraph& subgraph) {
  const std::vector<int> stored = stored_sources(model, subgraph), trained = trained_sources(model, subgraph);
  std::vector<bool> unsplittable(subgraph.tensors.size());
  for (std::size_t tensor = 0; tensor < unsplittable.size(); ++tensor) {
    if (subgraph.tensors[tensor].sparsity || stored[tensor] != trained[tensor]) unsplittable[trained[tensor]] = true;
  }
  return unsplittable;
}

}  // namespace

bool is_uniform(const Model& model, const Tensor& tensor) {
  const std::span<const std::byte> bytes = model.data_of(tensor).span();
  const std::size_t element = std::min<std::size_t>(std::max(1, bits_per_element(tensor.type) / 8), bytes.size());
  return std::ranges::equal(bytes.subspan(element), bytes.first(bytes.size() - element));
}

std::vector<int> count_reads(const Model& model, const Subgraph& subgraph) {
  const std::vector<int> sources = trained_sources(model, subgraph);
  std::vector<int> reads(subgraph.tensors.size());
  for (const int output : subgraph.outputs) ++reads[sources[output]];
  for (const Operator& op : subgraph.operators) {
    for (const int input : op.inputs) {
      if (input >= 0 && !decodes_constant(op, sources)) ++reads[sources[input]];
    }
  }
  return reads;
}

std::vector<TensorRef> split_constants(Model& model, std::span<const ConstantUse> trained, bool tie) {
  std::map<int, std::vector<int>> reads;
  std::map<int, std::vector<bool>> unsplittable;
  std::map<TensorRef, int> trained_reads;
  for (const ConstantUse& use : trained) {
    ++trained_reads[use.stored()];
    if (reads.contains(use.subgraph)) continue;
    reads[use.subgraph] = count_reads(model, model.subgraphs[use.subgraph]);
    unsplittable[use.subgraph] = find_unsplittable(model, model.subgraphs[use.subgraph]);
  }

  std::vector<TensorRef> parameters;
  std::map<TensorRef, int> first_parameter;  // of each stored constant
  for (const ConstantUse& use : trained) {
    const auto [first, is_first] = first_parameter.try_emplace(use.stored(), use.tensor);
    int tensor = first->second;
    const bool stays_whole = unsplittable[use.subgraph][use.tensor];
    if (is_first || !(tie || stays_whole)) {
      // The original trains only if no frozen reader is left with it.
      const bool keeps_original =
          stays_whole || (is_first && trained_reads[use.stored()] == reads[use.subgraph][use.tensor]);
      first->second = tensor = keeps_original ? use.tensor : append_copy(model, use);
      parameters.push_back({use.subgraph, tensor});
    }
    if (tensor != use.tensor) model.subgraphs[use.subgraph].operators[use.op].inputs[use.position] = tensor;
  }
  return parameters;
}

TensorRef tensor_after_split(const Model& model, const ConstantUse& use) {
  const Subgraph& subgraph = model.subgraphs[use.subgraph];
  const int operand = subgraph.operators[use.op].inputs[use.position];
  // An operand without data is still decoded from the original.
  return {use.subgraph, model.data_of(subgraph.tensors[operand]).empty() ? use.tensor : operand};
}

}  // namespace circlet
