#include <catch2/catch.hpp>

#include "base/diagnostic.h"
#include "settings/flag_spelling.h"

namespace circlet {
namespace {

TEST_CASE("a message names settings by their keys, and a front end spells them") {
  const Message inner = compose("{:>5}: raise @memory_budget, or give @o", 1.5);
  CHECK(inner.text() == "  1.5: raise memory_budget, or give o");
  CHECK(with_flags(inner) == "  1.5: raise --memory-budget, or give -o");
  CHECK(with_flags(compose("@lr {{{}}} {} ({})", "x", Message::naming("beta1"), inner) + "!") ==
        "--lr {x} --beta1 (  1.5: raise --memory-budget, or give -o)!");
  CHECK(with_flags(compose("{1} {0} {1}", 7, Message::naming("seed"))) == "--seed 7 --seed");
}

TEST_CASE("no text of a user's is taken for a setting") {
  for (const std::string name : {"@lr", "lr", "--lr", "{}", "{0}@data", "@"}) {
    const Message wrapped = compose("in '{}': {}", name, compose("'{}' needs @data", name) + name);
    CHECK(with_flags(wrapped) == fmt::format("in '{0}': '{0}' needs --data{0}", name));
  }
}

TEST_CASE("no code's meaning or remedy shows a mark") {
  for (const CodeInfo& code : all_codes()) CHECK(with_flags(code.meaning + code.remedy).find('@') == std::string::npos);
  CHECK(with_flags(info(Code::OutOfMemory).remedy) == "Lower --micro-batch or --threads, or train fewer layers.");
}

}  // namespace
}  // namespace circlet
