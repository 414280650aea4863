#include "catch.h"
#include "data_sets.h"

namespace circlet::end_to_end {
namespace {

std::string config_file(const std::vector<std::pair<char, char>>& entries) {
  std::string bytes{29, 0, 1, 0, static_cast<char>(entries.size()), 0, 0, 0};
  for (const auto& [op, rank] : entries) bytes += {op, 0};
  for (const auto& [op, rank] : entries) bytes += rank;
  return bytes;
}

}  // namespace

TEST_CASE_METHOD(DataSets, "a training config trains as its selectors do, and is written back") {
  // Unsorted, with an operator that has no parameters, and one that is listed twice.
  write("in.config", config_file({{2, 1}, {1, 0}, {0, 1}, {2, 3}}));
  text("train" + mlp + "--train-config in.config --save-train-config out.config -o config.tflite");
  text("train" + mlp + "--train *=bias --train 2=lower -o flags.tflite");
  CHECK(read("config.tflite") == read("flags.tflite"));
  CHECK(read("out.config") == config_file({{0, 1}, {2, 3}}));

  write("empty.config", config_file({}));
  text("plan-memory mlp.tflite --train-config empty.config --save-train-config out.config");
  CHECK(read("out.config") == config_file({{0, 0}, {2, 0}}));
}

TEST_CASE_METHOD(DataSets, "a damaged training config is refused with its cause") {
  const std::string good = config_file({{0, 0}});
  const std::pair<std::string, std::string> cases[] = {
      {"", "at least 8"},
      {"x" + good.substr(1), "magic"},
      {good.substr(0, 2) + '\2' + good.substr(3), "version 2"},
      {good.substr(0, 10), "expected 11"},
      {good + "x", "expected 11"},
      {config_file({{3, 0}}), "operator 3"},
      {config_file({{0, 4}}), "rank 4"},
      {config_file({{1, 0}}), "no operator that has parameters"},
  };
  for (const auto& [bytes, cause] : cases) {
    write("bad.config", bytes);
    const Outcome outcome = run("plan-memory mlp.tflite --train-config bad.config");
    CAPTURE(cause, outcome.err);
    CHECK(outcome.status == 1);
    CHECK(contains(outcome.err, cause));
  }
  CHECK(run("plan-memory mlp.tflite --train-config bad.config --freeze 0").status == 2);
  CHECK(run("plan-memory mlp.tflite --save-train-config mlp.tflite").status == 2);
}

TEST_CASE_METHOD(DataSets, "saving a config warns of onert-micro's faults, and refuses what it cannot say") {
  const auto save = [&](const std::string& flags) {
    return run("plan-memory mlp.tflite --save-train-config out.config " + flags);
  };
  const std::string weights = json("inspect mlp.tflite").text("/subgraphs/0/tensors/1/name");
  CHECK(contains(save("--train 0").err, "no backward step"));
  CHECK(save("--train 2=bias").err.empty());
  CHECK(contains(save("--train 2=upper").err, "heap"));
  CHECK(contains(save("--train 2=lower").err, "wrong weights"));

  const std::string before = read("out.config");
  CHECK(contains(save("--train " + weights).err, "cannot say what trains"));
  CHECK(read("out.config") == before);
}

}  // namespace circlet::end_to_end
