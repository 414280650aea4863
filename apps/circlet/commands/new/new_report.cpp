#include "commands/new/new_report.h"

#include <filesystem>

#include "render/escape.h"
#include "render/json.h"
#include "settings/flag_spelling.h"
#include "settings/table.h"
#include "term/terminal.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

std::vector<std::string> training_words(const Request& request, const DataRecord& record) {
  const std::filesystem::path model = request.outputs[0];
  std::vector<std::string> words{"circlet", "train", model};
  for (const std::string_view key : {"data", "images", "input", "target", "label", "class_names", "columns", "loss"}) {
    if (!request.settings.is_given(key) || (key == "columns" && !record.columns.empty())) continue;
    for (const std::string& value : get_setting(request.settings, key))
      words.insert(words.end(), {flag_of(key), value});
  }
  std::filesystem::path trained = model;
  trained.replace_filename(model.stem().string() + "-trained" + model.extension().string());
  words.insert(words.end(), {"-o", trained.string()});
  return words;
}

std::string some_names(const std::vector<std::string>& names) {
  return names.empty() ? "" : ": " + shorten(printable(join(names, ", ")), 50);
}

std::string new_input_text(const SampleForm& form, const DataRecord& record) {
  const SignalSettings& signals = record.signals;
  if (signals.features) {
    return fmt::format("frames of {} at {} Hz", signals.features->substr(0, signals.features->find(',')),
                       signals.sample_rate.value_or(0));
  }
  if (signals.window) return "windows of " + counted(signals.window->rows, "row") + some_names(record.columns);
  if (form.kind == SampleForm::Kind::Pictures) return "pixels from 0 to 255";
  return record.columns.empty() ? "the numbers as they are" : "columns" + some_names(record.columns);
}

std::string new_output_text(const std::optional<Classes>& targets, const DataRecord& record) {
  if (!targets) return "the scaled input, reconstructed";
  if (targets->kind == Classes::Kind::Values)
    return counted(targets->count, "value") + some_names(record.label_columns);
  if (targets->kind == Classes::Kind::Several) return counted(targets->count, "label") + some_names(targets->names);
  return grouped(targets->count) + " classes" + some_names(targets->names);
}

std::string_view task_of(const std::optional<Classes>& targets) {
  if (!targets) return "reconstruction";
  if (targets->kind == Classes::Kind::Values) return "values";
  return targets->kind == Classes::Kind::Several ? "labels" : "classes";
}

Shape new_output_shape(const NewModel& made) { return main_entry(made.model).outputs[0].shape; }

}  // namespace

std::string new_model_text(const NewModel& made, const Request& request) {
  const DataRecord record = stored_record(made.model, ignore_warning);
  std::vector<std::string> command = training_words(request, record);
  for (std::string& word : command) word = printable(shell_word(word));
  return fmt::format(
      "Wrote {}, untrained, for {}\n  model   {} of width {} and depth {}, with {}\n  input   {} {}\n  output  {} {}\n"
      "Train it with:\n  {}\n",
      styled(printable(request.outputs[0]), Style::Bold), counted(made.samples, "sample"),
      word_for(architecture_choices(), made.architecture), made.size.width, made.size.depth,
      counted(made.parameters, "parameter"), to_string(made.form.shape), new_input_text(made.form, record),
      to_string(new_output_shape(made)), new_output_text(made.targets, record), join(command, " "));
}

std::string new_model_json(const NewModel& made, const Request& request) {
  const DataRecord record = stored_record(made.model, ignore_warning);
  return document({{"output", request.outputs[0]},
                   {"architecture", word_for(architecture_choices(), made.architecture)},
                   {"width", made.size.width},
                   {"depth", made.size.depth},
                   {"parameters", made.parameters},
                   {"samples", made.samples},
                   {"task", task_of(made.targets)},
                   {"input_shape", made.form.shape},
                   {"output_shape", new_output_shape(made)},
                   {"class_names", made.targets ? made.targets->names : std::vector<std::string>{}},
                   {"columns", record.columns},
                   {"features", record.signals.features},
                   {"next_command", training_words(request, record)}});
}

}  // namespace circlet::app
