#include "edit/replace_predictors.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <set>

#include "base/limits.h"
#include "base/one_of.h"
#include "base/strided.h"
#include "edit/axis_cuts.h"
#include "edit/find_detector.h"
#include "edit/fresh_values.h"
#include "edit/operands.h"
#include "edit/shape_mending.h"
#include "format/flatbuffer/custom_options.h"
#include "ops/checks.h"
#include "ops/registry.h"
#include "quantize/scheme/bias_scales.h"
#include "quantize/scheme/real_values.h"
#include "quantize/simulate/normalize.h"
#include "select/parameters.h"

namespace circlet {
namespace {

class PredictorSurgery {
 public:
  PredictorSurgery(Model& model, const ClassTrace& trace, std::span<const NewScore> scores, std::uint64_t seed)
      : old_model_(model),
        old_(old_model_.subgraphs[trace.subgraph]),
        old_sources_(trained_sources(old_model_, old_)),
        model_(model),
        subgraph_(model.subgraphs[trace.subgraph]),
        trace_(trace),
        axes_(trace.axes),
        scores_(scores),
        random_(seed) {}

  void run() {
    for (int index = 0; index < std::ssize(subgraph_.operators); ++index) {
      const auto predictor = std::ranges::find(trace_.predictors, index, &Predictor::op);
      const auto is_affected = [&](int input) { return axes_.contains(input) || changed_.contains(input); };
      const bool predicts = predictor != trace_.predictors.end();
      if (!predicts && std::ranges::none_of(old_.operators[index].inputs, is_affected)) continue;
      try {
        predicts ? renew(*predictor) : mend(index);
      } catch (const Error& error) {
        if (error.code() == Code::LimitExceeded) throw;
        fail(Code::NoHead, "{} does not fit {} scores in place of {}: {}",
             operator_label(model_, trace_.subgraph, index), scores_.size(), trace_.classes, error.message());
      }
    }
  }

 private:
  // Given what the old class has in that place, which for a fresh score is the last class.
  using Start = std::function<float(const NewScore&, float)>;

  Index growth() const { return std::ssize(scores_) - trace_.classes; }

  // Where a border between the elements of an axis goes.
  Index moved(const ClassAxis& place, Index border) const {
    const Index blocks = border / (place.period * place.run) + (place.class_at(border) >= trace_.classes ? 1 : 0);
    return border + blocks * growth() * place.run;
  }

  // The constant that an operator had, with the new classes along this axis.
  void renew_operand(int index, int position, const ClassAxis& place, const Start& start) {
    const Tensor& stored = old_.tensors[old_sources_[old_.operators[index].inputs[position]]];
    Shape shape = stored.shape;
    const Index old_size = shape[place.axis], size = moved(place, old_size), inner = dense_strides(shape)[place.axis];
    shape[place.axis] = size;
    if (element_count(shape) > limits::head_weights) {
      fail(Code::LimitExceeded, "a predictor of {} units has more than {} weights", size, limits::head_weights);
    }
    const std::vector<float> old = dense_reals(old_model_, old_, stored);
    const ClassAxis now{place.axis, place.period + growth(), place.first, place.run};
    std::vector<float> values(element_count(shape));
    for (Index row = 0; row < std::ssize(values) / inner; ++row) {
      const Index at = row % size, own = now.class_at(at);
      const bool is_class = own >= 0 && own < std::ssize(scores_);
      Index from = own < 0 ? own : own - growth();
      if (is_class) from = scores_[own].like == NewScore::fresh ? trace_.classes - 1 : scores_[own].like;
      const Index old_at = (at / (now.period * now.run) * place.period + place.first + from) * now.run + at % now.run;
      for (Index i = 0; i < inner; ++i) {
        const float value = old[(row / size * old_size + old_at) * inner + i];
        values[row * inner + i] = is_class ? start(scores_[own], value) : value;
      }
    }
    set_constant_operand(model_, trace_.subgraph, index, position, shape, std::move(values));
  }

