// The C forms of what lasts from call to call: variables, and a stream's state.
#include <algorithm>

#include "backends/c/emitters.h"

namespace circlet::c {
namespace {

void copy_first_input(Site& site, const std::string& to) {
  const Index bytes = site.input(0).bytes();
  if (bytes > 0) site.line(fmt::format("memcpy({}, {}, {});", to, site.in(0), bytes));
}

bool starts_as_zeros(Site& site) {
  if (site.node.inputs.empty()) return true;
  const auto first = site.known(site.node.inputs[0]);
  return first && std::ranges::all_of(*first, [](std::byte part) { return part == std::byte{0}; });
}

void emit_first_value(Site& site) {
  if (!starts_as_zeros(site)) return copy_first_input(site, site.out());
  site.line(fmt::format("memset({}, 0, {});", site.out(), site.node.bytes()));
}

}  // namespace

void emit(const prim::Variable& /*variable*/, Site& site) { emit_first_value(site); }
void emit(const prim::State& /*state*/, Site& site) { emit_first_value(site); }
void emit(const prim::Recall& /*recall*/, Site& site) { copy_first_input(site, site.out()); }
void emit(const prim::Carry& /*carry*/, Site& site) { copy_first_input(site, site.in(1)); }

}  // namespace circlet::c
