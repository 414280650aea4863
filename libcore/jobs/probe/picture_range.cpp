#include "jobs/probe/picture_range.h"

#include <array>
#include <cmath>
#include <numeric>

#include "base/one_of.h"
#include "data/images/image_layout.h"
#include "data/sample_shapes.h"
#include "edit/new_head.h"
#include "edit/rewriting.h"
#include "edit/tail.h"
#include "jobs/probe/head_start.h"
#include "jobs/probe/watch.h"
#include "quantize/scheme/real_values.h"

namespace circlet {
namespace {

struct UsualRange {
  PictureRange range;
  std::string_view name;
  double black, white;  // about, where channels differ
};
constexpr std::array<UsualRange, 4> usual_ranges{{{PictureRange::Bytes, "0..255", 0, 255},
                                                  {PictureRange::Unit, "0..1", 0, 1},
                                                  {PictureRange::Signed, "-1..1", -1, 1},
                                                  {PictureRange::Torchvision, "torchvision's normalization", -2, 2.4}}};

// What can show that a range is wrong, besides the model's own numbers.
enum class Evidence { Nothing, Outputs, Embeddings };

constexpr Index tried_samples = 128, watched_samples = 8;

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

// What a layer's weights say of the inputs that it was trained on.
struct LayerClues {
  double length = 0;            // the median of its filters'
  bool wants_negative = false;  // inputs
};

// Folding a batch normalization subtracts the mean input times a filter's sum from its bias. So the slope of the
// biases against those sums estimates that mean, which is near 0.5 for 0..1, and below 0 for a centred range.
LayerClues read_layer(const Model& model, const Subgraph& subgraph, const Operator& layer) {
  const std::vector<int> sources = stored_sources(model, subgraph);
  const auto reals = [&](int tensor) { return dense_reals(model, subgraph, subgraph.tensors[sources[tensor]]); };
  const std::vector<float> weights = reals(layer.inputs[1]);
  const Shape& shape = subgraph.tensors[layer.inputs[1]].shape;
  const bool is_depthwise = model.type_of(layer) == "DEPTHWISE_CONV_2D";
  const Index units = is_depthwise ? shape.back() : shape.front(), each = std::ssize(weights) / units;
  std::vector<double> sums(units), squares(units);
  for (Index i = 0; i < std::ssize(weights); ++i) {
    const Index unit = is_depthwise ? i % units : i / each;
    sums[unit] += weights[i];
    squares[unit] += weights[i] * weights[i];
  }
  std::ranges::nth_element(squares, squares.begin() + units / 2);
  LayerClues clues{std::sqrt(squares[units / 2])};
  if (!has_bias(layer)) return clues;

  const std::vector<float> bias = reals(layer.inputs[2]);
  const double spread = std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0);
  const double mean_input = -std::inner_product(sums.begin(), sums.end(), bias.begin(), 0.0) / spread;
  double unexplained = 0;
  for (Index unit = 0; unit < units; ++unit) unexplained += std::pow(bias[unit] + mean_input * sums[unit], 2);
  const double standard_error = std::sqrt(unexplained / static_cast<double>(units) / spread);
  clues.wants_negative = mean_input < -std::max(0.1, 1.5 * standard_error);
  return clues;
}

class RangeSearch {
 public:
  RangeSearch(const Prepared& prepared, const RunSettings& settings)
      : prepared_(prepared),
        model_(prepared.model),
        entry_(prepared.entry),
        subgraph_(model_.subgraphs[entry_.subgraph]),
        settings_(settings),
        layout_(
            image_layout(sample_shape(entry_.inputs[0].shape, prepared.samples_per_run())).value_or(ImageLayout{})) {}

  bool applies(PictureRange range) const { return range != PictureRange::Torchvision || layout_.channels == 3; }

  // A model that quantizes its input has the range in that scale.
  std::optional<PictureRange> from_input_scale() const {
    for (const Operator& op : subgraph_.operators) {
      if (model_.type_of(op) != "QUANTIZE" || op.inputs[0] != entry_.inputs[0].tensor) continue;
      const std::optional<QuantParams> qparams = qparams_of(subgraph_.tensors[op.outputs[0]]);
      if (!qparams || bits_per_element(subgraph_.tensors[op.outputs[0]].type) != 8) continue;
      const auto distance = [&](const UsualRange& usual) {
        const double apart = std::abs(usual.black - qparams->span().low) + std::abs(usual.white - qparams->span().high);
        return applies(usual.range) ? apart / std::sqrt(usual.white - usual.black) : INFINITY;
      };
      return std::ranges::min(usual_ranges, {}, distance).range;
    }
    return std::nullopt;
  }

