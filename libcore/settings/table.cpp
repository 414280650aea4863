#include "settings/table.h"

#include "base/limits.h"
#include "data/sound/front_end.h"
#include "settings/fields.h"
#include "settings/identity.h"
#include "settings/rules.h"

namespace circlet {
namespace {

using fields::choice, fields::count, fields::parsed, fields::real, fields::reals, fields::text, fields::texts,
    fields::toggle;
using Rows = std::vector<Setting>;

constexpr int most_threads = 1024;

Rows data_rows() {
  return {
      {.key = "data",
       .field = text(CIRCLET_MEMBER(run.data.path)),
       .value_name = "PATH",
       .help = "A folder of pictures, sound clips or CSV logs with a subfolder a class, an .npz file with x and y, or "
               "a CSV file.",
       .from = DataUse::Predict,
       .rivals = {"input", "target"},
       .identity = Identity::Effect},
      {.key = "label",
       .field = text(CIRCLET_MEMBER(run.data.label)),
       .value_name = "COLUMN[,COLUMN...]",
       .help = "The CSV column that holds the labels, as numbers or words: its name, or its number from 0. Several are "
               "one target vector. A column of picture files is the input, or else all others are.",
       .from = DataUse::Predict,
       .identity = Identity::Effect},
      {.key = "images",
       .field = text(CIRCLET_MEMBER(run.data.images)),
       .value_name = "DIR",
       .help = "The folder of a COCO file's pictures.",
       .default_help = "beside the file",
       .from = DataUse::Predict,
       .identity = Identity::Effect},
      {.key = "class_names",
       .field = text(CIRCLET_MEMBER(run.data.class_names)),
       .value_name = "A,B,...|FILE.txt",
       .help = "Names for numbered classes, from 0 on. A text file has one a line.",
       .from = DataUse::Predict,
       .identity = Identity::Effect},
      {.key = "input",
       .field = texts(CIRCLET_MEMBER(run.data.inputs)),
       .value_name = "[NAME=]FILE",
       .help = compose("In place of @data: samples along axis 0, as .npy, IDX (also gzipped), CSV or raw bytes of the "
                       "tensor's type. Repeat it for each input, in the model's order unless named."),
       .from = DataUse::Predict,
       .identity = Identity::Effect},
      {.key = "target",
       .field = texts(CIRCLET_MEMBER(run.data.targets)),
       .value_name = "[NAME=]FILE",
       .help = "Class labels, or arrays of the output's shape. Repeat it for each output; where targets are named, an "
               "output without one is left out of the loss.",
       .from = DataUse::Evaluate,
       .identity = Identity::Effect},
      {.key = "rescale",
       .field = parsed(CIRCLET_MEMBER(run.data.preprocessing.rescale), parse_rescale),
       .value_name = "SCALE[,OFFSET]",
       .help = "Feed x * SCALE + OFFSET to the model. Fractions work: 1/255, or 1/127.5,-1.",
       .from = DataUse::Predict,
       .facts = rescale_facts},
      {.key = "mean",
       .field = reals(CIRCLET_MEMBER(run.data.preprocessing.mean), RealRange::Any),
       .value_name = "X[,X...]",
       .help = "Then subtract this: one value, or one a channel.",
       .from = DataUse::Predict},
      {.key = "std",
       .field = reals(CIRCLET_MEMBER(run.data.preprocessing.deviation), RealRange::Positive),
       .value_name = "X[,X...]",
       .help = "Then divide by this. Any of these three flags replaces the preprocessing that the model remembers.",
       .from = DataUse::Predict},
      {.key = "augment",
       .field = parsed(CIRCLET_MEMBER(augmentation), parse_augmentation),
       .value_name = "KIND[,KIND...]",
       .help = "Change the training samples at random: flip and shift for pictures; shift, noise and gain for sound.",
       .facts = augmentation_facts},
      {.key = "val_data",
       .field = text(CIRCLET_MEMBER(validation.path)),
       .value_name = "PATH",
       .help = compose("Like @data, for data that is evaluated after each epoch."),
       .rivals = {"val_input", "val_target"},
       .identity = Identity::Effect},
      {.key = "val_input",
       .field = texts(CIRCLET_MEMBER(validation.inputs)),
       .value_name = "[NAME=]FILE",
       .help = compose("Like @input, for that data."),
       .identity = Identity::Effect},
      {.key = "val_target",
       .field = texts(CIRCLET_MEMBER(validation.targets)),
       .value_name = "[NAME=]FILE",
       .help = compose("Like @target, for that data."),
       .identity = Identity::Effect},
      {.key = "val_split",
       .field = parsed(CIRCLET_MEMBER(validation_split), parse_share),
       .value_name = "FRACTION",
       .help = "Validate on this share of each class of the data, and train on the rest.",
       .rivals = {"val_data", "val_input", "val_target"}},
  };
}

Rows model_rows() {
  return {
      {.key = "signature",
       .field = text(CIRCLET_MEMBER(run.entry.signature)),
       .value_name = "NAME",
       .help = "Use this signature's subgraph.",
       .default_help = "subgraph 0",
       .from = DataUse::Predict,
       .identity = Identity::Effect},
      {.key = "input_shape",
       .field = texts(CIRCLET_MEMBER(run.entry.input_shapes), check_input_shape),
       .value_name = "[NAME=]D,D,...",
       .help = "The shape of an input in one run, batch included. Repeat it for each input, in the model's order "
               "unless named.",
       .default_help = "from the data, else from the file",
       .from = DataUse::Predict,
       .identity = Identity::Effect},
      {.key = "output",
       .field = texts(CIRCLET_MEMBER(run.entry.outputs)),
       .value_name = "TENSOR",
       .help = "Let this tensor, by index or name, act as the output; what follows it does not run. May be repeated.",
       .from = DataUse::Predict,
       .identity = Identity::Effect},
  };
}

Rows signal_rows() {
  return {
      {.key = "features",
       .field = parsed(CIRCLET_MEMBER(run.data.signals.features), parse_features),
       .value_name = "NAME[,KEY=VALUE...]",
       .help =
           "What the model takes of a sound: micro-speech, micro-wake-word, mlperf-kws, or log-mel or mfcc with the "
           "keys window and hop (ms), mels, low and high (Hz), and coefficients.",
       .default_help = "what the model remembers, else the waveform",
       .from = DataUse::Predict},
      {.key = "sample_rate",
       .field = count(CIRCLET_MEMBER(run.data.signals.sample_rate), highest_sample_rate),
       .value_name = "HZ",
       .help = "Mix clips to one channel, and resample them to this rate.",
       .default_help = "the model's, else 16000",
       .from = DataUse::Predict},
      {.key = "noise",
       .field = text(CIRCLET_MEMBER(run.data.noise)),
       .value_name = "FOLDER",
       .help = compose("Recordings for @augment noise to mix in."),
       .default_help = "synthetic noise",
       .identity = Identity::Effect},
      {.key = "skip_calls",
       .field = parsed(CIRCLET_MEMBER(run.data.signals.skip_calls), parse_count_or_zero),
       .value_name = "N",
       .help = "A clip's first N calls only fill a streaming model's state, and their scores do not count.",
       .default_help = compose("what the model remembers, else 0; training without @lr chooses"),
       .from = DataUse::Predict},
      {.key = "window",
       .field = parsed(CIRCLET_MEMBER(run.data.signals.window), parse_window),
       .value_name = "ROWS[,HOP]",
       .help = "Cut each log into windows of ROWS rows, one every HOP rows. HOP is ROWS by default.",
       .from = DataUse::Predict},
      {.key = "columns",
       .field = text(CIRCLET_MEMBER(run.data.columns)),
       .value_name = "A,B,...",
       .help = "The columns of a table or a log that the input takes, in this order.",
       .default_help = "those that the model remembers, else all but the label",
       .from = DataUse::Predict,
       .identity = Identity::Effect},
      {.key = "standardize",
       .field = toggle(CIRCLET_MEMBER(run.data.standardizes)),
       .help = "Give each column a mean of 0 and a deviation of 1 over the training data. The model remembers how.",
       .rivals = {"rescale", "mean", "std"}},
      {.key = "reconstruct",
       .field = toggle(CIRCLET_MEMBER(run.data.signals.reconstructs)),
       .help = "The model is an autoencoder: its target is its own input, and a sample's error tells an anomaly.",
       .from = DataUse::Predict},
  };
}

Rows detector_rows() {
  return {
      {.key = "anchors",
       .field = text(CIRCLET_MEMBER(run.detector.anchors)),
       .value_name = "FILE.npy",
       .help = "A detector's anchors, if its file has none: a row each, of the centre's y and x, the height and the "
               "width, in 0..1.",
       .from = DataUse::Predict,
       .identity = Identity::Effect},
      {.key = "box_scales",
       .field = reals(CIRCLET_MEMBER(run.detector.scales), RealRange::Positive),
       .value_name = "Y,X,H,W",
       .help = "What that detector's four numbers for a box are divided by.",
       .default_help = "from the model, else 1",
       .from = DataUse::Predict},
      {.key = "box_order",
       .field = choice(CIRCLET_MEMBER(run.detector.order),
                       Choices<BoxOrder>{{"yxhw", BoxOrder::Yxhw}, {"xywh", BoxOrder::Xywh}}),
       .value_name = "ORDER",
       .help = "The order of those numbers.",
       .default_help = "from the model, else yxhw",
       .from = DataUse::Predict},
      {.key = "box_size",
       .field = choice(CIRCLET_MEMBER(run.detector.size),
                       Choices<BoxSize>{{"exp", BoxSize::Exponential}, {"linear", BoxSize::Linear}}),
       .value_name = "HOW",
       .help = "Whether a box's size is its anchor's times the exponential of the number, or times the number.",
       .default_help = "from the model, else exp",
       .from = DataUse::Predict},
  };
}

Rows text_rows() {
  return {
      {.key = "tokenizer",
       .field = text(CIRCLET_MEMBER(run.data.tokenizer)),
       .value_name = "PATH",
       .help = "A Hugging Face folder with tokenizer.json, or a SentencePiece .model file.",
       .default_help = "that of a .litertlm file",
       .from = DataUse::Predict,
       .identity = Identity::Effect},
      {.key = "context",
       .field = count(CIRCLET_MEMBER(run.data.context)),
       .value_name = "N",
       .help = "Cut longer rows to N tokens.",
       .default_help = "what the model's cache or input holds",
       .from = DataUse::Predict},
  };
}

Rows adapter_rows() {
  return {
      {.key = "lora",
       .field = parsed(CIRCLET_MEMBER(lora), parse_low_rank),
       .value_name = "RANK[,ALPHA]",
       .help =
           "Train only a change of this rank to each selected dense layer, scaled by ALPHA / RANK, and merge it into "
           "the written model. ALPHA is twice RANK by default."},
      {.key = "adapter",
       .field = text(CIRCLET_MEMBER(run.adapter)),
       .value_name = "FILE",
       .help = "Apply the adapters in this .safetensors file. Training goes on from them.",
       .from = DataUse::Predict,
       .identity = Identity::Effect},
      {.key = "save_adapter",
       .field = text(CIRCLET_MEMBER(saved_adapter)),
       .value_name = "FILE",
       .help = "Also write the trained adapters, unmerged, to this .safetensors file.",
       .identity = Identity::Nothing},
  };
}

Rows selection_rows() {
  return {
      {.key = "train",
       .field = texts(CIRCLET_MEMBER(selection.train)),
       .value_name = "SELECTOR[=RANK]",
       .help = "Train these parameters and freeze the rest. A selector is an operator's index (3), a range (3-7), a "
               "type (CONV_2D), * or a glob on a constant's name. The rank is all, bias, or the upper or lower half of "
               "a layer's units with its bias. May be repeated; a later one wins.",
       .default_help = "every parameter, or a new head alone if the samples are few",
       .identity = Identity::Effect,
       .is_in_circle_plus = true},
      {.key = "freeze",
       .field = texts(CIRCLET_MEMBER(selection.freeze)),
       .value_name = "SELECTOR",
       .help = "Leave these parameters as they are. May be repeated.",
       .identity = Identity::Effect,
       .is_in_circle_plus = true},
      {.key = "train_last",
       .field = count(CIRCLET_MEMBER(selection.train_last)),
       .value_name = "N",
       .help = "Train the last N operators that have parameters.",
       .identity = Identity::Effect,
       .is_in_circle_plus = true},
      {.key = "train_config",
       .field = text(CIRCLET_MEMBER(selection.train_config)),
       .value_name = "FILE",
       .help = "Take the operators and ranks from onert-micro's training config.",
       .rivals = {"train", "freeze", "train_last", "auto_select"},
       .identity = Identity::Effect,
       .is_in_circle_plus = true},
      {.key = "shared_constants",
       .field = choice(CIRCLET_MEMBER(selection.tie_shared_constants), Choices<bool>{{"split", false}, {"tie", true}}),
       .value_name = "HOW",
       .help = "Give each user of a shared constant its own copy, or train it as one parameter.",
       .identity = Identity::Effect,
       .is_listed_at_default = false},
      {.key = "new_head",
       .field = toggle(CIRCLET_MEMBER(new_head)),
       .help = "Replace the last dense or 1x1 convolution layer with one for the data's classes or values. An embedder "
               "gets one more layer."},
      {.key = "add_classes",
       .field = toggle(CIRCLET_MEMBER(add_classes)),
       .help = "Keep the model's classes, and append those of the data that it lacks. The data need not hold the old "
               "ones.",
       .rivals = {"new_head"}},
      {.key = "classes",
       .field = count(CIRCLET_MEMBER(classes), limits::classes),
       .value_name = "N",
       .help = "The classes of the new head.",
       .default_help = "from the data",
       .applies = {"new_head"}},
      {.key = "head_init",
       .field = choice(CIRCLET_MEMBER(head_init),
                       Choices<HeadInit>{{"means", HeadInit::Means}, {"random", HeadInit::Random}}),
       .value_name = "HOW",
       .help = "Start the new head from its classes' mean embeddings and fit it to the data, or draw it from the seed.",
       .applies = {"new_head"},
       .facts = head_init_facts,
       .is_listed_at_default = false},
  };
}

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

Rows run_rows() {
  return {
      {.key = "epochs",
       .field = count(CIRCLET_MEMBER(epochs)),
       .value_name = "N",
       .help = "Passes over the data.",
       .default_help = compose("{0} with @lr, else {0} to 100 by the size of the job", TrainSettings{}.epochs),
       .identity = Identity::ValueOrMore,
       .is_in_circle_plus = true},
      {.key = "batch_size",
       .field = count(CIRCLET_MEMBER(batch_size)),
       .value_name = "N",
       .help = "Samples for each update. An epoch's last batch may be shorter.",
       .is_in_circle_plus = true},
      {.key = "seed",
       .field = parsed(CIRCLET_MEMBER(seed), parse_seed),
       .value_name = "N",
       .help = "Seeds the shuffling, the split, the augmentation and a new head."},
      {.key = "no_shuffle",
       .field = toggle(CIRCLET_MEMBER(shuffle), false),
       .help = "Take the samples in the files' order."},
      {.key = "keep_best",
       .field = toggle(CIRCLET_MEMBER(keep_best)),
       .help = "Write the epoch with the lowest validation loss, or training loss without that."},
      {.key = "patience",
       .field = count(CIRCLET_MEMBER(patience)),
       .value_name = "N",
       .help = "Stop once that loss has not fallen for N epochs."},
      {.key = "stream",
       .field = toggle(CIRCLET_MEMBER(run.entry.stream)),
       .help = "Take the samples as successive calls, and carry the model's state over from each to the next.",
       .from = DataUse::Predict,
       .until = DataUse::Predict,
       .identity = Identity::Nothing},
      {.key = "threads",
       .field = count(CIRCLET_MEMBER(run.threads), most_threads),
       .value_name = "N",
       .help = "The most worker threads to use.",
       .default_help = "the CPUs that affinity and cgroup quota allow",
       .from = DataUse::Predict,
       .identity = Identity::Nothing},
      {.key = "micro_batch",
       .field = count(CIRCLET_MEMBER(run.micro_batch)),
       .value_name = "N",
       .help = "Samples that a worker takes through the model at once. Fewer need less memory.",
       .default_help = "the planner's choice",
       .from = DataUse::Predict,
       .identity = Identity::Nothing},
  };
}

Rows memory_rows() {
  return {
      {.key = "memory_budget",
       .field = parsed(CIRCLET_MEMBER(run.memory_budget), parse_size),
       .value_name = "SIZE",
       .help = "The most tensor memory to use, such as 4.5MiB. The planner picks the fastest plan that fits; the "
               "result differs only by rounding.",
       .default_help = "no limit",
       .identity = Identity::Nothing},
      {.key = "auto_select",
       .field = toggle(CIRCLET_MEMBER(auto_select)),
       .help = compose("Choose the operators and ranks that train within @memory_budget, from gradients on a few "
                       "batches of the data, among those that the selection flags allow. Prints the choice as flags."),
       .identity = Identity::Effect},
  };
}

Rows checkpoint_rows() {
  return {
      {.key = "checkpoint",
       .field = text(CIRCLET_MEMBER(checkpoint.path)),
       .value_name = "FILE",
       .help = "Save the whole state of the run here after each epoch, and on SIGINT or SIGTERM.",
       .identity = Identity::Nothing},
      {.key = "checkpoint_every",
       .field = count(CIRCLET_MEMBER(checkpoint.every_steps)),
       .value_name = "STEPS",
       .help = "Also save it every so many steps.",
       .applies = {"checkpoint"},
       .identity = Identity::Nothing},
      {.key = "resume",
       .field = toggle(CIRCLET_MEMBER(checkpoint.resume)),
       .help = "Continue from the checkpoint if it exists, to the bytes of a run that never stopped.",
       .applies = {"checkpoint"},
       .identity = Identity::Nothing},
  };
}

Rows make_table() {
  Rows table;
  const auto add = [&](SettingGroup group, Rows rows) {
    for (Setting& row : rows) table.emplace_back(std::move(row)).group = group;
  };
  add(SettingGroup::Data, data_rows());
  add(SettingGroup::Model, model_rows());
  add(SettingGroup::Signals, signal_rows());
  add(SettingGroup::Detector, detector_rows());
  add(SettingGroup::Text, text_rows());
  add(SettingGroup::Adapters, adapter_rows());
  add(SettingGroup::Selection, selection_rows());
  add(SettingGroup::Loss, loss_rows());
  add(SettingGroup::Shrinking, shrinking_rows());
  add(SettingGroup::Optimizer, optimizer_rows());
  add(SettingGroup::Schedule, schedule_rows());
  add(SettingGroup::Run, run_rows());
  add(SettingGroup::Memory, memory_rows());
  add(SettingGroup::Checkpoints, checkpoint_rows());
  return table;
}

}  // namespace

std::span<const Setting> all_settings() {
  static const Rows table = make_table();
  return table;
}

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
