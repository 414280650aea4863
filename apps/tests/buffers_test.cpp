#include "catch.h"
#include "scratch.h"

namespace circlet::end_to_end {
namespace {

TEST_CASE("plan-memory packs a list of buffers in place of a model") {
  const Scratch scratch;
  scratch.write("b.csv", "id,lower,upper,size\na,0,2,3\nb,2,4,3\n\"c,d\",0,4,5\n");
  const Document plan = scratch.json("plan-memory --buffers b.csv --time-limit 60");
  CHECK(plan.number("/arenas/0/bytes") == 8);
  CHECK(plan.text("/arenas/0/buffers/2/name") == "c,d");
  CHECK(plan.column("/arenas/0/buffers", "last") == Floats{1, 3, 3});
  CHECK(contains(scratch.text("plan-memory --buffers b.csv"), "3 buffers in 8 B"));

  const std::string csv = scratch.text("plan-memory --buffers b.csv --format csv");
  CHECK(csv == "id,lower,upper,size,offset\n\"a\",0,2,3,5\n\"b\",2,4,3,5\n\"c,d\",0,4,5,0\n");
  scratch.write("packed.csv", csv);
  CHECK(scratch.text("plan-memory --buffers packed.csv --format csv") == csv);

  for (const std::string flags :
       {"m.tflite --buffers b.csv", "m.tflite --time-limit 1", "--buffers b.csv --threads 2"}) {
    CAPTURE(flags);
    CHECK(scratch.run("plan-memory " + flags).status == 2);
  }
}

}  // namespace
}  // namespace circlet::end_to_end
