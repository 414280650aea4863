#include "cli/flag_groups.h"

#include "base/limits.h"
#include "cli/values.h"
#include "format/flatbuffer/model_file.h"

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

constexpr double adamw_decay = 0.01;  // PyTorch's

Flag with_default(Flag flag, std::string text) {
  flag.default_value = std::move(text);
  return flag;
}

// A run that gives its rate has been tuned by hand, and nothing in it follows the data.
void mark_open_settings(Request& request) {
  const auto lacks = [&](std::initializer_list<const char*> flags) {
    return std::ranges::none_of(flags, [&](const char* flag) { return request.given(flag); });
  };
  request.settings.open = {
      .rate = lacks({"--lr"}),
      .epochs = lacks({"--lr", "--epochs"}),
      .schedule = lacks({"--lr", "--schedule"}),
      .selection = lacks({"--lr", "--train", "--freeze", "--train-last", "--train-config", "--auto-select"}),
      .weight_decay = lacks({"--weight-decay"}),
      .head_init = lacks({"--head-init"})};
  request.settings.may_restart = request.settings.open.selection && request.settings.head_init == HeadInit::Means;
}

void check_optimizer(Request& request) {
  UpdateRule& rule = request.settings.optimizer;
  mark_open_settings(request);
  if (rule.optimizer == Optimizer::AdamW && !request.given("--weight-decay")) rule.weight_decay = adamw_decay;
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

void check_selection(const Request& request) {
  for (const char* flag : {"--classes", "--head-init"}) {
    if (request.given(flag) && !request.given("--new-head")) fail(Code::Usage, "{} needs --new-head", flag);
  }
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

const Choices<Schedule::Curve>& schedule_choices() {
  using Curve = Schedule::Curve;
  static const Choices<Curve> choices = {
      {"constant", Curve::Constant}, {"cosine", Curve::Cosine}, {"step", Curve::Step}};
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
           repeatable(
               {"--output", "TENSOR",
                "Let this tensor, by index or name, act as the output; what follows it does not run. May be repeated.",
                [](Request& r, Value v) { r.settings.run.entry.outputs.push_back(v); }})}};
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
    group.flags.push_back({"--label-smoothing", "X", "Spread this share of each label evenly over all the classes.",
                           [](Request& r, Value v) { r.settings.label_smoothing = parse_real(v, Range::BelowOne); },
                           "0"});
    group.flags.push_back({"--class-weights", "W,W,...|balanced",
                           "Multiply each training sample's loss by its class's weight. With balanced, rare classes "
                           "count as much as common ones.",
                           [](Request& r, Value v) { r.settings.class_weights = parse_class_weights(v); }});
  }
  return group;
}

FlagGroup run_flags(DataUse use) {
  FlagGroup group{"Run"};
  if (use == DataUse::Train) {
    const TrainSettings defaults;
    group.flags = {
        {"--epochs", "N", "Passes over the data.", [](Request& r, Value v) { r.settings.epochs = parse_count(v); },
         fmt::format("{0} with --lr, else {0} to 100 by the size of the job", defaults.epochs)},
        {"--batch-size", "N", "Samples for each update. An epoch's last batch may be shorter.",
         [](Request& r, Value v) { r.settings.batch_size = parse_count(v); }, std::to_string(defaults.batch_size)},
        {"--seed", "N", "Seeds the shuffling, the split, the augmentation and a new head.",
         [](Request& r, Value v) { r.settings.seed = parse_seed(v); }, std::to_string(defaults.seed)},
        {"--no-shuffle", "", "Take the samples in the files' order.",
         [](Request& r, Value) { r.settings.shuffle = false; }},
        {"--keep-best", "", "Write the epoch with the lowest validation loss, or training loss without that.",
         [](Request& r, Value) { r.settings.keep_best = true; }},
        {"--patience", "N", "Stop once that loss has not fallen for N epochs.",
         [](Request& r, Value v) { r.settings.patience = parse_count(v); }},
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
              with_default(rule_flag("--lr", "The learning rate. With it, no other setting follows the data.",
                                     &UpdateRule::learning_rate, Range::Positive),
                           "the best in a few short trials"),
              rule_flag("--momentum", "The momentum of sgd.", &UpdateRule::momentum, Range::BelowOne),
              with_default(rule_flag("--weight-decay", "L2 decay for sgd and adam; decoupled decay for adamw.",
                                     &UpdateRule::weight_decay, Range::NonNegative),
                           fmt::format("{} for adamw, else 0", adamw_decay)),
              {"--clip-norm", "X", "Scale the gradients down wherever their global norm exceeds X.",
               [](Request& r, Value v) { r.settings.clip_norm = parse_real(v, Range::Positive); }},
              rule_flag("--beta1", "Adam's decay of the mean gradient.", &UpdateRule::beta1, Range::BelowOne),
              rule_flag("--beta2", "Adam's decay of the mean squared gradient.", &UpdateRule::beta2, Range::BelowOne),
              rule_flag("--epsilon", "Added to Adam's denominator.", &UpdateRule::epsilon, Range::Positive),
          },
          check_optimizer};
}

