#include "render/table.h"

#include "catch.h"

namespace circlet::app {

TEST_CASE("a label that its column cannot hold stays whole, and its row goes on below") {
  Table table({{"#", Table::Number}, {"Type", Table::Label}, {"Shape"}});
  table.add({"0", "ADD", "[1,96,96,3]"});
  table.add({"1", "DEPTHWISE_CONV_2D", "[1,48,48,8]"});
  CHECK(
      table.render(30).ends_with("  0  ADD           [1,96,96,3]\n"
                                 "  1  DEPTHWISE_CONV_2D\n"
                                 "                   [1,48,48,8]\n"));
  CHECK(table.render(40).ends_with("  1  DEPTHWISE_CONV_2D  [1,48,48,8]\n"));
}

TEST_CASE("a last column of words goes below its row where the table would be too wide") {
  Table table({{"#", Table::Number}, {"Shape"}, {"Options", Table::Wrapped}});
  table.add({"0", "[1,150,150,24]", "SAME stride=2x2"});
  table.add({"1", "[1,150,150,24]", ""});
  CHECK(table.render(24).ends_with("  0  [1,150,150,24]\n     SAME stride=2x2\n  1  [1,150,150,24]\n"));
}

}  // namespace circlet::app
