#include "cli/flag_groups.h"

#include "cli/values.h"
#include "format/model_file.h"

namespace circlet::app {
namespace {

using kernels::Loss;
using kernels::Optimizer;
using kernels::UpdateRule;
using Value = const std::string&;

constexpr int most_threads = 1024;

Flag rule_flag(std::string name, std::string help, double UpdateRule::* field, Range range) {
  return {std::move(name), "X", std::move(help),
          [=](Request& r, Value v) { r.settings.optimizer.*field = parse_real(v, range); },
          fmt::format("{}", UpdateRule{}.*field)};
}

void check_optimizer(const Request& request) {
  const UpdateRule& rule = request.settings.optimizer;
  if (rule.optimizer != Optimizer::Sgd && rule.momentum != 0) {
    fail(Code::Usage, "--momentum is for sgd, but the optimizer is {}: add --optimizer sgd, or use --beta1",
         word_for(optimizer_choices(), rule.optimizer));
  }
  for (const char* flag : {"--beta1", "--beta2", "--epsilon"}) {
    if (rule.optimizer == Optimizer::Sgd && request.given(flag)) {
      log_warning(fmt::format("{} has no effect on sgd", flag));
    }
  }
}

void check_train_config(const Request& request) {
  if (!request.given("--train-config")) return;
  for (const char* flag : {"--train", "--freeze", "--train-last", "--auto-select"}) {
    if (request.given(flag)) fail(Code::Usage, "--train-config says what trains: give either it or {}", flag);
  }
}

}  // namespace

const Choices<Loss>& loss_choices() {
  static const Choices<Loss> choices = {{"mse", Loss::MeanSquaredError},
                                        {"mae", Loss::MeanAbsoluteError},
                                        {"huber", Loss::Huber},
                                        {"cross-entropy", Loss::CrossEntropy},
                                        {"binary-cross-entropy", Loss::BinaryCrossEntropy}};
  return choices;
}

const Choices<Optimizer>& optimizer_choices() {
  static const Choices<Optimizer> choices = {
      {"sgd", Optimizer::Sgd}, {"adam", Optimizer::Adam}, {"adamw", Optimizer::AdamW}};
  return choices;
}

FlagGroup model_flags() {
  const auto add_shape = [](Request& r, Value v) {
    if (!parse_shape(v.substr(v.rfind('=') + 1))) throw BadValue("sizes of 1 or more, such as 1,224,224,3");
    r.settings.run.entry.input_shapes.push_back(v);
  };
  return {"Model",
          {{"--signature", "NAME", "Use this signature's subgraph.",
            [](Request& r, Value v) { r.settings.run.entry.signature = v; }, "subgraph 0"},
           {"--input-shape", "[NAME=]D,D,...",
            "The shape of an input in one run, batch included. Repeat it for each input, in the model's order unless "
            "named.",
            add_shape, "from the data, else from the file"},
           {"--output", "TENSOR",
            "Let this tensor, by index or name, act as the output; what follows it does not run. May be repeated.",
            [](Request& r, Value v) { r.settings.run.entry.outputs.push_back(v); }}}};
}

FlagGroup data_flags(DataUse use) {
  FlagGroup group{"Data"};
  group.flags.push_back({"--input", "[NAME=]FILE",
                         "Samples along axis 0, as .npy, IDX (also gzipped) or raw bytes of the tensor's type. "
                         "Repeat it for each input, in the model's order unless named.",
                         [](Request& r, Value v) { r.settings.run.data.inputs.push_back(v); }});
  if (use >= DataUse::Evaluate) {
    group.flags.push_back({"--target", "[NAME=]FILE",
                           "Class labels, or arrays of the output's shape. Repeat it for each output; where targets "
                           "are named, an output without one is left out of the loss.",
                           [](Request& r, Value v) { r.settings.run.data.targets.push_back(v); }});
  }
  group.flags.push_back(
      {"--rescale", "SCALE[,OFFSET]", "Feed x * SCALE + OFFSET to the model. Fractions work: 1/255, or 1/127.5,-1.",
       [](Request& r, Value v) { r.settings.validation.rescale = r.settings.run.data.rescale = parse_rescale(v); }});
  if (use == DataUse::Train) {
    group.flags.push_back({"--val-input", "[NAME=]FILE", "Like --input, for data that is evaluated after each epoch.",
                           [](Request& r, Value v) { r.settings.validation.inputs.push_back(v); }});
    group.flags.push_back({"--val-target", "[NAME=]FILE", "Like --target, for that data.",
                           [](Request& r, Value v) { r.settings.validation.targets.push_back(v); }});
  }
  return group;
}

FlagGroup loss_flags(DataUse use) {
  FlagGroup group{"Loss"};
  group.flags.push_back(choice_flag({.name = "--loss",
                                     .value_name = "LOSS",
                                     .help = "How outputs are compared with targets.",
                                     .default_value = "from the last operator and the targets"},
                                    loss_choices(), [](Request& r, Loss loss) { r.settings.run.loss = loss; }));
  if (use == DataUse::Train) {
    group.flags.push_back(choice_flag({.name = "--reduction",
                                       .value_name = "HOW",
                                       .help = "How a batch's losses are combined.",
                                       .default_value = "mean"},
                                      Choices<bool>{{"mean", false}, {"sum", true}},
                                      [](Request& r, bool sum) { r.settings.sum_over_batch = sum; }));
  }
  return group;
}

FlagGroup run_flags(DataUse use) {
  FlagGroup group{"Run"};
  if (use == DataUse::Train) {
    const TrainSettings defaults;
    group.flags = {
        {"--epochs", "N", "Passes over the data.", [](Request& r, Value v) { r.settings.epochs = parse_count(v); },
         std::to_string(defaults.epochs)},
        {"--batch-size", "N", "Samples for each update. An epoch's last batch may be shorter.",
         [](Request& r, Value v) { r.settings.batch_size = parse_count(v); }, std::to_string(defaults.batch_size)},
        {"--seed", "N", "Seeds the shuffling.", [](Request& r, Value v) { r.settings.seed = parse_seed(v); },
         std::to_string(defaults.seed)},
        {"--no-shuffle", "", "Take the samples in the files' order.",
         [](Request& r, Value) { r.settings.shuffle = false; }},
    };
  }
  group.flags.push_back({"--threads", "N", "The most worker threads to use.",
                         [](Request& r, Value v) { r.settings.run.threads = parse_count(v, most_threads); },
                         "the CPUs that affinity and cgroup quota allow"});
  group.flags.push_back(
      {"--micro-batch", "N", "Samples that a worker takes through the model at once. Fewer need less memory.",
       [](Request& r, Value v) { r.settings.run.micro_batch = parse_count(v); }, "the planner's choice"});
  return group;
}

FlagGroup memory_flags() {
  return {
      "Memory",
      {{"--memory-budget", "SIZE",
        "The most tensor memory to use, such as 4.5MiB. The planner picks the fastest plan that fits; the result "
        "differs only by rounding.",
        [](Request& r, Value v) { r.settings.run.memory_budget = parse_size(v); }, "no limit"},
       {"--auto-select", "",
        "Choose the operators and ranks that train within --memory-budget, from gradients on a few batches of the "
        "data, among those that the selection flags allow. Prints the choice as flags.",
        [](Request&, Value) {}},
       {"--save-train-config", "FILE", "Write the trained operators and their ranks as onert-micro's training config.",
        [](Request& r, Value v) { r.saved_config_path = v; }}}};
}

FlagGroup optimizer_flags() {
  return {"Optimizer",
          {
              choice_flag({.name = "--optimizer",
                           .value_name = "NAME",
                           .help = "The update rule, as PyTorch defines it.",
                           .default_value = word_for(optimizer_choices(), UpdateRule{}.optimizer)},
                          optimizer_choices(), [](Request& r, Optimizer o) { r.settings.optimizer.optimizer = o; }),
              rule_flag("--lr", "The learning rate.", &UpdateRule::learning_rate, Range::Positive),
              rule_flag("--momentum", "The momentum of sgd.", &UpdateRule::momentum, Range::BelowOne),
              rule_flag("--weight-decay", "L2 decay for sgd and adam; decoupled decay for adamw.",
                        &UpdateRule::weight_decay, Range::NonNegative),
              {"--clip-norm", "X", "Scale the gradients down wherever their global norm exceeds X.",
               [](Request& r, Value v) { r.settings.clip_norm = parse_real(v, Range::Positive); }},
              rule_flag("--beta1", "Adam's decay of the mean gradient.", &UpdateRule::beta1, Range::BelowOne),
              rule_flag("--beta2", "Adam's decay of the mean squared gradient.", &UpdateRule::beta2, Range::BelowOne),
              rule_flag("--epsilon", "Added to Adam's denominator.", &UpdateRule::epsilon, Range::Positive),
          },
          check_optimizer};
}

FlagGroup selection_flags() {
  return {"Selection",
          {
              {"--train", "SELECTOR[=RANK]",
               "Train these parameters and freeze the rest. A selector is an operator's index (3), a range (3-7), a "
               "type (CONV_2D), * or a glob on a constant's name. The rank is all, bias, or the upper or lower half of "
               "a layer's units with its bias. May be repeated; a later one wins.",
               [](Request& r, Value v) { r.settings.selection.train.push_back(v); }, "every parameter"},
              {"--freeze", "SELECTOR", "Leave these parameters as they are. May be repeated.",
               [](Request& r, Value v) { r.settings.selection.freeze.push_back(v); }},
              {"--train-last", "N", "Train the last N operators that have parameters.",
               [](Request& r, Value v) { r.settings.selection.train_last = parse_count(v); }},
              {"--train-config", "FILE", "Take the operators and ranks from onert-micro's training config.",
               [](Request& r, Value v) { r.settings.selection.train_config = v; }},
              choice_flag({.name = "--shared-constants",
                           .value_name = "HOW",
                           .help = "Give each user of a shared constant its own copy, or train it as one parameter.",
                           .default_value = "split"},
                          Choices<bool>{{"split", false}, {"tie", true}},
                          [](Request& r, bool tie) { r.settings.selection.tie_shared_constants = tie; }),
          },
          check_train_config};
}

std::vector<FlagGroup> training_flags(FlagGroup own) {
  return {std::move(own),
          model_flags(),
          data_flags(DataUse::Train),
          loss_flags(DataUse::Train),
          optimizer_flags(),
          run_flags(DataUse::Train),
          selection_flags(),
          memory_flags(),
          general_flags()};
}

Flag model_output_flag() {
  return {.name = "-o",
          .value_name = "OUT",
          .help = "The model to write, whole or not at all. Its extension picks the format: .circle or .tflite.",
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
