#include "passes/node_listing.h"

#include <fmt/ranges.h>

#include "graph/primitive.h"

namespace circlet {
namespace {

std::string_view phase_at(const Program& program, int position) {
  if (position < program.step_begin) return "once";
  if (position < program.pass_begin) return "step";
  if (position < program.pass_begin + program.front_nodes) return "front";
  if (position < program.backward_begin) return "forward";
  return position < program.finish_begin ? "backward" : "finish";
}

std::vector<ListedNode::Attribute> as_listed(const Fields& fields) {
  std::vector<ListedNode::Attribute> attributes;
  attributes.reserve(fields.size());
  for (const Field& field : fields) attributes.push_back({field.name, field.text});
  return attributes;
}

Fields fused_fields(const Node& node, const std::vector<int>& positions) {
  Fields fields;
  const auto add_operand = [&](std::string_view name, NodeId id) {
    if (id != no_node) fields.emplace_back(name, fmt::format("%{}", positions[id]));
  };
  add_operand("bias", node.fused.bias);
  add_operand("addend", node.fused.addend);
  if (node.fused.clamp.active()) fields.emplace_back("clamp", node.fused.clamp);
  add_operand("gate", node.fused.gate);
  if (node.fused.gate != no_node) fields.emplace_back("open", node.fused.open);
  add_operand("onto", node.adds_onto);
  return fields;
}

std::string spaced(const std::vector<ListedNode::Attribute>& attributes) {
  std::string text;
  for (const auto& attribute : attributes) text += fmt::format(" {}={}", attribute.name, attribute.text);
  return text;
}

}  // namespace

std::vector<ListedNode> list_nodes(const Program& program) {
  std::vector<int> positions(program.graph.size());
  for (int position = 0; position < program.size(); ++position) positions[program.order[position]] = position;

  std::vector<ListedNode> nodes;
  for (int position = 0; position < program.size(); ++position) {
    const Node& node = program.at(position);
    const std::string_view without_axis = node.sums_samples ? "sum" : "";
    ListedNode listed{.primitive = node.primitive->traits.name,
                      .attributes = as_listed(fields_of(*node.primitive)),
                      .fused = as_listed(fused_fields(node, positions)),
                      .storage = Field("", node.storage()).text,
                      .shape = node.shape,
                      .samples = node.per_sample() ? "each" : without_axis,
                      .phase = phase_at(program, position),
                      .place = node.place};
    for (const NodeId input : node.inputs) listed.inputs.push_back(positions[input]);
    nodes.push_back(std::move(listed));
  }
  return nodes;
}

std::string print_nodes(const std::vector<ListedNode>& nodes) {
  std::string text;
  for (std::size_t position = 0; position < nodes.size(); ++position) {
    const ListedNode& node = nodes[position];
    text += fmt::format("%{} = {}({}{}){}", position, node.primitive, node.inputs.empty() ? "" : "%",
                        fmt::join(node.inputs, ", %"), spaced(node.attributes));
    if (!node.fused.empty()) text += " | fused" + spaced(node.fused);
    text += fmt::format(" | {}[{}]{}{} | {}", node.storage, fmt::join(node.shape, ","), node.samples.empty() ? "" : " ",
                        node.samples, node.phase);
    if (node.place.op >= 0) text += fmt::format(" | op {}", node.place.op);
    if (node.place.op >= 0 && node.place.subgraph > 0) text += fmt::format(" of subgraph {}", node.place.subgraph);
    text += '\n';
  }
  return text;
}

}  // namespace circlet
