#include "commands/run_files.h"

#include <algorithm>
#include <filesystem>

#include "data/files/file_format.h"
#include "data/files/sample_folder.h"
#include "format/flatbuffer/external_weights.h"
#include "format/flatbuffer/model_file.h"
#include "format/flatbuffer/nnpackage.h"

namespace circlet::app {
namespace {

// Through links, a folder's pictures and clips may lie anywhere and have any name. circlet writes none, so it spares
// them all.
void require_no_sample_file(const TrainSettings& settings, std::string_view flag, const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code missing;
  if ((!settings.run.data.path && !settings.validation.path) || fs::is_other(path, missing)) return;
  if (is_meant_as_image(path) || is_meant_as_image(behind_links(path))) {
    fail(Code::Usage, "{} would overwrite '{}', which counts as a picture: give it a file of its own", flag, path);
  }
  if (has_clip_extension(path) || has_clip_extension(behind_links(path))) {
    fail(Code::Usage, "{} would overwrite '{}', which counts as a clip: give it a file of its own", flag, path);
  }
  if (!fs::exists(path, missing) || !may_be_log(path)) return;
  for (const std::optional<std::string>& folder : {settings.run.data.path, settings.validation.path}) {
    if (!folder || !fs::is_directory(*folder, missing) || kind_of_folder(*folder) != SampleKind::Logs) continue;
    for_each_file_in(*folder, [&](const std::string& log) {
      if (!fs::equivalent(log, path, missing)) return;
      fail(Code::Usage, "{} would overwrite '{}', which counts as a log: give it a file of its own", flag, path);
    });
  }
}

// Only the model says which files hold its weights. It is read for that only if there is something to overwrite.
void require_no_weights(const Request& request, const std::string& path) {
  if (std::error_code missing; !std::filesystem::is_regular_file(path, missing)) return;
  for (const std::string& file : request.models) {
    Model model;
    try {
      model = read_model(file);
    } catch (const Error&) {
      continue;  // the command reports it, ahead of any writing
    }
    require_no_weight_file(model, path);
  }
}

}  // namespace

void require_own_file(const Request& request, std::string_view flag, const std::string& path) {
  const TrainSettings& settings = request.settings;
  const auto require_other = [&](const std::string& file) {
    if (!same_file(file, path)) return;
    fail(Code::Usage, "{} would overwrite '{}', which this run uses: give it a file of its own", flag, file);
  };
  for (const auto* files : {&request.models, &request.outputs, &settings.run.data.inputs, &settings.run.data.targets,
                            &settings.validation.inputs, &settings.validation.targets}) {
    for (const std::string& file : *files) {
      for (const std::string& spelling : {file, file.substr(file.find('=') + 1)}) require_other(spelling);
    }
  }
  for (const std::string& model : request.models) {
    if (!is_nnpackage(model)) continue;
    require_other(model + "/metadata/MANIFEST");
    std::ranges::for_each(nnpackage_models(model), require_other);
  }
  for (const auto& [other_flag, file] : std::initializer_list<std::pair<std::string_view, std::optional<std::string>>>{
           {"--data", settings.run.data.path},
           {"--val-data", settings.validation.path},
           {"--class-names", settings.run.data.class_names},
           {"--teacher", settings.distillation.teacher},
           {"--adapter", settings.run.adapter},
           {"--save-adapter", settings.saved_adapter},
           {"--config", request.config_path},
           {"--train-config", settings.selection.train_config},
           {"--save-train-config", request.saved_config_path},
           {"--checkpoint", settings.checkpoint.path},
           {"--log", request.log_path},
           {"--report", request.report_path}}) {
    // These have been read by the time that they are saved again, but a resumed run needs its first adapters.
    const bool is_rewritten = (flag == "--save-train-config" && other_flag == "--train-config") ||
                              (flag == "--save-adapter" && other_flag == "--adapter" && !settings.checkpoint.resume);
    if (file && other_flag != flag && !is_rewritten) require_other(*file);
  }
  require_no_sample_file(settings, flag, path);
  require_no_weights(request, path);
}

void require_own_model_file(const Request& request) {
  Request others = request;
  others.models.clear();
  others.outputs.clear();
  require_own_file(others, "-o", request.outputs[0]);
  require_no_weights(request, request.outputs[0]);
}

}  // namespace circlet::app
