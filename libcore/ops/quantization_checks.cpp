#include "ops/quantization_checks.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace circlet {
namespace {

using Finding = std::optional<Diagnostic>;

template <class... Args>
Diagnostic bad(const Operand& operand, fmt::format_string<Args...> format, Args&&... args) {
  return {Code::BadQuantization, operand.label() + " " + fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Diagnostic odd(const Operand& operand, fmt::format_string<Args...> format, Args&&... args) {
  return {Code::OddQuantization, bad(operand, format, std::forward<Args>(args)...).message, {}, Severity::Warning};
}

// Blockwise and custom schemes keep their scales elsewhere.
const Quantization* affine(const Operand& operand) {
  const std::optional<Quantization>& quantization = operand.tensor.quantization;
  return quantization && operand.tensor.quantized() && quantization->details.table.empty() ? &*quantization : nullptr;
}

const Quantization* per_tensor(const Operand& operand) {
  const Quantization* quantization = affine(operand);
  return quantization != nullptr && quantization->scale.size() == 1 ? quantization : nullptr;
}

bool is_close(double a, double b) { return std::abs(a - b) <= 1e-3 * std::max(a, b); }

Finding check_values(const Operand& operand, const Quantization& q) {
  if (q.zero_point.size() != q.scale.size() && q.zero_point.size() != 1) {
    return bad(operand, "has {} zero points; expected one a scale, {}", q.zero_point.size(), q.scale.size());
  }
  for (const float scale : q.scale) {
    if (!std::isfinite(scale) || scale <= 0)
      return bad(operand, "has the scale {}; expected a finite one above 0", scale);
  }
  const auto [least, most] = code_range(operand.type());
  const auto [lowest, highest] = std::ranges::minmax(q.zero_point);
  if (lowest >= least && highest <= most) return {};
  const std::string fault = fmt::format("has the zero point {}; expected one from {} to {} for {}",
                                        lowest < least ? lowest : highest, least, most, to_string(operand.type()));
  // Some writers mix up signed and unsigned zero points, and runtimes run their files.
  const bool fits_other_sign = lowest >= -(most - least + 1) / 2 && highest <= most - least;
  return fits_other_sign ? odd(operand, "{}", fault) : bad(operand, "{}", fault);
}

Finding check_channels(const Operand& operand, const Quantization& q) {
  const Shape& shape = operand.tensor.shape;
  const Index scales = std::ssize(q.scale), axis = q.quantized_dimension;
  const bool has_axis = axis >= 0 && axis < std::ssize(shape);
  if (!has_axis && (axis != 0 || scales > 1)) {
    // Older converters give a bias the axis of its filter.
    const bool is_clear = scales == 1 || shape == Shape{scales};
    if (is_clear) return odd(operand, "has quantized_dimension {}; expected an axis of {}", axis, to_string(shape));
    return bad(operand, "has {} scales along dimension {}; expected an axis of {}", scales, axis, to_string(shape));
  }
  if (scales > 1 && shape[axis] != scales) {
    return bad(operand, "has {} scales; expected 1, or {} for dimension {} of {}", scales, shape[axis], axis,
               to_string(shape));
  }
  if (q.zero_point.size() < q.scale.size()) return odd(operand, "has 1 zero point; expected one a scale, {}", scales);
  return {};
}

Finding check_weights(const Operand& weights, const WeightedLayer& layer) {
  const Quantization* q = affine(weights);
  if (q == nullptr) return {};
  if (q->scale.size() > 1 && q->quantized_dimension != layer.channel_axis) {
    return odd(weights, "has quantized_dimension {}; expected {}, the output channels", q->quantized_dimension,
               layer.channel_axis);
  }
  const auto zero = std::ranges::find_if(q->zero_point, [](Index value) { return value != 0; });
  if (zero == q->zero_point.end() || code_range(weights.type()).least == 0) return {};
  return odd(weights, "has the zero point {}; expected 0 for signed weights", *zero);
}

Finding check_bias(const Operand& bias, const Operand& input, const Operand& weights, bool first_channel_only) {
  const Quantization *b = affine(bias), *x = per_tensor(input), *w = affine(weights);
  if (b == nullptr || x == nullptr || w == nullptr) return {};
  if (b->scale.size() != w->scale.size()) {
    return odd(bias, "has {} scales; expected {}, as the weights have", b->scale.size(), w->scale.size());
  }
  for (std::size_t channel = 0; channel < (first_channel_only ? 1 : b->scale.size()); ++channel) {
    const double expected = static_cast<double>(x->scale[0]) * w->scale[channel];
    if (is_close(b->scale[channel], expected)) continue;
    return odd(bias, "has the scale {:g} for channel {}; expected {:g}, the input's times the weights'",
               b->scale[channel], channel, expected);
  }
  return {};
}

Finding check_range(const Operand& operand, double scale, Index zero, std::string_view why) {
  const Quantization* q = per_tensor(operand);
  if (q == nullptr || (is_close(q->scale[0], scale) && q->zero_point[0] == zero)) return {};
  return odd(operand, "has the scale {:g} and the zero point {}; expected {:g} and {}, {}", q->scale[0],
             q->zero_point[0], scale, zero, why);
}

Finding check_ties(const Op& op, const QuantizationFacts& facts) {
  const Tie* tie = op.output_count() > 0 ? facts.tie_into(op.output().type()) : nullptr;
  if (tie == nullptr || (tie->rescales_uint8 && op.output().type() == TensorType::UInt8)) return {};
  const Quantization* result = per_tensor(op.output());
  for (int i = 0; result != nullptr && i < op.input_count(); ++i) {
    if (!tie->inputs.contains(i) || !op.has_input(i)) continue;
    Finding found = check_range(op.input(i), result->scale[0], result->zero_point[0], "as the output has");
    if (found) return found;
  }
  return {};
}

// These work on plain integers or on quantized ones, but not on a mixture.
bool combines_elements(Formula formula) {
  using enum Formula;
  return formula == Sum || formula == Product || formula == Quotient || formula == SquaredDifference;
}

Finding check_all_have_scales(const Op& op) {
  const Operand operands[] = {op.input(0), op.input(1), op.output()};
  const auto has_scale = [](const Operand& operand) { return operand.tensor.quantized(); };
  const Operand *with = std::ranges::find_if(operands, has_scale),
                *without = std::ranges::find_if_not(operands, has_scale);
  if (with == std::end(operands) || without == std::end(operands) || !is_coarse(with->tensor)) return {};
  return bad(*without, "has no scale; expected one, as {} has", with->label());
}

}  // namespace

std::vector<Diagnostic> QuantizationChecks::check_operands(const Op& op) {
  std::vector<Diagnostic> found;
  const auto check = [&](const Operand& operand, int tensor) {
    const Quantization* quantization = affine(operand);
    if (quantization == nullptr || std::exchange(states_[tensor].checked, true)) return;
    Finding finding = check_values(operand, *quantization);
    if (!finding || finding->severity == Severity::Warning) {
      if (Finding channels = check_channels(operand, *quantization)) finding = std::move(channels);
    }
    if (!finding) return;
    states_[tensor].faulty = finding->severity == Severity::Error;
    found.emplace_back(std::move(*finding)).place.tensor = tensor;
  };
  for (int i = 0; i < op.input_count(); ++i) {
    if (op.has_input(i)) check(op.input(i), op.file_operator().inputs[i]);
  }
  for (int i = 0; i < op.output_count(); ++i) check(op.output(i), op.file_operator().outputs[i]);
  return found;
}

std::vector<Diagnostic> QuantizationChecks::check_relations(const Op& op) {
  const Operator& file_op = op.file_operator();
  const auto is_faulty = [&](int tensor) { return tensor >= 0 && states_[tensor].faulty; };
  if (std::ranges::any_of(file_op.inputs, is_faulty) || std::ranges::any_of(file_op.outputs, is_faulty)) return {};

  std::vector<Diagnostic> found;
  const auto add = [&](Finding finding) {
    if (finding) found.push_back(std::move(*finding));
  };
  const auto is_new = [&](int position) {
    return op.has_input(position) && !std::exchange(states_[file_op.inputs[position]].checked_in_layer, true);
  };
  const QuantizationFacts& facts = quantization_facts(op);
  if (const auto& layer = facts.layer) {
    if (is_new(1)) add(check_weights(op.input(1), *layer));
    // A shared bias has one scale, which may fit only its first layer. One channel shows that.
    if (op.has_input(layer->bias)) {
      add(check_bias(op.input(layer->bias), op.input(layer->input), op.input(1), !is_new(layer->bias)));
    }
  }
  if (const auto qparams = op.output_count() > 0 ? facts.fixed_qparams(op.output().type()) : std::nullopt) {
    add(check_range(op.output(), qparams->scale, qparams->zero_point, "which are fixed for this operator"));
  }
  if (combines_elements(facts.formula)) add(check_all_have_scales(op));
  add(check_ties(op, facts));
  return found;
}

}  // namespace circlet
