#include "cli/flag_groups.h"

#include "format/flatbuffer/model_file.h"
#include "jobs/probe/picture_range.h"
#include "settings/flag_spelling.h"
#include "settings/rules.h"
#include "settings/values.h"
#include "term/log.h"
#include "term/progress.h"
#include "term/terminal.h"

namespace circlet::app {
namespace {

using Value = const std::string&;

const char* title_of(SettingGroup group) {
  switch (group) {
    case SettingGroup::Data: return "Data";
    case SettingGroup::Model: return "Model";
    case SettingGroup::Signals: return "Sound and sensors";
    case SettingGroup::Detector: return "Detectors";
    case SettingGroup::Text: return "Language models";
    case SettingGroup::Adapters: return "Adapters";
    case SettingGroup::Selection: return "Selection";
    case SettingGroup::Loss: return "Loss";
    case SettingGroup::Shrinking: return "Distillation and pruning";
    case SettingGroup::Optimizer: return "Optimizer";
    case SettingGroup::Schedule: return "Schedule";
    case SettingGroup::Run: return "Run";
    case SettingGroup::Memory: return "Memory";
    case SettingGroup::Checkpoints: return "Checkpoints";
  }
  return "";
}

void show_data_progress(Request& request) {
  request.settings.run.on_picture_range = [](PictureRange range) {
    log_progress(fmt::format("Pixels: {}, which suits the model best; --rescale sets another range", name_of(range)));
  };
  request.settings.run.decode_progress = decoding_display();
}

}  // namespace

Flag flag_for(const Setting& setting) {
  Flag flag{.name = flag_of(setting.key),
            .value_name = std::string(setting.value_name),
            .help = with_flags(setting.help),
            .set = [&setting](Request& r, Value v) { setting.give(r.settings, setting.is_switch() ? "true" : v); },
            .default_value = with_flags(setting.default_value()),
            .choices = setting.field.choices,
            .setting = &setting};
  return setting.field.repeats && !flag.takes_name() ? repeatable(flag) : flag;
}

FlagGroup setting_flags(SettingGroup group, DataUse use) {
  FlagGroup made{.title = title_of(group), .finish = [group](Request& request) {
                   complete_settings(group, request.settings,
                                     [](const Diagnostic& warning) { log_warning(with_flags(warning.message)); });
                   if (group == SettingGroup::Data) show_data_progress(request);
                 }};
  for (const Setting& setting : all_settings()) {
    if (setting.group != group || use < setting.from || use > setting.until) continue;
    Flag& flag = made.flags.emplace_back(flag_for(setting));
    if (setting.key == "data" && use == DataUse::Predict) {
      flag.help = "A picture, a folder of them, an .npz file with x, or a CSV file.";
    }
  }
  return made;
}

std::vector<FlagGroup> training_flags(FlagGroup own) {
  FlagGroup memory = setting_flags(SettingGroup::Memory);
  memory.flags.push_back({"--save-train-config", "FILE",
                          "Write the trained operators and their ranks as onert-micro's training config.",
                          [](Request& r, Value v) { r.saved_config_path = v; }});
  return {std::move(own),
          setting_flags(SettingGroup::Model),
          setting_flags(SettingGroup::Data),
          setting_flags(SettingGroup::Signals),
          setting_flags(SettingGroup::Detector),
          setting_flags(SettingGroup::Text),
          setting_flags(SettingGroup::Adapters),
          setting_flags(SettingGroup::Loss),
          setting_flags(SettingGroup::Shrinking),
          setting_flags(SettingGroup::Optimizer),
          setting_flags(SettingGroup::Schedule),
          setting_flags(SettingGroup::Run),
          setting_flags(SettingGroup::Selection),
          std::move(memory),
          setting_flags(SettingGroup::Checkpoints),
          general_flags()};
}

Flag model_output_flag() {
  return {.name = "-o",
          .value_name = "OUT",
          .help =
              "The model to write, whole or not at all. Its extension picks the format: .circle, .tflite, or .litertlm "
              "for a model that came from one.",
          .set =
              [](Request& r, Value v) {
                if (!r.outputs.empty()) throw BadValue(fmt::format("one file, and already has '{}'", r.outputs[0]));
                format_of_path(v);  // refuses any other extension
                r.outputs.push_back(v);
              },
          .occurs = Occurs::Required};
}

FlagGroup general_flags(const Choices<ReportFormat>& formats) {
  return {"General",
          {
              choice_flag({.name = "--format",
                           .value_name = "FORMAT",
                           .help = "The form of the report on stdout.",
                           .default_value = formats.front().first},
                          formats, [](Request& r, ReportFormat format) { r.format = format; }),
              {"--json", "", "Short for --format json.", [](Request& r, Value) { r.format = ReportFormat::Json; }},
              {"--config", "FILE.toml",
               "Read flags from this file, as lr = 0.01 or data = \"pictures\". Flags on the command line win, and "
               "--no-SWITCH turns off a switch that the file turns on.",
               [](Request& r, Value v) { r.config_path = v; }},
              {.name = "--quiet",
               .help = "Print only results and errors.",
               .set = [](Request& r, Value) { r.verbosity = Verbosity::Quiet; },
               .short_name = "-q"},
              {.name = "--verbose",
               .help = "Print more detail.",
               .set = [](Request& r, Value) { r.verbosity = Verbosity::Verbose; },
               .short_name = "-v"},
              {.name = "--help", .help = "Print the help.", .short_name = "-h"},
              {.name = "--version", .help = "Print the version."},
          },
          [](Request& r) {
            if (r.given("--quiet") && r.given("--verbose")) fail(Code::Usage, "give either -q or -v, not both");
          }};
}

}  // namespace circlet::app
