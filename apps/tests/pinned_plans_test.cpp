// Memory is a feature, so a change to what these plans take has to be deliberate.
#include "catch.h"
#include "scratch.h"

namespace circlet::end_to_end {

TEST_CASE_METHOD(Scratch, "plans take no more bytes than they did") {
  const std::vector<std::pair<std::string, double>> pinned{
      {"mlp.tflite --micro-batch 8", 3392},        {"mlp.tflite --micro-batch 1 --train-last 1", 1280},
      {"cnn.tflite --micro-batch 8", 81920},       {"cnn.tflite --micro-batch 1 --train-last 1", 6208},
      {"cnn_int8.tflite --micro-batch 8", 83520},  {"cnn_int8.tflite --micro-batch 1 --train-last 1", 5056},
      {"fashion.tflite --micro-batch 8", 1916928}, {"fashion.tflite --micro-batch 1 --train-last 1", 360512},
  };
  for (const auto& [job, bytes] : pinned) {
    INFO(job);
    CHECK(json("plan-memory --threads 1 " + job).number("/total_bytes") <= bytes);
  }
}

}  // namespace circlet::end_to_end
