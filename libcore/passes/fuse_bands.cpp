#include "passes/fuse_bands.h"

#include <algorithm>

#include "graph/primitive.h"
#include "kernels/conv_chain.h"

namespace circlet {
namespace {

// As in a picture. A dense window over more channels has enough products to hide its memory, and in bands it would lose
// Winograd's transform.
constexpr Index most_window_channels = 4;

// The node's convolution, if it can be a link.
const prim::Convolution* bandable(const Graph& graph, const Node& node) {
  const auto* convolution = node.as<prim::Convolution>();
  if (convolution == nullptr || convolution->gives != prim::Convolution::Gives::Output || node.backward) return nullptr;
  const auto is_frozen = [&](NodeId id) { return id == no_node || graph[id].phase == Phase::Once; };
  if (!node.per_sample() || node.count() == 0 || !is_frozen(node.inputs[1]) || !is_frozen(node.fused.bias)) {
    return nullptr;
  }
  const kernels::Window& w = convolution->conv.window;
  const bool reaches_image =
      w.pad_top <= (w.kernel_h - 1) * w.dilation_h && w.pad_top >= 0 && (w.out_h - 1) * w.stride_h - w.pad_top < w.in_h;
  const bool is_light =
      convolution->depthwise || w.kernel_h * w.kernel_w == 1 || convolution->conv.in_channels <= most_window_channels;
  return reaches_image && is_light ? convolution : nullptr;
}

class BandFuser {
 public:
  BandFuser(Graph& graph, Index cache_floats)
      : graph_(graph), cache_floats_(cache_floats), readers_(count_readers(graph)), is_taken_(graph.size()) {}

  // Makes the node the end of the longest chain that pays, if there is one.
  void end_chain_at(NodeId id) {
    if (is_taken_[id] || bandable(graph_, graph_[id]) == nullptr) return;
    std::vector<NodeId> members{id};  // the last link first
    for (std::vector<NodeId> longer = members; std::ssize(longer) < kernels::most_chain_links;) {
      const NodeId source = graph_[longer.back()].inputs[0];
      if (!can_precede(source, longer.back())) break;
      longer.push_back(source);
      if (!fits_cache(longer)) break;
      // One small tensor may lie between large ones, but a chain does not run on through several.
      if (image_floats(source) > cache_floats_) {
        if (!raises_peak(longer)) members = longer;
      } else if (longer.size() > members.size() + 1) {
        break;
      }
    }
    if (members.size() > 1) fuse(members);
  }

  bool is_taken(NodeId id) const { return is_taken_[id]; }

 private:
  const prim::Convolution& convolution_of(NodeId id) const { return *graph_[id].as<prim::Convolution>(); }
  Index image_floats(NodeId id) const { return graph_[id].count() / convolution_of(id).batch; }

  bool can_precede(NodeId id, NodeId reader) const {
    const Node& node = graph_[id];
    const prim::Convolution* convolution = bandable(graph_, node);
    using Gives = prim::Convolution::Gives;
    return convolution != nullptr && readers_[id] == 1 && node.fused.addend == no_node && node.fused.gate == no_node &&
           convolution->shape_of(Gives::Output) == convolution_of(reader).shape_of(Gives::InputGradient);
  }

  // Every band sweeps all the filters, so they must stay in the cache beside the thinnest one. Wide images may have no
  // such band, and then still gain the memory, as long as a band is a small part of each tensor.
  bool fits_cache(const std::vector<NodeId>& members) const {
    Index filters = 0, band = 0, largest = 0, rows = 1;
    for (const NodeId id : members) {
      const kernels::Conv& conv = convolution_of(id).conv;
      const kernels::Window& w = conv.window;
      filters += graph_[graph_[id].inputs[1]].count();
      if (id != members.front()) {
        band += rows * w.out_w * conv.out_channels;
        largest = std::max(largest, image_floats(id));
      }
      rows = std::min(w.in_h, (rows - 1) * w.stride_h + (w.kernel_h - 1) * w.dilation_h + 1);
    }
    return 2 * filters <= cache_floats_ && band <= std::max(cache_floats_ / 2, largest / 8);
  }

  // A chain holds its input and its output at once, which a bottleneck between them would have spared.
  bool raises_peak(const std::vector<NodeId>& members) const {
    const auto input_floats = [&](NodeId id) { return graph_[graph_[id].inputs[0]].count(); };
    const Index both_ends = input_floats(members.back()) + graph_[members.front()].count();
    return std::ranges::all_of(members, [&](NodeId id) { return input_floats(id) + graph_[id].count() < both_ends; });
  }

  void fuse(std::vector<NodeId> members) {
    std::ranges::reverse(members);
    prim::ConvolutionChain chain;
    std::vector<NodeId> inputs{graph_[members.front()].inputs[0]};
    for (const NodeId id : members) {
      const Node& node = graph_[id];
      auto& link = chain.links.emplace_back();
      link.convolution = convolution_of(id);
      inputs.push_back(node.inputs[1]);
      if (id == members.back()) break;
      link.clamp = node.fused.clamp;
      link.has_bias = node.fused.bias != no_node;
      if (link.has_bias) inputs.push_back(node.fused.bias);
      is_taken_[id] = true;
    }
    Node& last = graph_[members.back()];
    last.primitive = make_primitive(std::move(chain));
    last.inputs = std::move(inputs);
  }

  Graph& graph_;
  Index cache_floats_;
  std::vector<int> readers_;
  std::vector<bool> is_taken_;
};

}  // namespace

void fuse_bands(Program& program, Index cache_floats) {
  BandFuser fuser(program.graph, cache_floats);
  Sections sections = program.sections();
  std::for_each(sections.forward.rbegin(), sections.forward.rend(), [&](NodeId id) { fuser.end_chain_at(id); });
  std::erase_if(sections.forward, [&](NodeId id) { return fuser.is_taken(id); });
  program.reorder(sections);
}

}  // namespace circlet
