// Which part of the model runs, and which part trains.
#include "base/limits.h"
#include "settings/identity.h"
#include "settings/rows.h"

namespace circlet::setting_rows {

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

}  // namespace circlet::setting_rows
