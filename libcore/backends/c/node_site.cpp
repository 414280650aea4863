#include "backends/c/node_site.h"

#include "backends/c/spelling.h"
#include "graph/primitive.h"

namespace circlet::c {

NodeSite::NodeSite(FileScope& scope, NodeId id)
    : Site(scope.compiled.program.graph, scope.compiled.program.graph[id]), scope_(scope), id_(id) {}

// What is empty lies anywhere.
std::string NodeSite::address(std::string_view type, int buffer) const {
  return fmt::format("AT({}, {})", type, buffer == no_buffer ? 0 : scope_.compiled.layout.offsets[buffer]);
}

std::string NodeSite::read(NodeId id) {
  if (id == no_node) return "NULL";
  const TensorType type = graph[id].storage();
  if (const auto bytes = known(id)) return table("constant", type, *bytes);
  const int buffer = scope_.compiled.layout.lifetimes.value_buffer[id];
  if (const auto* given = graph[storage_of(graph, id)].as<prim::Input>(); given != nullptr && buffer == no_buffer)
    return fmt::format("((const {}*){})", type_name(type), model_input(given->port));
  return address(type_name(type), buffer);
}

std::string NodeSite::scratch() { return address("void", scope_.compiled.layout.lifetimes.scratch_buffer[id_]); }

std::string NodeSite::model_input(int port) { return fmt::format("call->inputs[{}]", port); }
std::string NodeSite::model_output(int port) { return fmt::format("call->outputs[{}]", port); }
std::string NodeSite::model_target(int output) { return fmt::format("call->targets[{}]", output); }

bool NodeSite::accumulates() const {
  return node.sums_samples && (node.adds_onto != no_node || !scope_.compiled.layout.strategy.single_pass());
}

std::optional<std::span<const std::byte>> NodeSite::known(NodeId id) {
  if (id == no_node || !follows_from_constants(graph[id])) return std::nullopt;
  return scope_.known.of(id);
}

std::string NodeSite::table(std::string_view role, TensorType type, std::span<const std::byte> elements) {
  return scope_.flash.table(role, type, elements, origin_of(scope_.model, node));
}

std::string NodeSite::record(std::string_view type, const std::string& initializer) {
  return scope_.flash.record(routine(type), initializer);
}

std::string NodeSite::routine(std::string_view name) {
  scope_.routines.add(name);
  return std::string(name);
}

std::string origin_of(const Model& model, const Node& node) {
  const Place& place = node.place;
  if (place.op >= 0) return operator_label(model, place.subgraph, place.op);
  return place.tensor >= 0 ? tensor_label(model, place.subgraph, place.tensor) : "";
}

}  // namespace circlet::c
