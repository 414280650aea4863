#include "catch.h"
#include "data_sets.h"

namespace circlet::end_to_end {
namespace {

struct AutoSelect : DataSets {
  // The least budget that the planner can meet with these arguments.
  Index least(const std::string& arguments) const {
    const Outcome refusal = run("plan-memory --json --memory-budget 1" + arguments);
    REQUIRE(refusal.status == 1);
    return static_cast<Index>(Document(refusal.out).number("/error/least_bytes"));
  }

  static std::string budget(Index bytes) { return " --memory-budget " + std::to_string(bytes) + " "; }

  static std::string selection(const Document& report) {
    std::string flags;
    for (int i = 0; report.has("/selection/" + std::to_string(i)); ++i) {
      flags += " " + report.text("/selection/" + std::to_string(i));
    }
    return flags;
  }
};

}  // namespace

TEST_CASE_METHOD(AutoSelect, "auto-select keeps to the budget, and its flags give the same bytes") {
  for (const std::string& job : {cnn + "--batch-size 4", cnn + "--optimizer sgd", two_heads + "--threads 2",
                                 fixed_batch + "--optimizer sgd --momentum 0.9"}) {
    CAPTURE(job);
    const Index bytes = least(job) - 1;
    const std::string bounded = job + budget(bytes);
    const Document report = json("train -o chosen.tflite --auto-select" + bounded);
    CHECK(report.number("/planned_bytes") <= static_cast<double>(bytes));
    text("train -o given.tflite" + bounded + selection(report));
    CHECK(read("chosen.tflite") == read("given.tflite"));

    const Document plan = json("plan-memory --auto-select" + bounded);
    CHECK(selection(plan) == selection(report));
    CHECK(plan.number("/total_bytes") == report.number("/planned_bytes"));
    CHECK(contains(text("plan-memory --auto-select" + bounded), "Selection:" + selection(report) + "\n"));
  }
}

TEST_CASE_METHOD(AutoSelect, "auto-select trains everything that fits") {
  CHECK(contains(text("train -o out.tflite --auto-select --memory-budget 64MiB" + cnn), "Selection: --train '*'\n"));
  CHECK_FALSE(json("plan-memory" + cnn).has("/selection/0"));
}

TEST_CASE_METHOD(AutoSelect, "auto-select chooses among what the selection flags allow") {
  for (const char* allowed : {"--freeze 0", "--train-last 2", "--train 0=bias --train 1=upper --train 5"}) {
    CAPTURE(allowed);
    const std::string job = cnn + allowed;
    text("train -o allowed.tflite" + job);
    text("train -o chosen.tflite --auto-select" + job + budget(least(job) - 1));
    const Floats before = weights("cnn.tflite");
    const Floats may_move = weights("allowed.tflite");
    const Floats chosen = weights("chosen.tflite");
    CHECK(chosen != before);
    int strays = 0;
    for (std::size_t i = 0; i < before.size(); ++i)
      strays += may_move[i] == before[i] && chosen[i] != before[i] ? 1 : 0;
    CHECK(strays == 0);
  }
}

TEST_CASE_METHOD(AutoSelect, "auto-select names the least budget for any choice") {
  const Index bytes = least(cnn + "--auto-select");
  CHECK(bytes <= least(cnn + "--train 5=bias"));
  CHECK(run("plan-memory --auto-select" + cnn + budget(bytes)).status == 0);
  CHECK(run("plan-memory --auto-select" + cnn + budget(bytes - 1)).status == 1);
}

TEST_CASE_METHOD(AutoSelect, "auto-select needs a budget and data") {
  const Outcome unbounded = run("plan-memory --auto-select" + cnn);
  CHECK(unbounded.status == 2);
  CHECK(contains(unbounded.err, "--memory-budget"));
  const Outcome without_data = run("plan-memory cnn.tflite --auto-select --memory-budget 1MiB");
  CHECK(without_data.status == 2);
  CHECK(contains(without_data.err, "--target"));
}

TEST_CASE_METHOD(DataSets, "a budget's remedy names only flags that would help") {
  const auto hint = [&](const std::string& command) {
    return Document(run(command + " --memory-budget 1 --json").out).text("/error/hint");
  };
  CHECK(contains(hint("plan-memory cnn.tflite"), "--auto-select), or use --optimizer sgd"));
  CHECK_FALSE(contains(hint("plan-memory cnn.tflite --optimizer sgd"), "sgd"));
  CHECK_FALSE(contains(hint("export cnn.tflite -o model.c"), "train"));
  CHECK_FALSE(contains(hint("export cnn.tflite --with-training -o model.c"), "--auto-select"));
  CHECK(contains(hint("plan-memory cnn.tflite --teacher cnn.tflite"), "or take a smaller or quantized teacher"));
}

}  // namespace circlet::end_to_end
