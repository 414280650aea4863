#include "base/one_of.h"
#include "cli/flag_groups.h"
#include "commands/commands.h"
#include "commands/new/new_report.h"
#include "commands/run_files.h"
#include "data/files/content_error.h"
#include "format/flatbuffer/model_file.h"
#include "io/output_file.h"
#include "render/diagnostics.h"
#include "settings/values.h"
#include "term/signals.h"
#include "term/terminal.h"

namespace circlet::app {
namespace {

NewModel requested_model(const Request& request) try {
  NewModelSettings settings{
      .run = request.settings.run, .width = request.width, .depth = request.depth, .seed = request.settings.seed};
  for (const auto& [word, architecture] : architecture_choices()) {
    if (word == request.architecture) settings.architecture = architecture;
  }
  return make_new_model(std::move(settings), warnings_about(request.outputs[0]));
} catch (const ContentError&) {
  throw;
} catch (const Error& error) {
  if (error.code() != Code::BadData) throw;
  // The usual remedy is a look at the model, and there is none yet.
  throw ContentError(error, compose("Check the data and its flags. In CSV, @label and @columns choose what is read."));
}

int run_new(const Request& request) {
  const std::string& path = request.outputs[0];
  const DeferredInterrupts deferred;  // outlives the file, so that a signal lets it clean up
  OutputFile file(path);
  const NewModel made = requested_model(request);
  write_model(made.model, format_of_path(path), file);
  throw_if_interrupted();
  const std::string report =
      request.format == ReportFormat::Json ? new_model_json(made, request) : new_model_text(made, request);
  OutputFile::commit_together({&file}, [&] { print(report); });
  return 0;
}

FlagGroup network_flags() {
  Flag output = model_output_flag();
  output.help = "The model to write. Its extension picks the format: .tflite or .circle.";
  const auto own_words = [](std::string_view key, std::string help, std::string default_value) {
    Flag flag = flag_for(*find_setting(key));
    flag.help = std::move(help);
    flag.default_value = std::move(default_value);
    return flag;
  };
  return {"Model",
          {output,
           {.name = "--architecture",
            .value_name = "NAME",
            .help = "The kind of network.",
            .set = [](Request& r, const std::string& word) { r.architecture = word; },
            .default_value = "mlp for tables and vectors, else cnn",
            .choices = words_of(architecture_choices())},
           {"--width", "N", "The units of a dense layer, or the channels of the first convolution.",
            [](Request& r, const std::string& text) { r.width = parse_count(text, most_new_width); },
            "64; 16 for cnn, and 32 for ds-cnn"},
           {"--depth", "N", "The hidden layers, on each side of an autoencoder, or the blocks of convolutions.",
            [](Request& r, const std::string& text) { r.depth = parse_count(text, most_new_depth); },
            "2; up to 4 blocks for larger samples"},
           own_words("input_shape", "The input's shape, such as 1,64,64,3 for pictures of that size.", "from the data"),
           own_words("seed", "Seeds the weights.", "0")},
          [](Request& request) {
            if (is_bundle_path(request.outputs[0])) fail(Code::Usage, "-o takes a .tflite or .circle file here");
            require_own_model_file(request);
          }};
}

// Without the flags that say nothing about a new model, and with the defaults that it has.
FlagGroup flags_for_new_model(SettingGroup group, DataUse use) {
  FlagGroup flags = setting_flags(group, use);
  std::erase_if(flags.flags, [](const Flag& flag) { return is_one_of(flag.name, {"--noise", "--skip-calls"}); });
  for (Flag& flag : flags.flags) {
    if (flag.name == "--features") flag.default_value = usual_features;
    if (flag.name == "--sample-rate") flag.default_value = "16000";
    if (flag.name == "--columns") flag.default_value = "all but the label";
    if (flag.name == "--std") flag.help = "Then divide by this. Any of these three flags replaces --standardize.";
    if (flag.name == "--standardize")
      flag.help = "Scale each column to a mean of 0 and a deviation of 1, as by default.";
    if (flag.name == "--loss") {
      flag.help = "The loss to train with, which says whether whole numbers are values or classes.";
      flag.default_value = "from the targets";
    }
  }
  return flags;
}

}  // namespace

Command new_command() {
  return {
      .name = "new",
      .summary = "make an untrained model for your data",
      .description =
          "Makes an untrained model for a table, arrays, pictures, sound clips or logs, and prints the command "
          "that trains it. The model takes the data as it comes: it scales its input itself, and remembers the "
          "classes, columns, features and windows. It runs in LiteRT and in TFLite Micro.",
      .takes_model = false,
      .groups = {network_flags(), flags_for_new_model(SettingGroup::Data, DataUse::Evaluate),
                 flags_for_new_model(SettingGroup::Signals, DataUse::Train),
                 flags_for_new_model(SettingGroup::Loss, DataUse::Evaluate), general_flags()},
      .examples = {{"A classifier for a folder with a subfolder a class", "circlet new --data pictures -o new.tflite"},
                   {"One for windows of a sensor's logs",
                    "circlet new --data motions --columns ax,ay,az --window 8 -o new.tflite"},
                   {"A model that finds anomalies", "circlet new --input x.npy --reconstruct -o new.tflite"}},
      .run = run_new};
}

}  // namespace circlet::app
