#include "backends/c/ports.h"

#include <cmath>

#include "backends/c/spelling.h"

namespace circlet::c {
namespace {

bool holds_byte_codes(const Port& port, const QuantParams& qparams) {
  return (port.type == TensorType::Int8 || port.type == TensorType::UInt8) && port.qparams &&
         port.qparams->scale == qparams.scale && qparams.codes.most - qparams.codes.least == 255 &&
         port.qparams->zero_point - code_range(port.type).least == qparams.zero_point - qparams.codes.least;
}

void copy_byte_codes(Site& site, const Port& port, const std::string& to, const std::string& from, Index count) {
  if (port.type == TensorType::Int8) return site.call("port_flip", {to, from, literal(count)});
  site.line(fmt::format("memcpy({}, {}, {});", to, from, count));
}

void for_port_elements(Site& site, Index count, const std::string& statement) {
  site.line(fmt::format("for (size_t i = 0; i < {}; ++i) {}", count, statement));
}

// Element i of the caller's input.
std::string given_element(Site& site, int position, const Port& port, Element element) {
  const std::string stored = fmt::format("((const {}*){})[i]", type_name(port.type), site.model_input(position));
  if (element == Element::Integer) return "(int64_t)" + stored;
  if (port.qparams) {
    return fmt::format("((float){} - {}) * {}", stored, literal(static_cast<float>(port.qparams->zero_point)),
                       literal(port.qparams->scale));
  }
  if (port.type == TensorType::Float16) return fmt::format("{}({})", site.routine("port_from_float16"), stored);
  if (port.type == TensorType::BFloat16) return fmt::format("{}({})", site.routine("port_from_bfloat16"), stored);
  return port.type == TensorType::Bool ? fmt::format("(float)({} != 0)", stored) : "(float)" + stored;
}

// A float as the port stores it, but for a cast.
std::string stored_real(Site& site, const Port& port, std::string real) {
  if (port.type == TensorType::Float16) return fmt::format("{}({})", site.routine("port_to_float16"), real);
  if (port.type == TensorType::BFloat16) return fmt::format("{}({})", site.routine("port_to_bfloat16"), real);
  if (is_float(port.type)) return real;
  if (port.qparams) {
    real = fmt::format("rintf({} / {}) + {}", real, literal(port.qparams->scale),
                       literal(static_cast<float>(port.qparams->zero_point)));
  }
  const CodeRange codes = code_range(port.type);
  auto most = static_cast<float>(codes.most);
  if (static_cast<double>(most) > static_cast<double>(codes.most)) most = std::nextafter(most, 0.0F);
  return fmt::format("{}({}, {}, {})", site.routine("port_saturate"), real, literal(static_cast<float>(codes.least)),
                     literal(most));
}

}  // namespace

bool is_passable(const Port& port) { return is_numeric(port.type) && bits_per_element(port.type) >= 8; }

bool lies_as_given(const Node& input, const Port& port) { return input.storage() == port.type && !port.qparams; }

void give_codes_directly(Program& program, std::span<const Port> outputs) {
  Graph& graph = program.graph;
  for (const NodeId id : program.order) {
    const auto* output = graph[id].as<prim::Output>();
    if (output == nullptr) continue;
    const Node& reals = graph[storage_of(graph, graph[id].inputs[0])];
    const auto* unpack = reals.as<prim::UnpackRounded>();
    if (unpack != nullptr && !unpack->of.range && holds_byte_codes(outputs[output->port], unpack->of.qparams))
      graph[id].inputs = {reals.inputs[0]};
  }
  const std::vector<int> readers = count_readers(graph);
  Sections sections = program.sections();
  std::erase_if(sections.forward, [&](NodeId id) { return readers[id] == 0; });
  program.reorder(sections);
}

void emit_port(const prim::Input& input, const Port& port, Site& site) {
  for_port_elements(site, site.node.count(),
                    fmt::format("{}[i] = {};", site.out(), given_element(site, input.port, port, site.node.element)));
}

void emit_port(const prim::InputCodes& input, const Port& port, Site& site) {
  const Index count = site.node.count();
  if (holds_byte_codes(port, input.qparams))
    return copy_byte_codes(site, port, site.out(), site.model_input(input.port), count);
  const kernels::Steps steps = input.qparams.steps();
  site.line(fmt::format("for (size_t i = 0; i < {}; ++i) {{", count));
  site.line(fmt::format("const float x = {};", given_element(site, input.port, port, Element::Real)));
  site.checked_call("port_pack", {site.out() + " + i", "x", literal(steps.step), literal(steps.least)});
  site.line("}");
}

void emit_port(const prim::Output& output, const Port& port, Site& site) {
  const Node& value = site.input(0);
  if (value.count() == 0) return;
  const std::string to = site.model_output(output.port);
  if (value.stored_as) return copy_byte_codes(site, port, to, site.in(0), value.count());
  if (value.storage() == port.type) return site.line(fmt::format("memcpy({}, {}, {});", to, site.in(0), value.bytes()));
  std::string element = site.in(0) + "[i]";
  if (port.type == TensorType::Bool) {
    element += " != 0";
  } else if (value.element == Element::Real) {
    element = stored_real(site, port, element);
  }
  for_port_elements(site, value.count(),
                    fmt::format("(({0}*){1})[i] = ({0})({2});", type_name(port.type), to, element));
}

}  // namespace circlet::c
