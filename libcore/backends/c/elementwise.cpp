// The C form of the functions of one, two or three elements. The output may lie where an input does.
#include <fmt/format.h>

#include "backends/c/emitters.h"
#include "backends/c/formulas.h"
#include "backends/c/loops.h"
#include "backends/c/spelling.h"
#include "model/quant_params.h"

namespace circlet::c {
namespace {

// y = formula(x), for each element.
void map_elements(Site& site, const std::function<std::string(const std::string&)>& formula) {
  if (site.node.count() == 0) return;
  Loops loops(site);
  loops.name_input("x", 0);
  loops.name_output();
  loops.for_each({Strided::whole(site.node.shape)},
                 [&] { site.line(fmt::format("{} = {};", loops.at("y", 0), formula(loops.at("x", 0)))); });
}

std::string narrow_formula(Site& site, TensorType type, const std::string& x) {
  if (type == TensorType::Float32) return site.node.element == Element::Real ? x : fmt::format("(float){}", x);
  if (is_float(type)) {
    const bool is_half = type == TensorType::Float16;
    return fmt::format("{}({}({}))", site.routine(is_half ? "port_from_float16" : "port_from_bfloat16"),
                       site.routine(is_half ? "port_to_float16" : "port_to_bfloat16"), x);
  }
  const auto [least, most] = code_range(type);
  return fmt::format("{}({}, {}, {})", site.routine("int64_wrap"), x, least, most);
}

// The first byte strictly between whole bounds, and how many there are.
std::pair<std::string, std::string> open_bytes(kernels::Clamp open) {
  const auto first = static_cast<Index>(open.low) + 1;
  return {literal(first), literal(std::max<Index>(static_cast<Index>(open.high) - first, 0))};
}

}  // namespace

void emit(const prim::Unary& unary, Site& site) {
  map_elements(site, [&](const std::string& x) { return unary_formula(site, unary.function, x); });
}

void emit(const prim::UnaryGradient& gradient, Site& site) {
  if (site.node.count() == 0) return;
  if (site.input(1).stored_as) {
    const auto [first, width] = open_bytes({gradient.function.a, gradient.function.b});
    return site.call("gate_by_bytes", {site.in(0), site.in(1), literal(site.node.count()), first, width, site.out()});
  }
  Loops loops(site);
  loops.name_input("gradient", 0);
  if (kernels::saved_for_gradient(gradient.function) != kernels::Saved::Nothing) loops.name_input("saved", 1);
  loops.name_output();
  loops.for_each({Strided::whole(site.node.shape)}, [&] {
    const std::string value = gradient_formula(site, gradient.function, loops.at("gradient", 0), loops.at("saved", 0));
    site.line(fmt::format("{} = {};", loops.at("y", 0), value));
  });
}

void emit(const prim::Binary& binary, Site& site) {
  if (site.node.count() == 0) return;
  Loops loops(site);
  loops.name_input("a", 0);
  loops.name_input("b", 1);
  loops.name_output();
  const auto operand = [&](int position) { return Strided::spread(site.input(position).shape, binary.shape); };
  loops.for_each({Strided::whole(binary.shape), operand(0), operand(1)}, [&] {
    const std::string value = binary_formula(site, binary.function, loops.at("a", 1), loops.at("b", 2));
    site.line(fmt::format("{} = {};", loops.at("y", 0), clamp_formula(site, site.node.fused.clamp, value)));
  });
}

void emit(const prim::Select& /*select*/, Site& site) {
  if (site.node.count() == 0) return;
  Loops loops(site);
  loops.name_input("condition", 0);
  loops.name_input("a", 1);
  loops.name_input("b", 2);
  loops.name_output();
  const auto operand = [&](int position) { return Strided::spread(site.input(position).shape, site.node.shape); };
  loops.for_each({Strided::whole(site.node.shape), operand(0), operand(1), operand(2)}, [&] {
    site.line(fmt::format("{} = {} != 0 ? {} : {};", loops.at("y", 0), loops.at("condition", 1), loops.at("a", 2),
                          loops.at("b", 3)));
  });
}

void emit(const prim::Convert& /*convert*/, Site& site) {
  const bool truncates = is_float(site.input(0).storage()) && site.node.element == Element::Integer;
  map_elements(site, [&](const std::string& x) {
    return truncates ? fmt::format("{}({})", site.routine("int64_of_float"), x)
                     : fmt::format("({}){}", type_name(site.node.storage()), x);
  });
}

void emit(const prim::Narrow& narrow, Site& site) {
  map_elements(site, [&](const std::string& x) { return narrow_formula(site, narrow.type, x); });
}

void emit(const prim::PackMask& mask, Site& site) {
  if (site.input(0).stored_as) {
    const auto [first, width] = open_bytes(mask.open);
    return site.call("pack_byte_mask", {site.in(0), literal(site.input(0).count()), first, width, site.out()});
  }
  site.call("pack_mask",
            {site.in(0), literal(site.input(0).count()), literal(mask.open.low), literal(mask.open.high), site.out()});
}

void emit(const prim::ApplyMask& /*mask*/, Site& site) {
  site.call("apply_mask", {site.in(0), site.in(1), literal(site.node.count()), site.out()});
}

}  // namespace circlet::c
