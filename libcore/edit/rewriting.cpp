#include "edit/rewriting.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "format/flatbuffer/operator_versions.h"
#include "format/metadata/metadata.h"
#include "format/metadata/stale_metadata.h"
#include "model/drop_unused.h"
#include "ops/operator.h"

namespace circlet {
namespace {

std::array<int, 3> release_numbers(std::string_view text) {
  std::array<int, 3> numbers{};
  for (int& number : numbers) {
    std::from_chars(text.data(), text.data() + text.size(), number);
    const std::size_t dot = text.find('.');
    text.remove_prefix(dot == std::string_view::npos ? text.size() : dot + 1);
  }
  return numbers;
}

}  // namespace

bool holds_codes(const Tensor& tensor) {
  return tensor.quantized() || tensor.has_quantization_scheme() || is_block_format(tensor.type) ||
         is_float8(tensor.type);
}

void require_unquantized(const Model& model, int subgraph) {
  const std::vector<Tensor>& tensors = model.subgraphs[subgraph].tensors;
  const auto found = std::ranges::find_if(tensors, holds_codes);
  if (found == tensors.end()) return;
  fail(Code::WrongPrecision, "the model is already quantized: {} is {}; expected a float model",
       tensor_label(model, subgraph, static_cast<int>(found - tensors.begin())), to_string(found->type));
}

std::uint32_t add_buffer(Model& model, Bytes data) {
  model.buffers.push_back({std::move(data)});
  return model.buffers.size() - 1;
}

std::uint32_t builtin_code(Model& model, std::string_view type, int version) {
  std::vector<OperatorCode>& codes = model.operator_codes;
  const auto matches = [&](const OperatorCode& code) { return code.type == type && code.version == version; };
  const std::size_t index = std::ranges::find_if(codes, matches) - codes.begin();
  if (index == codes.size()) codes.push_back({.type = std::string(type), .version = version});
  return index;
}

std::uint32_t builtin_code_for(Model& model, std::string_view type, TensorType operands) {
  const QuantizationFacts& facts = quantization_facts(type);
  OperatorCode code{.type = std::string(type)};
  if (operands == TensorType::Int8 && facts.int8) code.version = facts.int8->version;
  if (operands == TensorType::Int16 && facts.int16) code.version = facts.int16->version;
  return builtin_code(model, type, tflite_operator_version(code));
}

int append_tensor(Subgraph& subgraph, Tensor tensor) {
  subgraph.tensors.push_back(std::move(tensor));
  return static_cast<int>(subgraph.tensors.size()) - 1;
}

void require_runtime(Model& model, std::string_view release) {
  constexpr std::string_view name = "min_runtime_version";
  const Metadata* entry = find_metadata(model, name);
  if (entry == nullptr) return;
  const DecodedMetadata decoded = decode_metadata(model, *entry);
  const auto* stored = std::get_if<RuntimeVersion>(&decoded);
  if (stored == nullptr || release_numbers(stored->version) >= release_numbers(release)) return;
  std::vector<char> text(release.begin(), release.end());
  text.resize(16);  // as converters pad it
  set_metadata(model, name, Bytes(std::move(text)));
}

void finish_rewrite(Model& model, std::span<const int> users_before, const Warn& warn) {
  drop_unused_codes(model);
  drop_memory_plans(model, warn);
  drop_operator_lists(model, warn);
  empty_abandoned_buffers(model, users_before);
}

}  // namespace circlet
