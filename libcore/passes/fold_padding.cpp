#include "passes/fold_padding.h"

#include <optional>

#include "graph/primitive.h"

namespace circlet {
namespace {

// Kernels take any padding that leaves part of the image under each window.
bool windows_reach(Index in, Index out, Index kernel, Index stride, Index dilation, Index pad) {
  return pad <= (kernel - 1) * dilation && (out - 1) * stride - pad < in;
}

// The same window over what the node pads, if it only adds rows and columns of zeros.
std::optional<kernels::Window> without_margin(const Graph& graph, const Node& padded, kernels::Window w) {
  const auto* assembly = padded.as<prim::Assembly>();
  if (assembly == nullptr || assembly->places.size() != 1 || assembly->fill != 0) return std::nullopt;
  const Strided& place = assembly->places[0];
  const Shape &outer = padded.shape, &inner = graph[padded.inputs[0]].shape;
  if (outer.size() != 4 || inner.size() != 4 || place.shape != inner || element_count(inner) == 0 ||
      place.strides != dense_strides(outer) || inner[0] != outer[0] || inner[3] != outer[3]) {
    return std::nullopt;
  }
  const Index pixel = place.offset / outer[3], top = pixel / outer[2], left = pixel % outer[2];
  if (place.offset % outer[3] != 0 || top + inner[1] > outer[1] || left + inner[2] > outer[2]) return std::nullopt;
  w.in_h = inner[1];
  w.in_w = inner[2];
  w.pad_top += top;
  w.pad_left += left;
  const bool reaches = windows_reach(w.in_h, w.out_h, w.kernel_h, w.stride_h, w.dilation_h, w.pad_top) &&
                       windows_reach(w.in_w, w.out_w, w.kernel_w, w.stride_w, w.dilation_w, w.pad_left);
  return reaches ? std::optional(w) : std::nullopt;
}

}  // namespace

void fold_padding(Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    Node& node = graph[id];
    const auto* convolution = node.as<prim::Convolution>();
    if (convolution == nullptr || convolution->gives == prim::Convolution::Gives::InputGradient) continue;
    const Node& padded = graph[node.inputs[0]];
    const auto window = without_margin(graph, padded, convolution->conv.window);
    if (!window) continue;
    prim::Convolution folded = *convolution;
    folded.conv.window = *window;
    node.primitive = make_primitive(folded);
    node.inputs[0] = padded.inputs[0];
  }
}

}  // namespace circlet
