// What a model tells its runtime and its caller: operator versions and signatures.
#include <set>

#include "format/flatbuffer/operator_versions.h"
#include "validate/findings.h"

namespace circlet {
namespace {

using Ports = std::set<Index>;

void check_entries(const Model& model, const Signature& signature, const std::vector<Signature::Entry>& entries,
                   std::string_view kind, const Ports& ports, std::vector<Diagnostic>& found) {
  const int subgraph = static_cast<int>(signature.subgraph);
  std::set<std::string_view> names;
  for (const Signature::Entry& entry : entries) {
    if (entry.tensor >= model.subgraphs[subgraph].tensors.size()) continue;
    const int tensor = static_cast<int>(entry.tensor);
    const bool is_repeated = !names.insert(entry.name).second;
    if (!is_repeated && ports.contains(tensor)) continue;
    const std::string fault = is_repeated
                                  ? "is named twice; expected each name once"
                                  : fmt::format("is tensor {}; expected an {} of subgraph {}", tensor, kind, subgraph);
    found.push_back({Code::BadSignature,
                     fmt::format("signature '{:.200}': {} '{}' {}", signature.key, kind, entry.name, fault),
                     {.subgraph = subgraph, .tensor = tensor}});
  }
}

}  // namespace

std::vector<Diagnostic> check_signatures(const Model& model) {
  std::vector<Ports> inputs, outputs;
  for (const Subgraph& subgraph : model.subgraphs) {
    inputs.emplace_back(subgraph.inputs.begin(), subgraph.inputs.end());
    outputs.emplace_back(subgraph.outputs.begin(), subgraph.outputs.end());
  }
  std::vector<Diagnostic> found;
  std::set<std::string_view> keys;
  for (const Signature& signature : model.signatures) {
    if (!keys.insert(signature.key).second) {
      found.push_back(
          {Code::BadSignature, fmt::format("signature '{}' is there twice; expected each key once", signature.key)});
    }
    if (signature.subgraph >= model.subgraphs.size()) continue;
    check_entries(model, signature, signature.inputs, "input", inputs[signature.subgraph], found);
    check_entries(model, signature, signature.outputs, "output", outputs[signature.subgraph], found);
  }
  return found;
}

std::vector<Diagnostic> check_operator_codes(const Model& model) {
  std::vector<Diagnostic> found;
  std::vector<bool> reported(model.operator_codes.size());
  for (int s = 0; s < std::ssize(model.subgraphs); ++s) {
    for (int o = 0; o < std::ssize(model.subgraphs[s].operators); ++o) {
      const std::uint32_t code = model.subgraphs[s].operators[o].code;
      if (code >= reported.size() || reported[code]) continue;
      reported[code] = true;
      const int version = model.operator_codes[code].version;
      const int least = model.format == Format::Tflite ? tflite_operator_version(model.operator_codes[code]) : 1;
      if (version >= least) continue;
      // TFLite Micro ignores versions.
      const bool only_litert_refuses = version >= 1;
      found.push_back({Code::BadOption,
                       fmt::format("{}: its version is {}; expected {} or more{}", operator_label(model, s, o), version,
                                   least, only_litert_refuses ? " for LiteRT, as `circlet export` writes it" : ""),
                       {s, o},
                       only_litert_refuses ? Severity::Warning : Severity::Error});
    }
  }
  return found;
}

}  // namespace circlet
