// How tensors are stored: their types, and where their data starts.
#include <cstdint>
#include <set>
#include <string>

#include "format/flatbuffer/schema.h"
#include "validate/findings.h"

namespace circlet {

std::vector<Diagnostic> check_tensor_types(const Model& model) {
  std::vector<Diagnostic> found;
  for (int s = 0; s < std::ssize(model.subgraphs); ++s) {
    for (int t = 0; t < std::ssize(model.subgraphs[s].tensors); ++t) {
      const TensorType type = model.subgraphs[s].tensors[t].type;
      if (is_known(type)) continue;
      found.push_back({Code::UnknownType,
                       fmt::format("{}: its type is {}; expected one that the schema has", tensor_label(model, s, t),
                                   to_string(type)),
                       {.subgraph = s, .tensor = t}});
    }
  }
  return found;
}

// A file is mapped at the start of a page, so an address is aligned as its place in the file is.
std::vector<Diagnostic> find_unaligned_data(const Model& model) {
  Place first;
  Index count = 0;
  for (int s = 0; s < std::ssize(model.subgraphs); ++s) {
    for (int t = 0; t < std::ssize(model.subgraphs[s].tensors); ++t) {
      const Bytes data = model.data_of(model.subgraphs[s].tensors[t]);
      if (data.empty() || reinterpret_cast<std::uintptr_t>(data.data()) % schema::data_alignment == 0) continue;
      if (count++ == 0) first = {.subgraph = s, .tensor = t};
    }
  }
  if (count == 0) return {};
  return {{Code::UnalignedData,
           fmt::format("{} {} not aligned to {} bytes", count, count > 1 ? "constants are" : "constant is",
                       schema::data_alignment),
           first, Severity::Warning}};
}

std::vector<Diagnostic> find_unread_weight_files(const Model& model) {
  std::vector<Diagnostic> found;
  std::set<std::string> files;
  for (const ExternalBuffer& external : model.external_buffers) {
    if (external.fault.empty() || !files.insert(external.file).second) continue;
    if (!model.bundle.empty()) {
      return {
          {Code::NoDecoder, fmt::format("the weights were not checked: {}", external.fault), {}, Severity::Warning}};
    }
    found.push_back(
        {Code::Io, fmt::format("weights in another file were not checked: {}", external.fault), {}, Severity::Warning});
  }
  return found;
}

}  // namespace circlet
