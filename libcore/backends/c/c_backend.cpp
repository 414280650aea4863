#include "backends/c/c_backend.h"

#include "backends/c/emitters.h"
#include "backends/c/ports.h"
#include "backends/cpu/cpu_backend.h"

namespace circlet::c {

void CBackend::compute(const Graph& graph, const Node& node, std::span<const std::byte* const> inputs,
                       std::byte* output) const {
  cpu::backend().compute(graph, node, inputs, output);
}

Index CBackend::scratch(const Graph& graph, const Node& node, Index /*samples*/, Index goal) const {
  return std::visit(
      [&](const auto& attributes) -> Index {
        if constexpr (requires { scratch_for(attributes, graph, node, goal); })
          return scratch_for(attributes, graph, node, goal);
        return 0;
      },
      node.primitive->attributes);
}

bool CBackend::reads_in_place(const Node& node) const {
  const auto* input = node.as<prim::Input>();
  return input != nullptr && lies_as_given(node, inputs_[input->port]);
}

PlanTarget CBackend::plan_target() const {
  return {.backend = *this,
          .alignment = bytes_of(Element::Integer),
          .scratch_goals = {1024, 256, 64},
          .has_read_only_constants = true,
          .trains_on_codes = true,
          .state_header_bytes = 0};
}

bool CBackend::write(Site& site) const {
  return std::visit(
      [&]<class P>(const P& attributes) {
        if constexpr (requires { emit_port(attributes, Port{}, site); }) {
          emit_port(attributes, (std::is_same_v<P, prim::Output> ? outputs_ : inputs_)[attributes.port], site);
          return true;
        } else if constexpr (requires { emit(attributes, site); }) {
          emit(attributes, site);
          return true;
        }
        return false;
      },
      site.node.primitive->attributes);
}

}  // namespace circlet::c
