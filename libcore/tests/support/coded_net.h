// Builds small models of 8-bit layers with seeded weights.
#pragma once

#include <random>

#include "support/model_builder.h"

namespace circlet::test {

// Its operators are quantized ones, or else float ones between DEQUANTIZE and QUANTIZE.
struct CodedNet : ModelBuilder {
  CodedNet(TensorType codes, bool in_floats) : type(codes), computes_in_floats(in_floats) {}

  Quantization scaled(float scale, Index zero) const {
    return {.scale = {scale}, .zero_point = {zero + (type == TensorType::UInt8 ? 128 : 0)}};
  }
  NdArray drawn(const Shape& shape, Index least, Index most, double step = 1) {
    return map(filled(shape),
               [&](double) { return step * static_cast<double>(std::uniform_int_distribution(least, most)(dice)); });
  }
  int coded_input(const Shape& shape) {
    const int x = input(shape, type);
    tensor(x).quantization = scaled(0.125F, -9);
    return x;
  }

  int apply(const std::string& name, std::vector<int> operands, const Options& options, const Quantization& result) {
    if (!computes_in_floats) return op(name, operands, options, {{}, {}, result});
    for (int& operand : operands) {
      if (tensor(operand).quantized() && tensor(operand).type != TensorType::Int32) {
        operand = op("DEQUANTIZE", {operand}, {}, {TensorType::Float32});
      }
    }
    return op("QUANTIZE", {op(name, operands, options)}, {}, {type, {}, result});
  }

  // The scales are powers of two, so that floats are exact too.
  int layer(const std::string& name, int x, const Shape& shape, int axis, const Options& options, float scale) {
    const bool is_signed = type == TensorType::Int8;
    weights = has_nibbles ? constant(drawn(shape, -8, 7), TensorType::Int4)
                          : constant(is_signed ? drawn(shape, -127, 127) : drawn(shape, 0, 255), type);
    Quantization steps{.quantized_dimension = axis};
    for (Index unit = 0; unit < (is_signed ? shape[axis] : 1); ++unit) {
      steps.scale.push_back((unit % 2 == 0 ? 0x1p-8F : 0x1p-9F) * (has_nibbles ? 16.0F : 1.0F));
      steps.zero_point.push_back(is_signed ? 0 : 119);
    }
    tensor(weights).quantization = steps;
    NdArray sums = drawn({shape[axis]}, -3000, 3000);
    for (float& each : steps.scale) each *= tensor(x).quantization->scale[0];
    for (Index unit = 0; computes_in_floats && unit < shape[axis]; ++unit) {
      sums.values[unit] *= steps.scale[unit % steps.scale.size()];
    }
    const int bias = constant(sums, computes_in_floats ? TensorType::Float32 : TensorType::Int32);
    if (!computes_in_floats)
      tensor(bias).quantization = {.scale = steps.scale, .zero_point = Shape(steps.scale.size())};
    return apply(name, {x, weights, bias}, options, scaled(scale, -20));
  }

  TensorType type;
  bool computes_in_floats;
  bool has_nibbles = false;  // the weights of an INT8 net have 4 bits
  int weights = -1;          // of the last layer
  std::mt19937 dice{1};
};

inline Options sliding(const char* table, int stride, int activation) {
  return {table, {{"stride_h", stride}, {"stride_w", stride}, {"fused_activation_function", activation}}};
}

inline Options pooling(int size) {
  return {"Pool2DOptions",
          {{"stride_h", 1}, {"stride_w", 1}, {"filter_height", size}, {"filter_width", size}, {"padding", 1}}};
}

// Returns the weights of its last layer.
inline int build_coded_net(CodedNet& net) {
  const int first =
      net.layer("CONV_2D", net.coded_input({1, 12, 10, 3}), {20, 3, 3, 3}, 0, sliding("Conv2DOptions", 2, 1), 0.25F);
  const int second =
      net.layer("DEPTHWISE_CONV_2D", first, {1, 3, 3, 20}, 3, sliding("DepthwiseConv2DOptions", 1, 3), 0.25F);
  int x = net.apply("ADD", {first, second}, {"AddOptions", {}}, net.scaled(0.25F, -100));
  x = net.apply("MAX_POOL_2D", {x}, pooling(2), net.scaled(0.25F, -100));
  x = net.apply("AVERAGE_POOL_2D", {x}, pooling(3), net.scaled(0.25F, -100));
  x = net.layer("CONV_2D", x, {96, 2, 1, 20}, 0, sliding("Conv2DOptions", 2, 0), 1);
  x = net.apply("MEAN", {x, net.indexes({1, 2})}, {"ReducerOptions", {}}, net.scaled(0.5F, 3));
  x = net.layer("FULLY_CONNECTED", x, {90, 96}, 0, {"FullyConnectedOptions", {}}, 2);
  net.output(net.layer("FULLY_CONNECTED", x, {5, 90}, 0, {"FullyConnectedOptions", {}}, 4));
  return net.weights;
}

}  // namespace circlet::test
