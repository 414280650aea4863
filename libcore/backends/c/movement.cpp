// The C form of what moves elements without arithmetic, or adds them up where they land on one another.
#include <fmt/format.h>

#include "backends/c/emitters.h"
#include "backends/c/formulas.h"
#include "backends/c/loops.h"
#include "backends/c/packed_form.h"

namespace circlet::c {
namespace {

void fill_output(Loops& loops, Site& site, float value) {
  const Node& node = site.node;
  const std::string text = node.element == Element::Real ? literal(value) : literal(static_cast<Index>(value));
  loops.for_each({Strided::whole(node.shape)}, [&] { site.line(fmt::format("{} = {};", loops.at("y", 0), text)); });
}

std::string adding_onto(Site& site, const std::string& sum, const std::string& term) {
  if (site.node.element == Element::Real) return fmt::format("{} += {};", sum, term);
  return fmt::format("{} = {};", sum, binary_formula(site, kernels::Binary::Add, sum, term));
}

// Decodes `count` elements from the `first` on.
std::string unpacking(Site& site, const Packed& packed, const std::string& first, Index count, const std::string& to) {
  return fmt::format("{}({}, {}, {}, {});", site.routine("unpack_table"), packed_arguments(site, packed, 0), first,
                     count, to);
}

}  // namespace

void emit(const prim::View& view, Site& site) {
  if (site.node.count() == 0) return;
  Loops loops(site);
  loops.name_input("x", 0);
  loops.name_output();
  loops.for_each({Strided::whole(view.window.shape), view.window},
                 [&] { site.line(fmt::format("{} = {};", loops.at("y", 0), loops.at("x", 1))); });
}

void emit(const prim::Assembly& assembly, Site& site) {
  if (site.node.count() == 0) return;
  Loops loops(site);
  loops.name_output();
  if (!assembly.is_covered) fill_output(loops, site, assembly.fill);
  for (int piece = 0; piece < std::ssize(assembly.places); ++piece) {
    const Strided& place = assembly.places[piece];
    if (element_count(place.shape) == 0) continue;
    const std::string name = fmt::format("x{}", piece);
    loops.name_input(name, piece);
    loops.for_each({place, Strided::whole(place.shape)}, [&] {
      const std::string to = loops.at("y", 0), from = loops.at(name, 1);
      site.line(assembly.adds && !assembly.is_covered ? adding_onto(site, to, from)
                                                      : fmt::format("{} = {};", to, from));
    });
  }
}

void emit(const prim::Gather& gather, Site& site) {
  const Index indexes = gather.batch * gather.picks;
  if (indexes > 0) site.checked_call("check_indexes", {site.in(1), literal(indexes), literal(gather.rows)});
  const bool clears = gather.scatters && !site.accumulates();
  const bool moves = indexes * gather.outer * gather.inner * gather.rows > 0;
  if (site.node.count() == 0 || !(clears || moves)) return;
  Loops loops(site);
  loops.name_output();
  if (clears) fill_output(loops, site, 0);
  if (!moves) return;
  if (!gather.packed) loops.name_input("x", 0);
  loops.name_input("picks", 1);

  // A packed row is decoded by one call.
  const Index inner = gather.inner;
  const Shape shape{gather.batch, gather.outer, gather.picks, gather.packed ? 1 : inner};
  const Strided picked{shape, {gather.outer * gather.picks * inner, gather.picks * inner, inner, 1}};
  const Strided first_row{shape, {gather.outer * gather.rows * inner, gather.rows * inner, 0, 1}};
  loops.for_each({picked, first_row, Strided{shape, {gather.picks, 0, 1, 0}}}, [&] {
    const std::string in_table = fmt::format("(ptrdiff_t){} * {} + {}", loops.at("picks", 2), inner, loops.index(1));
    if (gather.packed) {
      site.line(unpacking(site, *gather.packed, in_table, inner, "&" + loops.at("y", 0)));
    } else if (gather.scatters) {
      site.line(adding_onto(site, fmt::format("y[{}]", in_table), loops.at("x", 0)));
    } else {
      site.line(fmt::format("{} = x[{}];", loops.at("y", 0), in_table));
    }
  });
}

void emit(const prim::Unpack& unpack, Site& site) {
  if (site.node.count() > 0) site.line(unpacking(site, unpack.packed, "0", site.node.count(), site.out()));
}

}  // namespace circlet::c
