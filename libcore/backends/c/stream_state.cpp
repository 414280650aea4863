// The C forms of what a streaming model carries from call to call.
#include <algorithm>

#include "backends/c/emitters.h"

namespace circlet::c {
namespace {

void copy_first_input(Site& site, const std::string& to) {
  const Index bytes = site.input(0).bytes();
  if (bytes > 0) site.line(fmt::format("memcpy({}, {}, {});", to, site.in(0), bytes));
}

}  // namespace

void emit(const prim::State& /*state*/, Site& site) {
  const auto first = site.known(site.node.inputs[0]);
  if (first && std::ranges::all_of(*first, [](std::byte part) { return part == std::byte{0}; }))
    return site.line(fmt::format("memset({}, 0, {});", site.out(), site.node.bytes()));
  copy_first_input(site, site.out());
}

void emit(const prim::Recall& /*recall*/, Site& site) { copy_first_input(site, site.out()); }
void emit(const prim::Carry& /*carry*/, Site& site) { copy_first_input(site, site.in(1)); }

}  // namespace circlet::c
