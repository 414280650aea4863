// Other classes for detector.tflite, whose output is [1, 4 + classes, 20 places], and the names that it keeps.
#include <algorithm>

#include "catch.h"
#include "scratch.h"

namespace circlet::end_to_end {
namespace {

struct RenewedDetector : Scratch {
  static constexpr Index places = 20;

  RenewedDetector() {
    write_labelled_boxes("set", 4);
    text("train detector.tflite --new-head --class-names cat,dog --epochs 1 -o pets.tflite" + job);
  }

  Npy outputs_of(const std::string& model) const {
    text("predict " + model + " --data set/images/0.png -o outputs.npy");
    return read_npy("outputs.npy");
  }

  std::string labels_of(const std::string& model) const {
    CHECK(!contains(run("export " + model + " -o labels.txt").err, "warning"));
    return read("labels.txt");
  }

  const std::string job = " --data set --rescale 1/255 --lr 0.01 --batch-size 3 --threads 1 ";
};

TEST_CASE_METHOD(RenewedDetector, "new predictors: a new head has the data's classes, and starts with rare scores") {
  text("train pets.tflite --new-head --class-names ant,bee,owl --epochs 1 -o out.tflite" + job + "--lr 1e-9");
  const Npy before = outputs_of("pets.tflite"), after = outputs_of("out.tflite");
  REQUIRE(after.shape == Shape{1, 4 + 3, places});
  const auto boxes = [](const Npy& all) { return Floats(all.values.begin(), all.values.begin() + 4 * places); };
  CHECK(largest_difference(boxes(before), boxes(after)) < 1e-5);
  CHECK(*std::max_element(after.values.begin() + 4 * places, after.values.end()) < 0.02);
  CHECK(labels_of("out.tflite") == "ant\nbee\nowl\n");
}

TEST_CASE_METHOD(RenewedDetector, "new predictors: added classes leave those that the data lacks as they are") {
  text("train pets.tflite --add-classes --class-names dog,owl --epochs 3 -o out.tflite" + job);
  CHECK(labels_of("out.tflite") == "cat\ndog\nowl\n");
  const Npy before = outputs_of("pets.tflite"), after = outputs_of("out.tflite");
  REQUIRE(after.shape == Shape{1, 4 + 3, places});
  const auto change_in = [&](Index row) {
    const auto of = [&](const Floats& all) {
      return Floats(all.begin() + row * places, all.begin() + (row + 1) * places);
    };
    return largest_difference(of(before.values), of(after.values));
  };
  for (Index row = 0; row <= 4; ++row) CHECK(change_in(row) < 1e-7);
  CHECK(change_in(5) > 1e-4);
}

TEST_CASE_METHOD(RenewedDetector, "new predictors: a resumed run gives the same bytes") {
  for (const std::string how : {"new-head", "add-classes"}) {
    const std::string train = "train pets.tflite --class-names bee,owl --" + how + job;
    const std::string checkpoint = " --checkpoint " + how + ".ckpt ";
    text(train + "--epochs 3 -o whole.tflite");
    text(train + checkpoint + "--epochs 1 -o part.tflite");
    text(train + checkpoint + "--epochs 3 --resume -o resumed.tflite");
    CHECK((read("resumed.tflite") == read("whole.tflite")));
    CHECK((read("part.tflite") != read("whole.tflite")));
  }
}

TEST_CASE_METHOD(RenewedDetector, "new predictors: conversions keep the names") {
  CHECK(!contains(run("export pets.tflite --quantize int8 --data set/images -o int8.tflite").err, "labels"));
  text("export int8.tflite --dequantize -o float.circle");
  for (const std::string model : {"int8.tflite", "float.circle"}) {
    CHECK(labels_of(model) == "cat\ndog\n");
    CHECK(contains(text("inspect " + model + " --json"), "\"dog\""));
    CHECK(json("eval " + model + " --data set").text("/classes/1/name") == "dog");
  }
}

TEST_CASE_METHOD(RenewedDetector, "new predictors: class names come from a file, however it was saved") {
  using namespace std::string_view_literals;
  for (const std::string_view names : {"\xef\xbb\xbf\r\nx \ry\r\n\r\n"sv, "\xff\xfex\0\r\0\n\0y\0"sv}) {
    write("names.txt", names);
    text("train pets.tflite --new-head --class-names names.txt --epochs 1 -o out.tflite" + job);
    CHECK(labels_of("out.tflite") == "x\ny\n");
  }
}

}  // namespace
}  // namespace circlet::end_to_end
