#include "commands/validate/model_paths.h"

#include <strings.h>

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "base/diagnostic.h"
#include "format/flatbuffer/model_file.h"
#include "format/flatbuffer/nnpackage.h"

namespace circlet::app {
namespace {

namespace fs = std::filesystem;

bool has_model_extension(const fs::path& path) {
  const std::string extension = path.extension();
  return strcasecmp(extension.c_str(), ".circle") == 0 || strcasecmp(extension.c_str(), ".tflite") == 0 ||
         is_bundle_path(extension);
}

// A package with one model stands for it, and so does a damaged one, whose reader reports it.
std::vector<std::string> package_models(const std::string& folder) try {
  std::vector<std::string> models = nnpackage_models(folder);
  return models.size() > 1 ? models : std::vector{folder};
} catch (const Error&) {
  return {folder};
}

// Links to folders are not followed, since they may form a loop.
void collect(const fs::path& folder, std::vector<std::string>& models) {
  if (is_nnpackage(folder)) {
    std::ranges::move(package_models(folder), std::back_inserter(models));
    return;
  }
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (entry->path().filename().string().starts_with('.')) continue;
    if (fs::is_directory(entry->symlink_status(error))) {
      collect(entry->path(), models);
    } else if (has_model_extension(entry->path())) {
      models.push_back(entry->path());
    }
  }
  if (error) fail(Code::Io, "cannot list the folder {}: {}", folder.string(), error.message());
}

}  // namespace

std::vector<std::string> models_at(const std::string& path) {
  std::error_code left_to_the_reader;
  if (!fs::is_directory(path, left_to_the_reader)) return {path};
  std::vector<std::string> models;
  collect(path, models);
  if (models.empty()) fail(Code::Io, "expected .circle, .tflite or .litertlm files in the folder {}, found none", path);
  std::ranges::sort(models);
  return models;
}

}  // namespace circlet::app
