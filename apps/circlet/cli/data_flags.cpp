#include "cli/flag_groups.h"
#include "cli/values.h"
#include "jobs/probe/picture_range.h"
#include "term/log.h"
#include "term/progress.h"
#include "term/terminal.h"

namespace circlet::app {
namespace {

void check_data_flags(Request& request) {
  const auto exclude = [&](const char* flag, std::initializer_list<const char*> others) {
    for (const char* other : others) {
      if (request.given(flag) && request.given(other)) fail(Code::Usage, "give either {} or {}, not both", flag, other);
    }
  };
  exclude("--data", {"--input", "--target"});
  exclude("--val-data", {"--val-input", "--val-target"});
  exclude("--val-split", {"--val-data", "--val-input", "--val-target"});
  if (request.given("--val-input") && !request.given("--val-target")) {
    fail(Code::Usage, "--val-input needs --val-target, to compare the outputs with");
  }
  if (request.given("--label") && !request.given("--data") && !request.given("--val-data")) {
    fail(Code::Usage, "--label names a column of the CSV file that --data gives: add --data");
  }
  request.settings.run.on_picture_range = [](PictureRange range) {
    log_progress(fmt::format("Pixels: {}, which suits the model best; --rescale sets another range", name_of(range)));
  };
  request.settings.run.decode_progress =
      decoding_display(request.verbosity != Verbosity::Quiet && terminal(Stream::Err).interactive);
}

std::vector<Flag> preprocessing_flags() {
  using Text = const std::string&;
  return {{"--rescale", "SCALE[,OFFSET]", "Feed x * SCALE + OFFSET to the model. Fractions work: 1/255, or 1/127.5,-1.",
           [](Request& r, Text v) { r.settings.run.data.preprocessing.rescale = parse_rescale(v); }},
          {"--mean", "X[,X...]", "Then subtract this: one value, or one a channel.",
           [](Request& r, Text v) { r.settings.run.data.preprocessing.mean = parse_reals(v, Range::Any); }},
          {"--std", "X[,X...]",
           "Then divide by this. Any of these three flags replaces the preprocessing that the model remembers.",
           [](Request& r, Text v) { r.settings.run.data.preprocessing.deviation = parse_reals(v, Range::Positive); }}};
}

std::vector<Flag> training_data_flags() {
  using Text = const std::string&;
  const auto set_split = [](Request& r, Text v) {
    const double fraction = parse_real(v, Range::BelowOne);
    r.settings.validation_split = fraction > 0 ? std::optional(fraction) : std::nullopt;
  };
  return {{"--augment", "flip,shift",
           "Mirror half of the training images, or shift them by up to an eighth of their size, or both.",
           [](Request& r, Text v) { r.settings.augmentation = parse_augmentation(v); }},
          {"--val-data", "PATH", "Like --data, for data that is evaluated after each epoch.",
           [](Request& r, Text v) { r.settings.validation.path = v; }},
          {"--val-input", "[NAME=]FILE", "Like --input, for that data.",
           [](Request& r, Text v) { r.settings.validation.inputs.push_back(v); }},
          {"--val-target", "[NAME=]FILE", "Like --target, for that data.",
           [](Request& r, Text v) { r.settings.validation.targets.push_back(v); }},
          {"--val-split", "FRACTION", "Validate on this share of each class of the data, and train on the rest.",
           set_split}};
}

}  // namespace

FlagGroup data_flags(DataUse use) {
  using Text = const std::string&;
  FlagGroup group{.title = "Data", .finish = check_data_flags};
  const auto add = [&](const std::vector<Flag>& flags) {
    group.flags.insert(group.flags.end(), flags.begin(), flags.end());
  };
  add({{"--data", "PATH",
        use == DataUse::Predict ? "A picture, a folder of them, an .npz file with x, or a CSV file."
                                : "A folder of pictures with a subfolder a class, an .npz file with x and "
                                  "y, or a CSV file.",
        [](Request& r, Text v) { r.settings.run.data.path = v; }},
       {"--label", "COLUMN",
        "The CSV column that holds the labels, as numbers or words: its name, or its number from 0. The others are the "
        "input.",
        [](Request& r, Text v) { r.settings.run.data.label = v; }},
       {"--input", "[NAME=]FILE",
        "In place of --data: samples along axis 0, as .npy, IDX (also gzipped), CSV or raw bytes of the tensor's "
        "type. Repeat it for each input, in the model's order unless named.",
        [](Request& r, Text v) { r.settings.run.data.inputs.push_back(v); }}});
  if (use >= DataUse::Evaluate) {
    add({{"--target", "[NAME=]FILE",
          "Class labels, or arrays of the output's shape. Repeat it for each output; where targets are named, an "
          "output without one is left out of the loss.",
          [](Request& r, Text v) { r.settings.run.data.targets.push_back(v); }}});
  }
  add(preprocessing_flags());
  if (use == DataUse::Train) add(training_data_flags());
  return group;
}

}  // namespace circlet::app