  // Levels that shared a constant go on doing so. An integer bias follows its own layer's input.
  void renew_shared(const Predictor& predictor, int position, const ClassAxis& place, const Start& start) {
    if (renewed_.contains({predictor.op, position})) return;
    const auto source_of = [&](const Predictor& layer) {
      const std::vector<int>& inputs = old_.operators[layer.op].inputs;
      return position == 1 || position == layer.bias ? old_sources_[inputs[position]] : -1;
    };
    std::vector<int> sharers;
    for (const Predictor& other : trace_.predictors) {
      if (other.op > predictor.op && source_of(other) == source_of(predictor) &&
          other.bias_share == predictor.bias_share && place_of(other) == place_of(predictor) &&
          (position == 1 || !is_integer(old_.tensors[source_of(other)].type))) {
        sharers.push_back(other.op);
      }
    }
    // Hidden from the count of readers, so that the constant changes in place if only they read it.
    for (const int other : sharers) subgraph_.operators[other].inputs[position] = -1;
    renew_operand(predictor.op, position, place, start);
    const int operand = subgraph_.operators[predictor.op].inputs[position];
    const bool is_in_place = operand == old_.operators[predictor.op].inputs[position];
    for (const int other : sharers) {
      subgraph_.operators[other].inputs[position] = is_in_place ? old_.operators[other].inputs[position] : operand;
      renewed_.emplace(other, position);
    }
  }

  ClassAxis place_of(const Predictor& predictor) const { return axes_.at(old_.operators[predictor.op].outputs[0]); }

  // A bias of integers has the weights' scale times the input's, so finer weights would overflow it.
  double weight_bound(const Predictor& predictor, const NewScore& score) const {
    const Operator& op = old_.operators[predictor.op];
    const Shape& weights = old_.tensors[old_sources_[op.inputs[1]]].shape;
    const Index fan_in = element_count(weights) / weights[predictor.units_axis];
    const double bound = score.spread / std::sqrt(fan_in);
    const std::optional<WeightedLayer>& layer = quantization_facts(model_, op).layer;
    const auto input = layer ? qparams_of(old_.tensors[op.inputs[layer->input]]) : std::nullopt;
    if (!input || predictor.bias < 0 || old_.tensors[op.inputs[predictor.bias]].type != TensorType::Int32) return bound;
    constexpr float roomy_logit = 16, codes = 255;
    return std::max<double>(bound, codes * least_weight_scale(roomy_logit, input->scale));
  }

  void renew(const Predictor& predictor) {
    std::vector<double> bounds;
    bounds.reserve(scores_.size());
    for (const NewScore& score : scores_) bounds.push_back(weight_bound(predictor, score));
    ClassAxis place = place_of(predictor);
    const int output = old_.operators[predictor.op].outputs[0];
    place.axis = predictor.units_axis;
    renew_shared(predictor, 1, place, [&](const NewScore& score, float old) {
      if (score.like != NewScore::fresh || predictor.is_filter) return old;
      return static_cast<float>(draw_signed_fraction(random_) * bounds[&score - scores_.data()]);
    });
    if (predictor.bias >= 0) {
      place.axis = static_cast<int>(
                       old_.tensors[old_sources_[old_.operators[predictor.op].inputs[predictor.bias]]].shape.size()) -
                   1;
      require(place.axis >= 0, Code::NoHead, "its bias is a scalar");
      renew_shared(predictor, predictor.bias, place, [&](const NewScore& score, float old) {
        return (score.like == NewScore::fresh ? 0 : old) + predictor.bias_share * score.offset;
      });
    }
    follow_place(output);
    if (model_.type_of(subgraph_.operators[predictor.op]) == "TRANSPOSE_CONV") {
      set_stated_size(model_, trace_.subgraph, predictor.op, 0, 3, subgraph_.tensors[output].shape.back());
    }
  }

  void mend(int index) {
    const Operator& op = old_.operators[index];
    const std::string& type = model_.type_of(op);
    if (model_.operator_codes[op.code].custom_code == post_processing_code) return mend_post_processing(index);
    if (is_one_of(type, {"ADD", "DIV", "MUL", "SUB"})) mend_scale_or_offset(index);
    if (growth() == 0) return;
    require(index != trace_.transposing_reshape, Code::NoHead,
            "it stands for a TRANSPOSE, which only one class allows");
    if (const auto operand = cut_operand(model_, op); operand && axes_.contains(op.inputs[*operand])) {
      const ClassAxis place = axes_.at(op.inputs[*operand]);
      move_cuts(model_, trace_.subgraph, index, place.axis, old_.tensors[op.inputs[*operand]].shape[place.axis],
                [&](Index border) { return moved(place, border); });
    }
    if (type == "RESHAPE") return mend_reshape(index);
    if (op.outputs.size() == 1 && axes_.contains(op.outputs[0]) && type != "SQUEEZE")
      return follow_place(op.outputs[0]);
    try {
      const std::vector<std::optional<Shape>> shapes = inferred_shapes(model_, trace_.subgraph, index);
      for (std::size_t position = 0; position < shapes.size(); ++position) {
        if (shapes[position]) adopt_shape(op, op.outputs[position], *shapes[position]);
      }
    } catch (const ShapeDependsOnData&) {
      // The file's own shapes for these are only placeholders.
      return;
    }
  }

