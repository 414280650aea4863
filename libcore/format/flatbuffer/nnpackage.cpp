#include "format/flatbuffer/nnpackage.h"

#include <fmt/ranges.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/as_characters.h"
#include "base/diagnostic.h"
#include "io/mapped_file.h"

namespace circlet {
namespace {

constexpr const char* manifest_name = "metadata/MANIFEST";
constexpr std::size_t most_manifest_bytes = 1 << 20;

nlohmann::json read_manifest(const std::string& folder) {
  const Bytes file = map_file(std::filesystem::path(folder) / manifest_name);
  if (file.size() > most_manifest_bytes) {
    fail(Code::LimitExceeded, "{} has {} bytes; expected at most {}", manifest_name, file.size(), most_manifest_bytes);
  }
  try {
    return nlohmann::json::parse(as_characters(file), nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view reason = error.what();  // "[the exception's id] the place and the cause"
    fail(Code::CorruptFile, "{} is not JSON in UTF-8: {}", manifest_name, reason.substr(reason.find(' ') + 1));
  }
}

}  // namespace

bool is_nnpackage(const std::string& path) {
  std::error_code is_not;
  return std::filesystem::exists(std::filesystem::path(path) / manifest_name, is_not);
}

std::vector<std::string> nnpackage_models(const std::string& folder) {
  const nlohmann::json manifest = read_manifest(folder);
  const auto models = manifest.find("models");
  if (models == manifest.end() || !models->is_array() || models->empty()) {
    fail(Code::CorruptFile, R"({} lists no model; expected "models": ["model.circle"])", manifest_name);
  }
  std::vector<std::string> paths;
  for (const nlohmann::json& name : *models) {
    if (!name.is_string()) {
      fail(Code::CorruptFile, "{}: expected a file name as model {}, found a JSON {}", manifest_name, paths.size(),
           name.type_name());
    }
    paths.push_back(std::filesystem::path(folder) / std::filesystem::path(name.get<std::string>()).relative_path());
  }
  return paths;
}

std::string model_file_at(const std::string& path) {
  std::error_code left_to_the_reader;
  if (!std::filesystem::is_directory(path, left_to_the_reader)) return path;
  if (!is_nnpackage(path)) {
    fail(Code::Io, "cannot read '{}': it is a directory, and no nnpackage, since it has no {}", path, manifest_name);
  }
  const std::vector<std::string> models = nnpackage_models(path);
  if (models.size() > 1) {
    fail(Code::NotAModel, "expected an nnpackage with one model, found {}: name one of '{}'", models.size(),
         fmt::join(models, "', '"));
  }
  return models[0];
}

}  // namespace circlet
