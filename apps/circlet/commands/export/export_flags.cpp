#include "commands/export/export_flags.h"
#include "format/flatbuffer/model_file.h"

#include <algorithm>

#include "base/folded_case.h"
#include "cli/flag_groups.h"
#include "commands/export/c_flags.h"
#include "commands/export/precision_flags.h"
#include "commands/run_files.h"
#include "format/flatbuffer/nnpackage.h"
#include "jobs/c_export/c_export.h"
#include "jobs/export/change_precision.h"
#include "settings/values.h"

namespace circlet::app {
namespace {

void check_export_output(const Request& request) {
  const std::string& path = request.outputs[0];
  require_own_model_file(request);
  const ExportKind kind = export_kind_of(path);
  if (kind == ExportKind::Model) return;
  if (same_file(model_file_at(request.models[0]), path)) {
    fail(Code::Usage, "-o would overwrite the model '{}' with a part of it: give it a file of its own", path);
  }
  for (const char* flag : {"--circle-plus", "--offline-plan"}) {
    if (request.given(flag) && kind != ExportKind::MicroArray)
      fail(Code::Usage, "{} stores metadata in a model, and '{}' is none", flag, path);
  }
  const bool has_header = kind == ExportKind::C || kind == ExportKind::MicroArray;
  if (has_header && same_file(model_file_at(request.models[0]), c_header_path(path))) {
    fail(Code::Usage, "the header of -o would overwrite the model '{}': choose another name", request.models[0]);
  }
  if (kind == ExportKind::ClassNames && request.given("--output")) {
    fail(Code::Usage, "class names belong to the model's own output: drop --output");
  }
  if (kind == ExportKind::ClassNames && request.converts) {
    fail(Code::Usage, "'{}' gets only class names, which have no precision: write a model, or an .npz file", path);
  }
}

FlagGroup export_output_flags() {
  Flag output = model_output_flag();
  output.help =
      "The file to write, whole or not at all: a .circle, .tflite or .litertlm model, C for a microcontroller as .c "
      "with its .h, "
      "an array for TFLite Micro as .cc with its .h, its weights as .npz, or its class names as .txt.";
  output.set = [](Request& r, const std::string& path) {
    if (!r.outputs.empty()) throw BadValue(fmt::format("one file, and already has '{}'", r.outputs[0]));
    r.outputs.push_back(path);
  };
  Flag adapter = flag_for(*find_setting("adapter"));
  adapter.help = "Merge the adapters in this .safetensors file into the weights, in every signature.";
  return {"Output",
          {output,
           adapter,
           {"--checkpoint", "FILE",
            "Take the weights from this checkpoint of circlet, onert or onert-micro, or this state of exported C. "
            "MODEL is the model that the run "
            "started from.",
            [](Request& r, const std::string& path) { r.settings.checkpoint.path = path; }},
           {"--offline-plan", "",
            "Store each tensor's place in TFLite Micro's arena, as OfflineMemoryAllocation metadata. "
            "It replaces a plan that is there.",
            [](Request& r, const std::string&) { r.offline_plan = true; }}},
          check_export_output};
}

FlagGroup cut_flags() {
  FlagGroup group = setting_flags(SettingGroup::Model);
  group.flags.back().help = "Cut the model at this tensor, by index or name, and drop what follows. May be repeated.";
  group.finish = [](const Request& request) {
    if (request.given("--output") && !request.outputs.empty() && is_bundle_path(request.outputs[0])) {
      fail(Code::Usage, "--output cuts the model, and a .litertlm file needs all of it: write a .tflite file");
    }
    const bool runs = request.converts &&
                      (has_integer_activations(request.conversion.precision) || !request.settings.run.data.empty());
    if (request.given("--signature") && !request.given("--output") && !runs && !writes_c(request)) {
      fail(Code::Usage, "--signature says where --output cuts, or what the data is for: add --output, or data");
    }
  };
  return group;
}

FlagGroup circle_plus_flags() {
  FlagGroup group{"circle+",
                  {{"--circle-plus", "",
                    "Store the settings below in the model, for ONE's runtimes and for train. One that is not given "
                    "keeps the model's stored value, if it has one.",
                    [](Request& r, const std::string&) { r.circle_plus = true; }}}};
  // Those of training that circle+ has a place for.
  static constexpr SettingGroup sources[] = {SettingGroup::Loss, SettingGroup::Optimizer, SettingGroup::Run,
                                             SettingGroup::Selection};
  for (const SettingGroup source : sources) {
    for (const Setting& setting : all_settings()) {
      if (setting.group != source || !setting.is_in_circle_plus) continue;
      Flag& flag = group.flags.emplace_back(flag_for(setting));
      if (setting.key == "loss") flag.help += " circle+ holds only a plain mse or cross-entropy.";
    }
  }
  group.finish = [flags = group.flags](Request& request) {
    for (const Flag& flag : flags) {
      if (!request.given(flag.name) || request.circle_plus) continue;
      if (!writes_c(request))
        fail(Code::Usage, "export does not train, and can only store {}: add --circle-plus", flag.name);
      if (request.config_path) continue;  // it may be that of a training run
      if (!shapes_c_training(flag))
        fail(Code::Usage, "a device decides how long to train, and gives each call its rate: drop {}", flag.name);
      if (!request.with_training) fail(Code::Usage, "{} is for training: add --with-training", flag.name);
    }
    for (const SettingGroup source : sources) setting_flags(source).finish(request);
  };
  return group;
}

}  // namespace

ExportKind export_kind_of(const std::string& path) {
  const std::string lower = folded_case(path);
  if (lower.ends_with(".circle") || lower.ends_with(".tflite") || is_bundle_path(path)) return ExportKind::Model;
  if (lower.ends_with(".npz")) return ExportKind::Weights;
  if (lower.ends_with(".txt")) return ExportKind::ClassNames;
  if (path.ends_with(".c")) return ExportKind::C;
  if (path.ends_with(".cc")) return ExportKind::MicroArray;
  fail(Code::Usage,
       "cannot tell what to write: expected '{}' to end in .circle, .tflite or .litertlm, or in .c, .cc, .npz or .txt",
       path);
}

bool writes_c(const Request& request) {
  return !request.outputs.empty() && export_kind_of(request.outputs[0]) == ExportKind::C;
}

std::vector<FlagGroup> export_flags() {
  FlagGroup run = setting_flags(SettingGroup::Run, DataUse::Predict);
  // Calibration decides for itself whether to carry state over.
  std::erase_if(run.flags, [](const Flag& flag) { return flag.name == "--stream"; });
  return {export_output_flags(),
          precision_flags(),
          cut_flags(),
          setting_flags(SettingGroup::Data, DataUse::Predict),
          setting_flags(SettingGroup::Signals, DataUse::Predict),
          std::move(run),
          c_flags(),
          circle_plus_flags(),
          general_flags()};
}

}  // namespace circlet::app