  // Trained layers give results of the order of 1. Whatever scaling the graph does itself counts too.
  PictureRange from_first_layer() const {
    const Operator* layer = first_layer();
    if (layer == nullptr) return PictureRange::Bytes;
    const LayerClues clues = read_layer(model_, subgraph_, *layer);
    const double at_zero = mean_of(on_flat_picture(layer->inputs[0], 0));
    const double slope = std::abs(mean_of(on_flat_picture(layer->inputs[0], 1)) - at_zero);
    // Pixels deviate by a quarter of their range, and results by about a half. 16 is half-way from 1 to 255.
    if (!(clues.length * slope / 4 > 0.5 / 16)) return PictureRange::Bytes;
    if (!clues.wants_negative || at_zero < 0) return PictureRange::Unit;
    // Only PyTorch puts the channels first.
    return layout_.channels_first && applies(PictureRange::Torchvision) ? PictureRange::Torchvision
                                                                        : PictureRange::Signed;
  }

  // A classifier without normalization layers may have learned bytes with ordinary weights. Its logits then hardly
  // tell a picture in any other range from a black one.
  bool responds_only_to_bytes(PictureRange other) const {
    const Tail tail = read_tail(model_, entry_);
    if (!tail.is_plain_head || ending_of(model_, entry_) == Ending::Nothing) return false;
    const int logits = subgraph_.operators[tail.source].outputs[0];
    const std::vector<double> on_black = on_flat_picture(logits, 0);
    const auto response = [&](PictureRange range) {
      double largest = 0;
      watch(logits, preprocessing_of(range), watched_samples, [&](Index, std::span<const float> values) {
        for (std::size_t i = 0; i < values.size(); ++i) largest = std::max(largest, std::abs(values[i] - on_black[i]));
      });
      return largest;
    };
    return response(other) < 0.5 && response(PictureRange::Bytes) > 2;
  }

  SampleErrors errors_with(PictureRange range, Evidence evidence) const {
    const auto measure = evidence == Evidence::Embeddings ? held_out_errors : output_errors;
    return measure(model_, entry_, data_with(preprocessing_of(range)), tried_samples, settings_);
  }

 private:
  // Null if a layer of another kind comes first.
  const Operator* first_layer() const {
    const std::vector<bool> needed = needed_operators(subgraph_, tensors_of(entry_.outputs));
    std::vector<bool> has_pixels(subgraph_.tensors.size());
    has_pixels[entry_.inputs[0].tensor] = true;
    const std::vector<int> sources = stored_sources(model_, subgraph_);
    for (std::size_t index = 0; index < needed.size(); ++index) {
      const Operator& op = subgraph_.operators[index];
      const auto is_pixels = [&](int tensor) { return tensor >= 0 && has_pixels[tensor]; };
      if (!needed[index] || std::ranges::none_of(op.inputs, is_pixels)) continue;
      if (is_one_of(model_.type_of(op), {"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"})) {
        const auto is_stored = [&](int tensor) {
          return tensor < 0 || !model_.data_of(subgraph_.tensors[sources[tensor]]).empty();
        };
        return std::all_of(op.inputs.begin() + 1, op.inputs.end(), is_stored) ? &op : nullptr;
      }
      for (const int output : op.outputs) has_pixels[output] = true;
    }
    return nullptr;
  }

  std::shared_ptr<const Dataset> data_with(const Preprocessing& preprocessing) const {
    return std::make_shared<Dataset>(prepared_.data->with_preprocessing(preprocessing));
  }

  void watch(int tensor, const Preprocessing& preprocessing, Index samples, const SampleVisitor& visit) const {
    watch_tensor(model_, entry_, tensor, data_with(preprocessing), samples, settings_, visit);
  }

