#include "jobs/inspect/model_aspects.h"

#include <fmt/ranges.h>
#include <zlib.h>

#include "format/metadata/metadata.h"
#include "format/zip/zip_files.h"
#include "quantize/scheme/real_values.h"

namespace circlet {
namespace {

std::string digest(std::size_t bytes, std::uint32_t crc) { return fmt::format("{} B, CRC {:08x}", bytes, crc); }

std::string digest(std::span<const std::byte> bytes) {
  return digest(bytes.size(), crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

template <class T>
std::string text_of(const T& value) {
  return fmt::format("{}", value);
}

template <class T>
std::string text_of(const std::vector<T>& values) {
  constexpr std::size_t most_listed = 8;
  if (values.size() > most_listed) return digest(std::as_bytes(std::span(values)));
  return fmt::format("[{}]", fmt::join(values, ","));
}

void add_fields(Aspects& aspects, std::string_view kind, const Options& options) {
  for (const Options::Field& field : options.fields) {
    aspects[fmt::format("{} {}", kind, field.name)] =
        field.label.empty() ? std::visit([](const auto& v) { return text_of(v); }, field.value)
                            : std::string(field.label);
  }
}

// A port goes by its position, which stays when tensors are renumbered.
void add_ports(Aspects& aspects, const std::string& prefix, const std::vector<Signature::Entry>& entries,
               const std::vector<int>& ports) {
  std::map<Index, std::size_t> positions;
  for (std::size_t i = 0; i < ports.size(); ++i) positions.emplace(ports[i], i);
  for (const Signature::Entry& entry : entries) {
    const auto found = positions.find(entry.tensor);
    aspects[fmt::format("{} '{}'", prefix, entry.name)] =
        found != positions.end() ? fmt::format("position {}", found->second) : fmt::format("tensor {}", entry.tensor);
  }
}

}  // namespace

Aspects aspects_of(const Model& model) {
  Aspects aspects{{"description", model.description}, {"subgraphs", text_of(model.subgraphs.size())}};
  for (const Signature& signature : model.signatures) {
    const std::string name = fmt::format("signature '{}'", signature.key);
    aspects[name] = fmt::format("subgraph {}", signature.subgraph);
    add_ports(aspects, name + " input", signature.inputs, model.subgraphs[signature.subgraph].inputs);
    add_ports(aspects, name + " output", signature.outputs, model.subgraphs[signature.subgraph].outputs);
  }
  for (const Metadata& entry : model.metadata) {
    const DecodedMetadata decoded = decode_metadata(model, entry);
    const auto* runtime = std::get_if<RuntimeVersion>(&decoded);
    aspects["metadata " + entry.name] =
        runtime != nullptr ? runtime->version : digest(model.buffers[entry.buffer].data.span());
  }
  const ZipListing zip = list_zip(model.appended_zip);
  if (zip.damage) aspects["appended zip"] = digest(model.appended_zip.span());
  for (const ZipListing::File& file : zip.files) aspects["appended file " + file.name] = digest(file.bytes, file.crc);
  return aspects;
}

Aspects aspects_of(const Subgraph& graph) {
  return {{"name", graph.name},
          {"inputs", text_of(graph.inputs.size())},
          {"outputs", text_of(graph.outputs.size())},
          {"operators", text_of(graph.operators.size())},
          {"tensors", text_of(graph.tensors.size())}};
}

Aspects aspects_of(const Model& model, const Operator& op) {
  Aspects aspects{{"version", text_of(model.operator_codes[op.code].version)},
                  {"inputs", text_of(op.inputs.size())},
                  {"outputs", text_of(op.outputs.size())}};
  add_fields(aspects, "option", op.options);
  add_fields(aspects, "option", op.options2);
  if (!op.custom_options.empty()) aspects["custom options"] = digest(op.custom_options.span());
  return aspects;
}

Aspects aspects_of(const Model& model, const Tensor& tensor) {
  Aspects aspects{{"name", tensor.name}, {"type", to_string(tensor.type)}, {"shape", to_string(tensor.shape)}};
  if (!tensor.shape_signature.empty() && tensor.shape_signature != tensor.shape) {
    aspects["shape signature"] = to_string(tensor.shape_signature);
  }
  if (tensor.is_variable) aspects["state"] = "yes";
  if (tensor.sparsity) aspects["sparse"] = "yes";
  if (!RealValues::can_read(tensor)) aspects["data"] = digest(model.data_of(tensor).span());
  if (!tensor.quantization) return aspects;
  const Quantization& quantization = *tensor.quantization;
  if (!quantization.scale.empty()) aspects["scale"] = text_of(quantization.scale);
  if (!quantization.zero_point.empty()) aspects["zero point"] = text_of(quantization.zero_point);
  if (quantization.scale.size() > 1) aspects["quantized axis"] = text_of(quantization.quantized_dimension);
  add_fields(aspects, "quantization", quantization.details);
  return aspects;
}

}  // namespace circlet
