#include "catch.h"
#include "scratch.h"

namespace circlet::end_to_end {
namespace {

struct OnBoard : Scratch {
  static std::string plan(const std::string& model) {
    return "plan-memory " + model + ".tflite --mode inference --runtime tflite-micro";
  }
  double arena(const std::string& model, const std::string& flags = "") const {
    return json(plan(model) + flags).number("/runtime_bytes");
  }
};

// With 8-byte pointers, each is the least that scripts/try_micro_arena.py finds; cnn_int8 is 16 bytes above it.
TEST_CASE_METHOD(OnBoard, "arena: the figure is what TFLite Micro needs") {
  struct Pinned {
    const char* model;
    double wide, narrow;
  };
  for (const Pinned& pinned : std::initializer_list<Pinned>{{"mlp", 1728, 1168},
                                                            {"cnn", 8368, 7600},
                                                            {"cnn_int8", 3872, 3056},
                                                            {"detector", 7760, 6288},
                                                            {"fashion", 65408, 64576},
                                                            {"two_heads", 2544, 1760}}) {
    CAPTURE(pinned.model);
    CHECK(arena(pinned.model, " --pointer-bytes 8") == pinned.wide);
    CHECK(arena(pinned.model) == pinned.narrow);
  }
}

TEST_CASE_METHOD(OnBoard, "arena: the parts add up, in JSON and as text") {
  const Document report = json(plan("cnn_int8"));
  const std::string shown = text(plan("cnn_int8"));
  double sum = 0;
  for (const std::string part : {"tensors", "variables", "kernels", "interpreter", "startup"}) {
    sum += report.number("/runtime_parts/" + part);
    CHECK(contains(shown, part + " "));
  }
  CHECK(sum == report.number("/runtime_bytes"));
  CHECK(report.number("/pointer_bytes") == 4);
  CHECK(report.number("/total_bytes") == json("plan-memory cnn_int8.tflite --mode inference").number("/total_bytes"));
}

TEST_CASE_METHOD(OnBoard, "arena: a budget gates it to the byte, in plan-memory and in validate") {
  const int need = static_cast<int>(arena("cnn"));
  const std::string enough = " --memory-budget " + std::to_string(need);
  const std::string short_of_it = " --memory-budget " + std::to_string(need - 1);
  const std::string validate = "validate cnn.tflite mlp.tflite --runtime tflite-micro";
  CHECK(run(plan("cnn") + enough).status == 0);
  CHECK(json(validate + enough).number("/files/0/runtime_bytes") == need);
  CHECK(run(validate + enough + " --pointer-bytes 8").status == 1);
  CHECK(run(validate + short_of_it + " --ignore over-budget").status == 0);

  const Outcome planned = run(plan("cnn") + short_of_it);
  CHECK(planned.status == 1);
  CHECK(contains(planned.err, std::to_string(need)));
  CHECK(!contains(planned.err, "train less"));
  const std::string failing = validate + short_of_it + " --format ";
  for (const char* format : {"text", "json", "junit", "sarif"}) {
    const Outcome outcome = run(failing + format);
    CHECK(outcome.status == 1);
    CHECK(contains(outcome.out, "over-budget"));
    CHECK(!contains(outcome.out, "train less"));
  }
}

TEST_CASE_METHOD(OnBoard, "arena: flags that would do nothing are refused, unless a shared config file has them") {
  for (const char* line :
       {"plan-memory mlp.tflite --runtime tflite-micro", "plan-memory mlp.tflite --pointer-bytes 8",
        "plan-memory mlp.tflite --mode inference --memory-budget 1MiB",
        "plan-memory mlp.tflite --mode inference --runtime onert",
        "plan-memory mlp.tflite --mode inference --runtime tflite-micro --format html",
        "validate mlp.tflite --memory-budget 1MiB", "validate mlp.tflite --runtime tflite-micro --pointer-bytes 8"}) {
    CAPTURE(line);
    CHECK(run(line).status == 2);
  }
  write("shared.toml", "runtime = \"litert\"\nmemory-budget = \"1MiB\"\n");
  CHECK(run("plan-memory mlp.tflite --config shared.toml").status == 0);
  CHECK(run("validate mlp.tflite --config shared.toml").status == 0);
}

}  // namespace
}  // namespace circlet::end_to_end
