#include "validate/runtimes/scale_conditions.h"

#include <algorithm>
#include <cmath>

#include "ops/operator.h"

namespace circlet::profiles {
namespace {

std::optional<QuantParams> qparams_at(const Site& site, int operand) {
  const Tensor* tensor = site.find(operand);
  return tensor != nullptr && is_coarse(*tensor) ? qparams_of(*tensor) : std::nullopt;
}

// 0 for an operand without scales.
double largest_scale(const Site& site, int operand) {
  const Tensor* tensor = site.find(operand);
  return tensor != nullptr && tensor->quantization && tensor->quantized()
             ? std::ranges::max(tensor->quantization->scale)
             : 0;
}

std::string unlike_qparams(int operand, const QuantParams& found, const QuantParams& output) {
  return fmt::format("needs input {} to have the output's scale {} and zero point {}, found {} and {}", operand,
                     output.scale, output.zero_point, found.scale, found.zero_point);
}

// What the kernel's results are in steps of, before it rescales them.
double working_scale(const Site& site) {
  const std::string& type = site.model.type_of(site.op);
  if (const auto& layer = quantization_facts(type).layer)
    return largest_scale(site, layer->input) * largest_scale(site, 1);
  if (is_listed("BATCH_MATMUL MUL", type)) return largest_scale(site, 0) * largest_scale(site, 1);
  const double coarser = std::max(largest_scale(site, 0), largest_scale(site, 1));
  return type == "SQUARED_DIFFERENCE" ? coarser * coarser : coarser;
}

}  // namespace

Test qparams_near_result(int operand, double tolerance) {
  return [=](const Site& site) -> std::string {
    const std::optional<QuantParams> input = qparams_at(site, operand), output = qparams_at(site, result);
    if (!input || !output) return {};
    const bool is_near = input->zero_point == output->zero_point && std::abs(input->scale - output->scale) <= tolerance;
    return is_near ? "" : unlike_qparams(operand, *input, *output);
  };
}

Message inputs_have_result_qparams(const Site& site) {
  for (int operand = 0; operand < std::ssize(site.op.inputs); ++operand) {
    if (Message fault = qparams_near_result(operand, 0)(site); !fault.empty()) return fault;
  }
  return {};
}

std::string codes_mean_the_same(const Site& site) {
  const std::optional<QuantParams> input = qparams_at(site, 0), output = qparams_at(site, result);
  if (!input || !output) return {};
  const auto agree = [&](Index code) {
    return std::abs(input->real(code) - output->real(code)) <= 1.001F * output->scale;
  };
  return agree(input->codes.least) && agree(input->codes.most) ? "" : unlike_qparams(0, *input, *output);
}

std::string has_fixed_result_qparams(const Site& site) {
  const std::string& type = site.model.type_of(site.op);
  const std::optional<QuantParams> found = qparams_at(site, result);
  if (!found) return {};
  const bool is_wide = site.find(result)->type == TensorType::Int16;
  // A softmax from 8 bits to 16 has a scale of its own.
  if (is_wide && site.find(0) != nullptr && site.find(0)->type != TensorType::Int16) return {};
  const std::optional<QuantParams> fixed =
      is_wide ? QuantParams{fixed_int16_scale, 0} : quantization_facts(type).fixed_qparams(site.find(result)->type);
  const bool is_exact = !is_wide && is_listed("LOG_SOFTMAX SOFTMAX", type);
  if (!fixed ||
      (found->zero_point == fixed->zero_point && std::abs(found->scale / fixed->scale - 1) <= (is_exact  ? 0
                                                                                               : is_wide ? 1e-3
                                                                                                         : 5e-3))) {
    return {};
  }
  return fmt::format("needs the output to have the scale {} and the zero point {}, found {} and {}", fixed->scale,
                     fixed->zero_point, found->scale, found->zero_point);
}

std::string has_symmetric_int16(const Site& site) {
  for (int operand = result; operand < std::ssize(site.op.inputs); ++operand) {
    const std::optional<QuantParams> qparams = qparams_at(site, operand);
    if (qparams && qparams->zero_point != 0 && site.find(operand)->type == TensorType::Int16) {
      return fmt::format("needs INT16 operands to have the zero point 0, found {}", qparams->zero_point);
    }
  }
  return {};
}

std::string has_symmetric_weights(const Site& site) {
  const Tensor* weights = site.find(1);
  if (weights == nullptr || weights->type != TensorType::Int8 || !weights->quantization) return {};
  for (const Index zero_point : weights->quantization->zero_point) {
    if (zero_point != 0) return fmt::format("needs the weights to have the zero point 0, found {}", zero_point);
  }
  return {};
}

std::string bias_scale_fits(const Site& site) {
  const std::optional<QuantParams> input = qparams_at(site, 0), weights = qparams_at(site, 1),
                                   output = qparams_at(site, result);
  if (!input || !weights || !output || site.find(2) == nullptr) return {};
  const double expected = static_cast<double>(input->scale) * weights->scale, found = largest_scale(site, 2);
  if (std::abs(found - expected) <= 0.02 * output->scale) return {};
  return fmt::format("needs the bias to have the scale {:g}, the input's times the weights', found {:g}", expected,
                     found);
}

Test input_scale_between(double least, double most) {
  return [=](const Site& site) -> std::string {
    const std::optional<QuantParams> input = qparams_at(site, 0);
    if (!input) return {};
    const bool has_beta = site.op.options.find("beta") != nullptr;
    const double scale = input->scale * (has_beta ? site.op.options.real("beta") : 1);
    if (scale > least && scale < most) return {};
    return fmt::format("needs the scale of input 0{} to be {} {:g}, found {:g}", has_beta ? " times beta" : "",
                       scale > least ? "below" : "above", scale > least ? most : least, scale);
  };
}

Test rescales_by_less_than(double most) {
  return [=](const Site& site) -> std::string {
    const std::optional<QuantParams> output = qparams_at(site, result);
    const double working = working_scale(site);
    if (!output || working < most * output->scale) return {};
    return fmt::format("needs the output's scale to be above {:g} for these inputs, found {:g}", working / most,
                       output->scale);
  };
}

}  // namespace circlet::profiles
