#include "commands/export/c_flags.h"

#include <algorithm>

#include "cli/flag_groups.h"
#include "commands/export/export_flags.h"

namespace circlet::app {
namespace {

void check_with_training(const Request& request) {
  if (!writes_c(request)) fail(Code::Usage, "--with-training is for exported C: it needs -o NAME.c");
  if (request.settings.auto_select) {
    fail(Code::Usage,
         "export has no labelled data to choose from: run plan-memory --exported-c --auto-select with the data and "
         "these flags, and export with the selection that it prints");
  }
  for (const char* flag : {"--quantize", "--dequantize", "--checkpoint", "--adapter"}) {
    if (!request.given(flag)) continue;
    fail(Code::Usage,
         "what a device learns goes back into the file that its C was exported from: export with {} to a .tflite "
         "file first, and then that --with-training",
         flag);
  }
}

}  // namespace

bool shapes_c_training(const Flag& flag) {
  static constexpr std::string_view keys[] = {
      "train",      "freeze",          "train_last",    "train_config", "shared_constants", "loss",
      "reduction",  "label_smoothing", "class_weights", "optimizer",    "momentum",         "weight_decay",
      "clip_norm",  "beta1",           "beta2",         "epsilon",      "batch_size",       "anchors",
      "box_scales", "box_order",       "box_size",      "auto_select"};
  return flag.setting != nullptr && std::ranges::count(keys, flag.setting->key) > 0;
}

FlagGroup c_flags() {
  Flag budget = flag_for(*find_setting("memory_budget"));
  budget.help = "The most that the arena of exported C may take, such as 200KiB.";
  FlagGroup group{"C for microcontrollers",
                  {{"--with-training", "",
                    "Add training, under the flags of this group and the next. Its batch size is 1 unless given, and "
                    "each call passes the rate.",
                    [](Request& r, const std::string&) { r.with_training = true; }},
                   budget}};
  for (const Setting& setting : all_settings()) {
    Flag flag = flag_for(setting);
    if (setting.key == "auto_select")
      flag.help =
          "This needs labelled data, so give it to plan-memory --exported-c, which prints the flags for export.";
    if (shapes_c_training(flag) && !setting.is_in_circle_plus) group.flags.push_back(flag);
  }
  group.finish = [flags = group.flags](Request& request) {
    if (request.with_training) {
      check_with_training(request);
      return setting_flags(SettingGroup::Detector).finish(request);
    }
    if (request.config_path) return;  // it may be that of a training run
    if (request.given("--memory-budget") && !writes_c(request))
      fail(Code::Usage, "--memory-budget bounds the arena of exported C: it needs -o NAME.c");
    for (const Flag& flag : flags) {
      if (shapes_c_training(flag) && request.given(flag.name))
        fail(Code::Usage, "export takes {} only for training in C: add --with-training, and -o NAME.c", flag.name);
    }
  };
  return group;
}

}  // namespace circlet::app
