// Integer layers give the same bytes as C and on the CPU, also where no tile fits their shapes.
#include "backends/c_agreement.h"
#include "catch.h"
#include "support/coded_net.h"

namespace circlet::test {
namespace {

Options spaced(const char* table, int stride_h, int stride_w, int dilation, bool is_valid, int activation = 0) {
  return {table,
          {{"stride_h", stride_h},
           {"stride_w", stride_w},
           {"dilation_h_factor", dilation},
           {"dilation_w_factor", dilation},
           {"padding", is_valid ? 1 : 0},
           {"fused_activation_function", activation}}};
}

// Each layer's result is an output, so that no later one hides its faults.
void build_awkward_net(CodedNet& net) {
  const auto kept = [&](int tensor) {
    net.output(tensor);
    return tensor;
  };
  const auto convolve = [&](int x, const Shape& filter, const Options& options) {
    return kept(net.layer("CONV_2D", x, filter, 0, options, 0.25F));
  };
  const auto depthwise = [&](int x, const Shape& filter, const Options& options) {
    return kept(net.layer("DEPTHWISE_CONV_2D", x, filter, 3, options, 0.25F));
  };
  constexpr const char *dense = "Conv2DOptions", *each = "DepthwiseConv2DOptions";
  const int image = net.coded_input({2, 11, 9, 3});
  const int seven = convolve(image, {7, 3, 3, 3}, spaced(dense, 2, 1, 1, false, 1));
  const int wide = convolve(seven, {20, 2, 3, 7}, spaced(dense, 1, 1, 2, false));
  convolve(wide, {1, 3, 3, 20}, spaced(dense, 3, 2, 1, true, 3));
  convolve(wide, {9, 1, 1, 20}, spaced(dense, 2, 2, 1, false));
  const int narrow = convolve(wide, {7, 1, 1, 20}, spaced(dense, 1, 1, 1, false));
  depthwise(seven, {1, 3, 2, 7}, spaced(each, 1, 1, 4, false));
  depthwise(wide, {1, 3, 3, 20}, spaced(each, 2, 1, 1, false, 3));
  depthwise(image, {1, 4, 3, 15}, spaced(each, 2, 2, 1, false));

  const Quantization same = net.scaled(0.25F, -20);
  const int sum = kept(net.apply("ADD", {seven, narrow}, {"AddOptions", {}}, net.scaled(0.3F, -70)));
  const int joined = net.apply("CONCATENATION", {seven, narrow}, {"ConcatenationOptions", {{"axis", 3}}}, same);
  const int margins = net.constant({{4, 2}, {0, 0, 1, 0, 0, 2, 1, 0}}, TensorType::Int32);
  const int padded = kept(net.apply("PAD", {joined, margins}, {}, same));
  kept(net.apply("MAX_POOL_2D", {padded}, pooling(2), same));
  const Options overhanging{"Pool2DOptions",
                            {{"stride_h", 2}, {"stride_w", 1}, {"filter_height", 3}, {"filter_width", 4}}};
  kept(net.apply("AVERAGE_POOL_2D", {padded}, overhanging, same));
  const int means = kept(net.apply("MEAN", {sum, net.indexes({1, 2})}, {"ReducerOptions", {}}, net.scaled(0.1F, 3)));
  const int rows = kept(net.layer("FULLY_CONNECTED", means, {11, 7}, 0, {"FullyConnectedOptions", {}}, 0.25F));
  kept(net.layer("FULLY_CONNECTED", rows, {5, 22}, 0, {"FullyConnectedOptions", {}}, 0.25F));
}

TEST_CASE("integer layers of awkward shapes give the same bytes as C") {
  const std::pair<TensorType, bool> forms[] = {
      {TensorType::Int8, false}, {TensorType::UInt8, false}, {TensorType::Int8, true}};
  for (const auto& [type, has_nibbles] : forms) {
    CodedNet net(type, false);
    net.has_nibbles = has_nibbles;
    CAPTURE(to_string(net.type), net.has_nibbles);
    build_awkward_net(net);
    check_c_predicts(net.model(), {{net.drawn({2, 11, 9, 3}, -119, 136, 0.125)}}, 1e-6);
  }
}

}  // namespace
}  // namespace circlet::test
