// The C forms of a step's end: clipping and the optimizer.
#include <fmt/core.h>

#include "backends/c/emitters.h"

namespace circlet::c {

// There is one worker.
void emit(const prim::SumWorkers& /*sum*/, Site& site) {
  const std::string from = site.in(0), to = site.out();
  if (from != to) site.line(fmt::format("memmove({}, {}, {});", to, from, site.node.bytes()));
}

void emit(const prim::SquaredNorm& /*norm*/, Site& site) {
  site.call("add_squared_norm", {site.train_call(), site.in(0), literal(site.input(0).count())});
}

void emit(const prim::Clip& clip, Site& site) {
  site.call("clip_gradients", {site.train_call(), literal(static_cast<float>(clip.limit))});
}

void emit(const prim::Update& /*update*/, Site& site) {
  constexpr std::array by_moments{"update_sgd", "update_momentum", "update_adam"};
  std::vector<std::string> arguments{site.train_call()};
  for (const NodeId input : site.node.inputs) arguments.push_back(site.read(input));
  arguments.push_back(literal(site.input(0).count()));
  site.call(by_moments.at(site.node.inputs.size() - 2), arguments);
}

void emit(const prim::Accumulate& accumulate, Site& site) {
  site.call("accumulate_steps",
            {site.in(0), site.in(1), literal(site.input(0).count()), accumulate.squares ? "1" : "0"});
}

void emit(const prim::Keep& /*keep*/, Site& /*site*/) {}

}  // namespace circlet::c
