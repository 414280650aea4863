#include "passes/fuse_chains.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include "graph/primitive.h"

namespace circlet {
namespace {

using ChainStep = prim::Chain::Step;

// Smaller values stay in the first cache as they are.
constexpr Index least_chained_elements = 1024;
// More would leave each of the values between them too small a block.
constexpr std::size_t most_chained_steps = 32;

std::optional<ChainStep> as_chain_step(const Node& node) {
  if (!node.per_sample() || node.element != Element::Real || node.count() < least_chained_elements) return std::nullopt;
  if (const auto* unary = node.as<prim::Unary>()) return ChainStep{prim::Chain::Kind::Unary, unary->function};
  // A clamp's gradient stays a node, so that a budget can give it a bit mask.
  if (const auto* gradient = node.as<prim::UnaryGradient>();
      gradient != nullptr && gradient->function.function != kernels::Unary::Clamp) {
    return ChainStep{prim::Chain::Kind::UnaryGradient, gradient->function};
  }
  const auto* binary = node.as<prim::Binary>();
  if (binary == nullptr) return std::nullopt;
  return ChainStep{.kind = prim::Chain::Kind::Binary, .binary = binary->function, .clamp = node.fused.clamp};
}

// The length of the row that the node repeats an input by: 1 for a scalar or for none. Nothing if a chain cannot run
// the node.
std::optional<Index> chained_width(const Graph& graph, const Node& node) {
  if (!as_chain_step(node)) return std::nullopt;
  const auto* binary = node.as<prim::Binary>();
  Index width = 1;
  for (const NodeId id : node.inputs) {
    const Node& input = graph[id];
    if (input.per_sample() && input.count() == node.count()) continue;
    if (input.per_sample() || binary == nullptr) return std::nullopt;
    const auto leading = std::ranges::find_if(input.shape, [](Index size) { return size != 1; });
    const std::span<const Index> row(leading, input.shape.end());
    if (!std::ranges::equal(row, std::span(binary->shape).last(row.size()))) return std::nullopt;
    width = input.count();
  }
  return width;
}

class ChainFuser {
 public:
  explicit ChainFuser(Graph& graph) : graph_(graph), readers_(count_readers(graph)) {}

  void fuse(std::vector<NodeId>& order) {
    std::vector<NodeId> reversed;
    for (std::span<const NodeId> rest = order; !rest.empty();) {
      const std::size_t length = longest_chain(rest);
      if (length > 1) graph_[rest.back()] = joined(rest.last(length));
      reversed.push_back(rest.back());
      rest = rest.first(rest.size() - length);
    }
    order.assign(reversed.rbegin(), reversed.rend());
  }

 private:
  // How many of the last nodes make one chain; at least 1.
  std::size_t longest_chain(std::span<const NodeId> nodes) const {
    std::map<NodeId, int> reads;  // by the nodes taken so far
    Index width = 1;
    std::size_t length = 0;
    for (; length < std::min(nodes.size(), most_chained_steps); ++length) {
      const NodeId id = nodes[nodes.size() - 1 - length];
      const std::optional<Index> own = chained_width(graph_, graph_[id]);
      if (!own || (*own > 1 && width > 1 && *own != width) || (length > 0 && reads[id] != readers_[id])) break;
      width = std::max(width, *own);
      for (const NodeId input : graph_[id].inputs) ++reads[input];
    }
    return std::max<std::size_t>(length, 1);
  }

  Node joined(std::span<const NodeId> members) const {
    std::vector<NodeId> values;
    for (const NodeId id : members) {
      for (const NodeId input : graph_[id].inputs) {
        if (std::ranges::count(members, input) + std::ranges::count(values, input) == 0) values.push_back(input);
      }
    }
    Node node = graph_[members.back()];
    node.inputs = values;
    node.fused = {};
    values.insert(values.end(), members.begin(), members.end());
    const auto number = [&](NodeId id) { return static_cast<int>(std::ranges::find(values, id) - values.begin()); };
    prim::Chain chain;
    for (const NodeId id : members) {
      chain.steps.push_back(as_chain_step(graph_[id]).value_or(ChainStep{}));
      chain.steps.back().operands = {number(graph_[id].inputs.front()), number(graph_[id].inputs.back())};
    }
    node.primitive = make_primitive(std::move(chain));
    return node;
  }

  Graph& graph_;
  std::vector<int> readers_;
};

}  // namespace

void fuse_chains(Program& program) {
  ChainFuser fuser(program.graph);
  Sections sections = program.sections();
  fuser.fuse(sections.forward);
  fuser.fuse(sections.backward);
  program.reorder(sections);
}

}  // namespace circlet