FlagGroup schedule_flags() {
  using Curve = Schedule::Curve;
  const Schedule defaults;
  return {"Schedule",
          {choice_flag({.name = "--schedule",
                        .value_name = "CURVE",
                        .help = "How the learning rate falls: not at all, towards 0 at the last step, or in steps.",
                        .default_value = "constant with --lr or --epochs, else cosine"},
                       schedule_choices(), [](Request& r, Curve curve) { r.settings.schedule.curve = curve; }),
           {"--step-epochs", "N", "The epochs between the drops of --schedule step.",
            [](Request& r, Value v) { r.settings.schedule.step_epochs = parse_count(v); },
            std::to_string(defaults.step_epochs)},
           {"--step-factor", "X", "What each drop multiplies the rate by.",
            [](Request& r, Value v) { r.settings.schedule.step_factor = parse_real(v, Range::Positive); },
            fmt::format("{}", defaults.step_factor)},
           {"--warmup", "STEPS", "Raise the rate from 0 over the first STEPS steps.",
            [](Request& r, Value v) { r.settings.schedule.warmup_steps = v == "0" ? 0 : parse_count(v); }, "0"}},
          [](const Request& r) {
            for (const char* flag : {"--step-epochs", "--step-factor"}) {
              if (r.given(flag) && r.settings.schedule.curve != Curve::Step) {
                fail(Code::Usage, "{} needs --schedule step", flag);
              }
            }
          }};
}

FlagGroup checkpoint_flags() {
  return {"Checkpoints",
          {{"--checkpoint", "FILE", "Save the whole state of the run here after each epoch, and on SIGINT or SIGTERM.",
            [](Request& r, Value v) { r.settings.checkpoint.path = v; }},
           {"--checkpoint-every", "STEPS", "Also save it every so many steps.",
            [](Request& r, Value v) { r.settings.checkpoint.every_steps = parse_count(v); }},
           {"--resume", "", "Continue from the checkpoint if it exists, to the bytes of a run that never stopped.",
            [](Request& r, Value) { r.settings.checkpoint.resume = true; }}},
          [](const Request& r) {
            for (const char* flag : {"--checkpoint-every", "--resume"}) {
              if (r.given(flag) && !r.given("--checkpoint")) fail(Code::Usage, "{} needs --checkpoint FILE", flag);
            }
          }};
}

FlagGroup selection_flags() {
  return {
      "Selection",
      {
          repeatable(
              {"--train", "SELECTOR[=RANK]",
               "Train these parameters and freeze the rest. A selector is an operator's index (3), a range (3-7), a "
               "type (CONV_2D), * or a glob on a constant's name. The rank is all, bias, or the upper or lower half of "
               "a layer's units with its bias. May be repeated; a later one wins.",
               [](Request& r, Value v) { r.settings.selection.train.push_back(v); },
               "every parameter, or a new head alone if the samples are few"}),
          repeatable({"--freeze", "SELECTOR", "Leave these parameters as they are. May be repeated.",
                      [](Request& r, Value v) { r.settings.selection.freeze.push_back(v); }}),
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
          {"--new-head", "",
           "Replace the last dense or 1x1 convolution layer with one for the data's classes or values. An embedder "
           "gets one more layer.",
           [](Request& r, Value) { r.settings.new_head = true; }},
          {"--classes", "N", "The classes of the new head.",
           [](Request& r, Value v) { r.settings.classes = parse_count(v, limits::classes); }, "from the data"},
          choice_flag({.name = "--head-init",
                       .value_name = "HOW",
                       .help = "Start the new head from its classes' mean embeddings and fit it to the data, or draw "
                               "it from the seed.",
                       .default_value = "means"},
                      Choices<HeadInit>{{"means", HeadInit::Means}, {"random", HeadInit::Random}},
                      [](Request& r, HeadInit how) { r.settings.head_init = how; }),
      },
      check_selection};
}

std::vector<FlagGroup> training_flags(FlagGroup own) {
  return {std::move(own),
          model_flags(),
          data_flags(DataUse::Train),
          loss_flags(DataUse::Train),
          optimizer_flags(),
          schedule_flags(),
          run_flags(DataUse::Train),
          selection_flags(),
          memory_flags(),
          checkpoint_flags(),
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
              {"--config", "FILE.toml",
               "Read flags from this file, as lr = 0.01 or data = \"pictures\". Flags on the command line win.",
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
