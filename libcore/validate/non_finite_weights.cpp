#include <algorithm>
#include <cstring>
#include <map>
#include <ranges>
#include <tuple>

#include "ops/operator.h"
#include "validate/findings.h"

namespace circlet {
namespace {

struct Counts {
  Index nans = 0;
  Index infinities = 0;
};

// Without its sign, a NaN's bits are above those of infinity.
template <class Bits>
Counts count_in(const Bytes& data, Bits infinity) {
  constexpr std::size_t block = 256;  // a fixed length, so that the compiler vectorizes the search
  const auto magnitude = [bytes = data.data()](std::size_t index) {
    Bits bits = 0;
    std::memcpy(&bits, bytes + index * sizeof(Bits), sizeof(Bits));
    return static_cast<Bits>(bits & std::numeric_limits<Bits>::max());
  };
  Counts counts;
  const std::size_t size = data.size() / sizeof(Bits);
  for (std::size_t start = 0; start < size; start += block) {
    if (start + block <= size) {
      Bits any = 0;
      for (std::size_t i = 0; i < block; ++i) any |= static_cast<Bits>(magnitude(start + i) >= infinity);
      if (any == 0) continue;
    }
    for (std::size_t i = start; i < std::min(start + block, size); ++i) {
      counts.nans += magnitude(i) > infinity;
      counts.infinities += magnitude(i) == infinity;
    }
  }
  return counts;
}

Counts count_non_finite(TensorType type, const Bytes& data) {
  switch (type) {
    case TensorType::Float16: return count_in<std::int16_t>(data, 0x7c00);
    case TensorType::BFloat16: return count_in<std::int16_t>(data, 0x7f80);
    case TensorType::Float32: return count_in<std::int32_t>(data, 0x7f800000);
    default: return count_in<std::int64_t>(data, 0x7ff0000000000000);
  }
}

// By tensor. Elsewhere infinity has its uses: masks, pad values, bounds and comparisons.
std::vector<bool> mark_layer_weights(const Model& model, const Subgraph& subgraph) {
  std::vector<bool> is_weight(subgraph.tensors.size());
  for (const Operator& op : std::views::reverse(subgraph.operators)) {
    const OperatorDefinition* definition = find_operator(model, op);
    if (definition == nullptr) continue;
    const bool decodes_weight = definition->quantization.decodes() && !op.outputs.empty() && is_weight[op.outputs[0]];
    for (std::size_t i = 0; i < op.inputs.size(); ++i) {
      const bool is_parameter = !definition->only_vector_parameters && definition->parameters.contains(i);
      if (op.inputs[i] >= 0 && (is_parameter || decodes_weight)) is_weight[op.inputs[i]] = true;
    }
  }
  return is_weight;
}

// Scans shared bytes once.
class Scanner {
 public:
  explicit Scanner(const Model& model) : model_(model) {}

  Counts counts_of(const Tensor& tensor) {
    const Bytes data = model_.data_of(tensor);
    if (data.empty() || !is_float(tensor.type) || tensor.compression != 0) return {};
    const auto [entry, is_new] = known_.try_emplace({data.data(), data.size(), tensor.type});
    // Only buffers that overlap can add up to more than the file, and scanning them all would take quadratic time.
    if (is_new && (model_.file_bytes == 0 || scanned_ <= 2 * model_.file_bytes)) {
      scanned_ += data.size();
      entry->second = count_non_finite(tensor.type, data);
    }
    return entry->second;
  }

 private:
  const Model& model_;
  std::map<std::tuple<const std::byte*, std::size_t, TensorType>, Counts> known_;
  std::uint64_t scanned_ = 0;
};

}  // namespace

std::vector<Diagnostic> find_non_finite_weights(const Model& model) {
  std::vector<Diagnostic> found;
  Scanner scanner(model);
  for (int s = 0; s < std::ssize(model.subgraphs); ++s) {
    const std::vector<bool> is_weight = mark_layer_weights(model, model.subgraphs[s]);
    for (int t = 0; t < std::ssize(is_weight); ++t) {
      const Counts counts = scanner.counts_of(model.subgraphs[s].tensors[t]);
      if (counts.nans == 0 && (counts.infinities == 0 || !is_weight[t])) continue;
      found.push_back({Code::NonFiniteWeights,
                       fmt::format("{}: expected finite values, found {} NaN and {} infinite",
                                   tensor_label(model, s, t), counts.nans, counts.infinities),
                       {.subgraph = s, .tensor = t},
                       Severity::Warning});
    }
  }
  return found;
}

}  // namespace circlet
