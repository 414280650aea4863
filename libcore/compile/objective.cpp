#include "compile/objective.h"

#include "primitives/loss.h"
#include "primitives/slot_names.h"

namespace circlet {

Scalar minimized(const std::string& name, Value terms) {
  if (name != metric::loss) add_to_sum(name, terms);
  return {name, Seed{terms.id, add_to_loss(terms).id}};
}

Scalar summed(const std::string& name, Value terms) {
  add_to_sum(name, terms);
  return {name};
}

Scalar largest(const std::string& name, Value terms) {
  add_to_maximum(name, terms);
  return {name};
}

std::vector<Seed> seeds_of(const Objective& objective) {
  std::vector<Seed> seeds;
  for (const Scalar& scalar : objective) {
    if (scalar.seed) seeds.push_back(*scalar.seed);
  }
  return seeds;
}

}  // namespace circlet
