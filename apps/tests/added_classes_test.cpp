#include <algorithm>

#include "catch.h"
#include "data_sets.h"

namespace circlet::end_to_end {
namespace {

// Pictures for cnn.tflite. A class is a colour, with some noise.
struct Colours : Training {
  Colours() {
    write_colours("old", {0, 1, 2}, 1);
    write_colours("new", {3}, 2);
    write_colours("all", {0, 1, 2, 3}, 3);
  }

  void write_colours(const std::string& name, const std::vector<Index>& classes, unsigned seed) const {
    constexpr Index each = 12, size = Index{8} * 8 * 3;
    constexpr float colours[4][3] = {{1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}, {1, 1, -1}};
    const Index count = each * std::ssize(classes);
    Npy x = random_array({count, 8, 8, 3}, seed), y{{count}};
    for (Index i = 0; i < count * size; ++i)
      x.values[i] = 0.4F * x.values[i] + 0.6F * colours[classes[i / size / each]][i % 3];
    for (Index i = 0; i < count; ++i) y.values.push_back(static_cast<float>(classes[i / each]));
    write_npy(name + "_x.npy", x);
    write_npy(name + "_y.npy", y);
  }

  static std::string data(const std::string& name) {
    return " --input " + name + "_x.npy --target " + name + "_y.npy --threads 1 ";
  }
  double accuracy(const std::string& name) const { return json("eval out.tflite" + data(name)).number("/accuracy"); }
};

TEST_CASE_METHOD(Colours, "Added classes are learned, and the old ones survive without their data") {
  const std::string model = GENERATE("cnn.tflite", "cnn_int8.tflite");
  const std::string layers = GENERATE("--train-last 1", "--train *");
  text("train " + model + data("old") + "--new-head --class-names red,green,blue --lr 0.001 --epochs 2 -o old.tflite " +
       layers);
  const Outcome outcome =
      run("train old.tflite --add-classes --class-names red,green,blue,amber --lr 0.01 --epochs 20 -o out.tflite" +
          data("new"));
  CAPTURE(model, layers, outcome.err);
  CHECK(contains(outcome.err, "only the new classes' weights train"));
  CHECK(!contains(outcome.err, "no mean embeddings"));
  const Document report = json("eval out.tflite" + data("all"));
  CHECK(report.number("/accuracy") > 0.95);
  CHECK(report.text("/classes/3/name") == "amber");
}

TEST_CASE_METHOD(Colours, "Added classes leave the old weights of a model without means as they are") {
  write_npy("new_y.npy", {{12}, Floats(12, 4)});
  CHECK(contains(run("train cnn.tflite --add-classes -o out.tflite" + data("new")).err, "no mean embeddings for 4"));
  CHECK(accuracy("new") > 0.9);
  const Floats before = weights("cnn.tflite"), after = weights("out.tflite");
  CHECK(std::ranges::all_of(before, [&](float weight) { return std::ranges::count(after, weight) > 0; }));
  CHECK(
      contains(run("train cnn.tflite --add-classes -o out.tflite" + data("old")).err, "has all of the data's classes"));
}

TEST_CASE_METHOD(Colours, "Added classes resume, export and plan as a new head does") {
  text("train cnn.tflite --new-head --train-last 1 -o old.tflite" + data("old"));
  const std::string job = "old.tflite --lr 0.01 --batch-size 5 --memory-budget 64KiB" + data("new");
  const std::string whole = trained_file(job + "--add-classes --epochs 4");
  train(job + "--add-classes --epochs 2 --checkpoint run.ckpt");
  const Document resumed = train(job + "--add-classes --epochs 4 --checkpoint run.ckpt --resume");
  CHECK((read("out.tflite") == whole));
  text("export old.tflite --checkpoint run.ckpt -o exported.tflite");
  CHECK((read("exported.tflite") == whole));
  CHECK(json("plan-memory " + job + "--add-classes --epochs 4").number("/total_bytes") ==
        resumed.number("/planned_bytes"));
  CHECK(contains(
      run("train -o out.tflite " + job + "--new-head --classes 4 --epochs 4 --checkpoint run.ckpt --resume").err,
      "--add-classes was set"));
}

TEST_CASE_METHOD(Colours, "Added classes train every layer once the data has all the old ones") {
  text("train cnn.tflite --new-head --train-last 1 -o old.tflite" + data("old"));
  train("old.tflite --add-classes --lr 0.001" + data("all"));
  CHECK(largest_difference(weights("old.tflite", 0), weights("out.tflite", 0)) > 0);
  CHECK(accuracy("all") > 0.95);
}

TEST_CASE_METHOD(Colours, "A head starts from the class means, or else from the seed") {
  const std::string job = "cnn.tflite --new-head --train-last 1 --lr 1e-12 --epochs 1 --no-shuffle" + data("all");
  CHECK(difference(job + "--seed 1", job + "--seed 2 --head-init means") == 0);
  CHECK(accuracy("all") > 0.95);
  CHECK(difference(job + "--seed 1 --head-init random", job + "--seed 2 --head-init random") > 0.1);
  CHECK(accuracy("all") < 0.8);
}

}  // namespace
}  // namespace circlet::end_to_end
