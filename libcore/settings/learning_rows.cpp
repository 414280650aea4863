// What training minimizes, and how.
#include "settings/identity.h"
#include "settings/rows.h"
#include "settings/rules.h"

namespace circlet::setting_rows {

Rows loss_rows() {
  return {
      {.key = "loss",
       .field = {.set = [](TrainSettings& settings, const std::string& given) { add_loss(settings.run, given); },
                 .get = [](const TrainSettings& settings) { return loss_texts(settings.run); },
                 .choices = words_of(loss_choices()),
                 .repeats = true},
       .value_name = "[NAME=]LOSS[:WEIGHT]",
       .help = "How an output is compared with its targets, and its weight in the sum. Repeat it for each named "
               "output; without a name it is for all the others.",
       .default_help = "from the last operator and the targets",
       .from = DataUse::Evaluate,
       .is_in_circle_plus = true},
      {.key = "ignore_label",
       .field = parsed(CIRCLET_MEMBER(run.data.ignore_label), parse_label),
       .value_name = "N",
       .help = "Leave this label out of the loss and the metrics. Negative labels never count.",
       .default_help = "the one that the model remembers, or 255 in mask files",
       .from = DataUse::Evaluate},
      {.key = "reduction",
       .field = choice(CIRCLET_MEMBER(sum_over_batch), Choices<bool>{{"mean", false}, {"sum", true}}),
       .value_name = "HOW",
       .help = "How a batch's losses are combined.",
       .is_in_circle_plus = true},
      {.key = "label_smoothing",
       .field = real(CIRCLET_MEMBER(label_smoothing), RealRange::BelowOne),
       .value_name = "X",
       .help = "Spread this share of each label evenly over all the classes.",
       .is_listed_at_default = false},
      {.key = "class_weights",
       .field = parsed(CIRCLET_MEMBER(class_weights), parse_class_weights),
       .value_name = "W,W,...|balanced",
       .help = "Multiply each training sample's loss by its class's weight. With balanced, rare classes count as much "
               "as common ones."},
  };
}

Rows shrinking_rows() {
  return {
      {.key = "teacher",
       .field = text(CIRCLET_MEMBER(distillation.teacher)),
       .value_name = "FILE",
       .help = "Learn this model's outputs. It may have another size and type, and the data needs no labels.",
       .identity = Identity::Effect},
      {.key = "temperature",
       .field = real(CIRCLET_MEMBER(distillation.temperature), RealRange::Positive),
       .value_name = "X",
       .help = "Divide both models' logits by this, so that the unlikely classes count too.",
       .applies = {"teacher"}},
      {.key = "label_weight",
       .field = real(CIRCLET_MEMBER(distillation.label_weight), RealRange::UpToOne),
       .value_name = "SHARE",
       .help = "The labels' share of the loss, where the data has any.",
       .applies = {"teacher"}},
      {.key = "prune",
       .field = parsed(CIRCLET_MEMBER(pruning.share), parse_share),
       .value_name = "FRACTION",
       .help = "Zero this share of the large layers' weights, the smallest first, over the first half of the run."},
      {.key = "hold_zeros",
       .field = toggle(CIRCLET_MEMBER(pruning.holds_zeros)),
       .help = "Keep the weights that are zero at zero, as a pruned model needs."},
  };
}

Rows optimizer_rows() {
  const SettingCondition with_adam{"optimizer", {"adam", "adamw"}, warn_of_no_effect};
  return {
      {.key = "optimizer",
       .field = choice(CIRCLET_MEMBER(optimizer.optimizer), optimizer_choices()),
       .value_name = "NAME",
       .help = "The update rule, as PyTorch defines it.",
       .is_in_circle_plus = true},
      {.key = "lr",
       .field = real(CIRCLET_MEMBER(optimizer.learning_rate), RealRange::Positive),
       .value_name = "X",
       .help = "The learning rate. With it, no other setting follows the data.",
       .default_help = "the best in a few short trials",
       .is_in_circle_plus = true},
      {.key = "momentum",
       .field = real(CIRCLET_MEMBER(optimizer.momentum), RealRange::BelowOne),
       .value_name = "X",
       .help = "The momentum of sgd.",
       .applies = {"optimizer", {"sgd"}, refuse_momentum}},
      {.key = "weight_decay",
       .field = real(CIRCLET_MEMBER(optimizer.weight_decay), RealRange::NonNegative),
       .value_name = "X",
       .help = "L2 decay for sgd and adam; decoupled decay for adamw.",
       .default_help = compose("{} for adamw, else 0", adamw_decay)},
      {.key = "clip_norm",
       .field = real(CIRCLET_MEMBER(clip_norm), RealRange::Positive),
       .value_name = "X",
       .help = "Scale the gradients down wherever their global norm exceeds X."},
      {.key = "beta1",
       .field = real(CIRCLET_MEMBER(optimizer.beta1), RealRange::BelowOne),
       .value_name = "X",
       .help = "Adam's decay of the mean gradient.",
       .applies = with_adam,
       .is_in_circle_plus = true},
      {.key = "beta2",
       .field = real(CIRCLET_MEMBER(optimizer.beta2), RealRange::BelowOne),
       .value_name = "X",
       .help = "Adam's decay of the mean squared gradient.",
       .applies = with_adam,
       .is_in_circle_plus = true},
      {.key = "epsilon",
       .field = real(CIRCLET_MEMBER(optimizer.epsilon), RealRange::Positive),
       .value_name = "X",
       .help = "Added to Adam's denominator.",
       .applies = with_adam,
       .is_in_circle_plus = true},
  };
}

Rows schedule_rows() {
  const SettingCondition in_steps{"schedule", {"step"}};
  return {
      {.key = "schedule",
       .field = choice(CIRCLET_MEMBER(schedule.curve), schedule_choices()),
       .value_name = "CURVE",
       .help = "How the learning rate falls: not at all, towards 0 at the last step, or in steps.",
       .default_help = compose("constant with @lr or @epochs, else cosine"),
       .facts = schedule_facts},
      {.key = "step_epochs",
       .field = count(CIRCLET_MEMBER(schedule.step_epochs)),
       .value_name = "N",
       .help = compose("The epochs between the drops of @schedule step."),
       .applies = in_steps,
       .identity = Identity::Effect},
      {.key = "step_factor",
       .field = real(CIRCLET_MEMBER(schedule.step_factor), RealRange::Positive),
       .value_name = "X",
       .help = "What each drop multiplies the rate by.",
       .applies = in_steps,
       .identity = Identity::Effect},
      {.key = "warmup",
       .field = parsed(CIRCLET_MEMBER(schedule.warmup_steps), parse_count_or_zero),
       .value_name = "STEPS",
       .help = "Raise the rate from 0 over the first STEPS steps.",
       .is_listed_at_default = false},
  };
}

}  // namespace circlet::setting_rows

namespace circlet {

const Choices<kernels::Loss>& loss_choices() {
  using kernels::Loss;
  static const Choices<Loss> choices = {{"mse", Loss::MeanSquaredError},
                                        {"mae", Loss::MeanAbsoluteError},
                                        {"huber", Loss::Huber},
                                        {"cross-entropy", Loss::CrossEntropy},
                                        {"binary-cross-entropy", Loss::BinaryCrossEntropy},
                                        {"focal", Loss::Focal},
                                        {"dice", Loss::Dice}};
  return choices;
}

const Choices<kernels::Optimizer>& optimizer_choices() {
  using kernels::Optimizer;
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

}  // namespace circlet
