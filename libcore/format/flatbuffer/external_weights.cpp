#include "format/flatbuffer/external_weights.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "io/mapped_file.h"
#include "io/paths.h"
#include "model/structure.h"

namespace circlet {
namespace {

// Throws unless it lies inside the folder. The name's own text is judged first, so that it cannot probe other places.
std::string weight_file_in(const std::string& folder, const std::string& name) {
  namespace fs = std::filesystem;
  const auto leaves = [](const fs::path& path) { return path.empty() || path.is_absolute() || *path.begin() == ".."; };
  const fs::path relative = fs::path(name).lexically_normal();
  if (name.find('\0') == std::string::npos && !leaves(relative)) {
    std::error_code error;
    const fs::path root = fs::canonical(folder, error);
    const fs::path file = fs::weakly_canonical(root / relative, error);
    if (!root.empty() && !leaves(file.lexically_relative(root))) return file;
  }
  fail(Code::Io, "'{}' is not inside the model's folder; expected a file there, and no link that leads out", name);
}

class WeightFiles {
 public:
  WeightFiles(Model& model, const std::string& folder) : model_(model), folder_(folder) {}

  // The model's buffer for the first `size` bytes of an external one.
  std::uint32_t buffer_for(ExternalBuffer& external, std::uint64_t size) {
    external.path = weight_file_in(folder_, external.file);
    if (external.is_packed) fail(Code::Io, "'{}' has them packed in a layout of some runtime's own", external.file);
    if (!files_.contains(external.path)) files_.emplace(external.path, File{map_file(external.path)});
    File& file = files_.at(external.path);
    if (external.offset > file.bytes.size() || external.bytes > file.bytes.size() - external.offset) {
      fail(Code::Io, "'{}' has {} bytes; expected {} from byte {} on", external.file, file.bytes.size(), external.bytes,
           external.offset);
    }
    if (const auto found = file.buffers.find({external.offset, size}); found != file.buffers.end())
      return found->second;
    // A rewrite would copy out each of many pieces that merely overlap.
    file.claimed += size;
    if (file.claimed > 2 * file.bytes.size()) fail(Code::Io, "the buffers in '{}' overlap", external.file);
    if (model_.buffers.empty()) model_.buffers.emplace_back();  // the one that stands for no data
    model_.buffers.push_back({.data = file.bytes.slice(external.offset, size), .is_external = true});
    return file.buffers[{external.offset, size}] = model_.buffers.size() - 1;
  }

 private:
  struct File {
    Bytes bytes;
    std::uint64_t claimed = 0;
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> buffers;  // by offset and size
  };

  Model& model_;
  const std::string& folder_;
  std::map<std::string, File> files_;
};

}  // namespace

void map_external_weights(Model& model, const std::string& folder) {
  const auto is_error = [](const Diagnostic& fault) { return fault.severity == Severity::Error; };
  if (model.external_buffers.empty() || std::ranges::any_of(check_structure(model), is_error)) return;
  std::map<std::uint32_t, ExternalBuffer*> by_id;
  for (ExternalBuffer& external : model.external_buffers) by_id[external.id] = &external;
  WeightFiles files(model, folder);
  for (Subgraph& subgraph : model.subgraphs) {
    for (Tensor& tensor : subgraph.tensors) {
      if (tensor.external_buffer == 0) continue;
      ExternalBuffer& external = *by_id.at(tensor.external_buffer);
      try {
        tensor.buffer = files.buffer_for(external, stored_bytes(tensor).value_or(external.bytes));
        tensor.external_buffer = 0;
      } catch (const Error& error) {
        external.fault = error.what();
      }
    }
  }
}

void require_no_weight_file(const Model& model, const std::string& path) {
  std::set<std::string> seen;
  for (const ExternalBuffer& external : model.external_buffers) {
    if (external.path.empty() || !seen.insert(external.path).second || !same_file(external.path, path)) continue;
    fail(Code::Usage, "'{}' holds the model's weights, and would be overwritten: write to another file", path);
  }
}

}  // namespace circlet