  std::vector<double> on_flat_picture(int tensor, double value) const {
    std::vector<double> result;
    watch(tensor, {.rescale = Rescale{0, value}}, 1,
          [&](Index, std::span<const float> values) { result.assign(values.begin(), values.end()); });
    return result;
  }

  const Prepared& prepared_;
  const Model& model_;
  const Entry& entry_;
  const Subgraph& subgraph_;
  const RunSettings& settings_;
  ImageLayout layout_;
};

bool lacks_picture_range(const Prepared& prepared) {
  return prepared.data && prepared.data->has_plain_pictures() && is_float(prepared.entry.inputs[0].type);
}

PictureRange find_picture_range(const Prepared& prepared, const RunSettings& settings, Evidence evidence,
                                bool will_train) {
  if (settings.picture_range) return *settings.picture_range;
  const RangeSearch search(prepared, settings);
  if (const auto stated = search.from_input_scale()) return *stated;
  PictureRange likely = search.from_first_layer();
  // An untrained model responds in the same way, and learns better from small numbers.
  if (!will_train && likely != PictureRange::Bytes && search.responds_only_to_bytes(likely)) {
    likely = PictureRange::Bytes;
  }
  if (evidence == Evidence::Nothing) return likely;

  const SampleErrors of_likely = search.errors_with(likely, evidence);
  PictureRange best = likely;
  double least_error = INFINITY;
  for (const UsualRange& usual : usual_ranges) {
    if (usual.range == likely || !search.applies(usual.range)) continue;
    const SampleErrors errors = search.errors_with(usual.range, evidence);
    if (!errors.are_clearly_fewer_than(of_likely) || errors.mean() >= least_error) continue;
    best = usual.range;
    least_error = errors.mean();
  }
  return best;
}

void adopt_picture_range(Prepared& prepared, PictureRange range, const RunSettings& settings) {
  prepared.picture_range = range;
  prepared.data = std::make_shared<Dataset>(prepared.data->with_preprocessing(preprocessing_of(range)));
  if (settings.on_picture_range) settings.on_picture_range(range);
}

Evidence evidence_of_outputs(const Prepared& prepared) {
  const bool has_targets = !prepared.entry.outputs.empty() && prepared.data->target_kind(0) != TargetKind::None;
  return has_targets && prepared.entry.outputs[0].takes_reals() ? Evidence::Outputs : Evidence::Nothing;
}

}  // namespace

Prepared with_picture_range(Prepared prepared, const RunSettings& settings) {
  if (!lacks_picture_range(prepared)) return prepared;
  adopt_picture_range(prepared, find_picture_range(prepared, settings, evidence_of_outputs(prepared), false), settings);
  return prepared;
}

Prepared with_picture_range_to_train(Prepared prepared, const TrainSettings& settings) {
  if (!lacks_picture_range(prepared)) return prepared;
  Evidence evidence = settings.new_head || settings.add_classes ? Evidence::Nothing : evidence_of_outputs(prepared);
  if (settings.new_head && can_fit_head(prepared.model, prepared.entry, *prepared.data)) {
    evidence = Evidence::Embeddings;
  }
  std::array range{find_picture_range(prepared, settings.run, evidence, true)};
  settings.run.cluster->follow_leader(std::as_writable_bytes(std::span(range)));
  adopt_picture_range(prepared, range[0], settings.run);
  return prepared;
}

Preprocessing preprocessing_of(PictureRange range) {
  switch (range) {
    case PictureRange::Bytes: return {.rescale = Rescale{}};
    case PictureRange::Unit: return {.rescale = Rescale{1.0 / 255}};
    case PictureRange::Signed: return {.rescale = Rescale{1 / 127.5, -1}};
    case PictureRange::Torchvision: break;
  }
  return {.rescale = Rescale{1.0 / 255}, .mean = {0.485, 0.456, 0.406}, .deviation = {0.229, 0.224, 0.225}};
}

std::string_view name_of(PictureRange range) {
  return std::ranges::find(usual_ranges, range, &UsualRange::range)->name;
}

std::optional<PictureRange> picture_range_named(std::string_view name) {
  const auto* found = std::ranges::find(usual_ranges, name, &UsualRange::name);
  return found == usual_ranges.end() ? std::nullopt : std::optional(found->range);
}

}  // namespace circlet