  void mend_post_processing(int index) {
    Bytes& options = subgraph_.operators[index].custom_options;
    if (growth() == 0 || !changed_.contains(old_.operators[index].inputs[1])) return;
    const Index classes = read_flex_options(options, {{"num_classes"}}).integer("num_classes");
    options = with_flex_integer(options, "num_classes", classes + growth());
  }

  // One for each class starts as one that changes nothing.
  void mend_scale_or_offset(int index) {
    const Operator& op = old_.operators[index];
    const float neutral = neutral_operand(model_.type_of(op));
    for (int position = 0; position < 2; ++position) {
      const Tensor& stored = old_.tensors[old_sources_[op.inputs[position]]];
      const int other = op.inputs[1 - position];
      if (old_model_.data_of(stored).empty() || !axes_.contains(other)) continue;
      ClassAxis place = axes_.at(other);
      const Index size = old_.tensors[other].shape[place.axis];
      place.axis += static_cast<int>(std::ssize(stored.shape) - std::ssize(old_.tensors[other].shape));
      if (place.axis < 0 || size == 1 || stored.shape[place.axis] != size) continue;
      renew_operand(index, position, place,
                    [&](const NewScore& score, float old) { return score.like == NewScore::fresh ? neutral : old; });
    }
  }

  void mend_reshape(int index) {
    const int input = old_.operators[index].inputs[0], output = old_.operators[index].outputs[0];
    if (!axes_.contains(output)) {
      const auto place = axes_.contains(input)
                             ? after_reshape(old_.tensors[input].shape, axes_.at(input), old_.tensors[output].shape)
                             : std::nullopt;
      if (!place) fail(Code::NoHead, "no axis of its shape holds the classes");
      axes_[output] = *place;
    }
    follow_place(output);
    const int axis = axes_.at(output).axis;
    set_reshaped_size(model_, trace_.subgraph, index, axis, subgraph_.tensors[output].shape[axis]);
  }

  void follow_place(int tensor) {
    const ClassAxis& place = axes_.at(tensor);
    Shape shape = old_.tensors[tensor].shape;
    shape[place.axis] = moved(place, shape[place.axis]);
    set_shape(tensor, shape);
  }

  // Off the traced way, an axis that grows as an input's does holds the same classes.
  void adopt_shape(const Operator& op, int tensor, const Shape& shape) {
    const Shape& before = old_.tensors[tensor].shape;
    if (before.size() != shape.size()) return;
    set_shape(tensor, shape);
    const auto axis = static_cast<int>(std::ranges::mismatch(before, shape).in1 - before.begin());
    for (const int input : op.inputs) {
      if (axis == std::ssize(shape) || !axes_.contains(input)) continue;
      ClassAxis place = axes_.at(input);
      if (old_.tensors[input].shape[place.axis] != before[axis]) continue;
      place.axis = axis;
      axes_.try_emplace(tensor, place);
    }
  }

  void set_shape(int tensor, const Shape& shape) {
    if (old_.tensors[tensor].shape == shape) return;
    changed_.insert(tensor);
    reshape_tensor(subgraph_.tensors[tensor], shape);
  }

  const Model old_model_;
  const Subgraph& old_;
  std::vector<int> old_sources_;
  Model& model_;
  Subgraph& subgraph_;
  const ClassTrace& trace_;
  std::map<int, ClassAxis> axes_;  // in the old shapes; the trace's, and those of what is computed from them
  std::span<const NewScore> scores_;
  std::mt19937_64 random_;
  std::set<int> changed_;                  // the tensors whose shape is new
  std::set<std::pair<int, int>> renewed_;  // operators, with the position of an operand that they share
};

}  // namespace

void replace_predictors(Model& model, const ClassTrace& trace, std::span<const NewScore> scores, std::uint64_t seed) {
  normalize_quantization(model);
  PredictorSurgery(model, trace, scores, seed).run();
  declare_decoded_shapes(model);
  redeclare_unsigned(model);
}

}  // namespace circlet
