#include "graph/attributes.h"

#include <algorithm>
#include <cstdint>
#include <string>

namespace circlet::prim {
namespace {

Fields with_result(const kernels::ResultCodes& result, Fields others) {
  others.insert(others.end(), {{"zero", result.zero}, {"codes", Shape{result.least, result.most}}});
  return others;
}

}  // namespace

Fields Chain::fields() const {
  std::string words;
  for (const Step& step : steps) {
    if (!words.empty()) words += ',';
    words += step.kind == Kind::Binary ? Field("", step.binary).text : Field("", step.unary).text;
    if (step.kind == Kind::UnaryGradient) words += "-gradient";
    if (step.clamp.active()) words += ':' + Field("", step.clamp).text;
  }
  return {{"steps", words}};
}

Traits MatMul::traits() const {
  Shape extents{m.extent, n.extent, k.extent};
  for (const Axis& axis : batch) extents.push_back(axis.extent);
  return {.name = "matmul",
          .differentiable = {0, 1},
          .fuses = writes_once ? Fuses::Everything : Fuses::Nothing,
          .channels = n.extent,
          .macs = element_count(extents)};
}

Fields MatMul::fields() const {
  Index products = 1;
  for (const Axis& axis : batch) products *= axis.extent;
  return with_packing(packed, {{"batch", products}, {"m", m.extent}, {"n", n.extent}, {"k", k.extent}});
}

Index Attention::head_count() const {
  Index count = 1;
  for (const Axis& axis : heads) count *= axis.extent;
  return count;
}

Index Attention::sharing_heads() const {
  Index count = 1;
  for (const Axis& axis : heads) count *= axis.stride[Key] == 0 ? axis.extent : 1;
  return count;
}

Traits Attention::traits() const {
  return {.name = "attention",
          .differentiable = {Query, Key, Val},
          .macs = element_count(Shape{head_count(), queries.extent, keys.extent, depth.extent + value_depth.extent})};
}

Fields Attention::fields() const {
  constexpr const char* maskings[] = {"none", "added", "keeps", "drops"};
  return {{"heads", head_count()},
          {"sharing", sharing_heads()},
          {"queries", queries.extent},
          {"keys", keys.extent},
          {"depth", depth.extent},
          {"scale", scale},
          {"mask", maskings[static_cast<int>(masking)]}};
}

Traits AttentionGradient::traits() const {
  // The scores are computed again.
  return {.name = "attention gradient",
          .macs = element_count(Shape{of.head_count(), of.queries.extent, of.keys.extent,
                                      3 * of.depth.extent + 2 * of.value_depth.extent})};
}

Shape Convolution::shape_of(Gives tensor) const {
  const kernels::Window& w = conv.window;
  if (tensor == Gives::Output) return {batch, w.out_h, w.out_w, conv.out_channels};
  if (tensor == Gives::InputGradient) return {batch, w.in_h, w.in_w, conv.in_channels};
  if (depthwise) return {1, w.kernel_h, w.kernel_w, conv.out_channels};
  if (in_file_order) return {conv.out_channels, w.kernel_h, w.kernel_w, conv.in_channels};
  return {w.kernel_h, w.kernel_w, conv.in_channels / conv.groups, conv.out_channels};
}

Fields Convolution::fields() const {
  Fields others{{"groups", conv.groups}};
  if (coded) others.emplace_back("coded", gives == Gives::FilterGradient ? "input" : "filter");
  return with_window(conv.window, others);
}

Traits Convolution::traits() const {
  constexpr std::string_view names[2][3] = {{"conv", "conv input gradient", "conv filter gradient"},
                                            {"depthwise", "depthwise input gradient", "depthwise filter gradient"}};
  Shape factors = shape_of(Gives::FilterGradient);
  factors.insert(factors.end(), {batch, conv.window.out_h, conv.window.out_w});
  return {.name = names[depthwise ? 1 : 0][static_cast<int>(gives)],
          .differentiable = {0, 1},
          .fuses = gives == Gives::FilterGradient ? Fuses::Nothing : Fuses::Everything,
          .channels = shape_of(gives).back(),
          .macs = element_count(factors)};
}

Traits ConvolutionChain::traits() const {
  Index macs = 0;
  for (const Link& link : links) macs += std::min(link.convolution.traits().macs, INT64_MAX - macs);
  return {.name = "conv chain", .macs = macs};
}

Fields ConvolutionChain::fields() const {
  std::string names;
  for (const Link& link : links) names.append(names.empty() ? "" : ",").append(link.convolution.traits().name);
  return {{"links", names}};
}

Traits IntegerLayer::traits() const {
  constexpr std::string_view names[] = {"integer conv", "integer depthwise", "integer dense"};
  return {
      .name = names[layer.kind],
      .macs = element_count(Shape{batch, layer.window.out_h, layer.window.out_w, layer.out_channels, layer.depth()})};
}

Fields IntegerLayer::fields() const {
  return with_window(layer.window, with_result(layer.result, {{"zeros", Shape{layer.input_zero, layer.weight_zero}}}));
}

Fields IntegerAdd::fields() const {
  return with_result(add.result, {{"zeros", Shape{add.a_zero, add.b_zero}},
                                  {"multipliers", Shape{add.a_multiplier, add.b_multiplier}},
                                  {"shift", add.shift}});
}

Fields IntegerPool::fields() const {
  constexpr const char* names[] = {"maximum", "average", "mean"};
  return with_window(pool.pool.window, with_result(pool.result, {{"function", names[pool.kind]}}));
}

}  // namespace circlet::prim
