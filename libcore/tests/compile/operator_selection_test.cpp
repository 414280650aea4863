#include "select/operator_selection.h"

#include "catch.h"
#include "support/model_builder.h"

namespace circlet::test {

TEST_CASE("a selector of operators knows a custom one by its code") {
  ModelBuilder net;
  const int x = net.op("TANH", {net.input({1, 2, 2, 1})});
  net.output(net.op("MaxUnpooling2D", {x, x}, {}, {.shape = Shape{1, 4, 4, 1}}));
  const std::vector<bool> second{false, true};
  for (const char* selector : {"MaxUnpooling2D", "CUSTOM"}) {
    const std::vector<std::string> selectors{selector};
    CHECK(select_operators(net.model(), 0, selectors, "keep_float") == second);
  }
}

}  // namespace circlet::test
