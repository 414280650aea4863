#include "primitives/gradient_rules.h"

namespace circlet {

void add_gradient(Backward& b) {
  std::visit([&](const auto& attributes) { gradient_rule(attributes, b); }, b.output.node().primitive->attributes);
}

}  // namespace circlet
