// What targets stand for, from training to evaluation.
#include <cmath>

#include "catch.h"
#include "data_sets.h"

namespace circlet::end_to_end {

TEST_CASE_METHOD(Training, "validation weighs classes as training does") {
  const Document report =
      train(cnn + "--val-input cnn_x.npy --val-target cnn_y.npy --class-weights 1,1,9,9 --lr 1e-12 --epochs 1");
  CHECK(report.number("/epochs/0/val_loss") == Approx(report.number("/epochs/0/loss")).epsilon(1e-4));
}

TEST_CASE_METHOD(Training, "labels that are names are remembered, for eval and predict") {
  Npy labels = read_npy("cnn_y.npy");
  for (float& label : labels.values) label = label < 2 ? 10010 : 10020;
  write_npy("names.npy", labels);
  train("cnn.tflite --input cnn_x.npy --target names.npy --new-head --epochs 1");
  const Document report = json("eval out.tflite --input cnn_x.npy --target names.npy");
  CHECK(report.text("/classes/1/name") == "10020");
  CHECK_FALSE(report.has("/classes/2/name"));
  CHECK(contains(text("predict out.tflite --input cnn_x.npy --top 2"), "10010"));
}

TEST_CASE_METHOD(Training, "eval and train refuse negative targets under a cross-entropy") {
  write_npy("signed.npy", random_array({samples, 4}, 1));
  for (const std::string command : {"eval", "train -o out.tflite"}) {
    const Outcome outcome = run(command + " cnn.tflite --input cnn_x.npy --target signed.npy");
    CHECK(outcome.status == 1);
    CHECK(contains(outcome.err, "signed.npy: sample 0: expected targets from 0 to 1"));
  }
}

TEST_CASE_METHOD(Training, "eval fails on outputs that are no numbers") {
  std::string model = read("cnn.tflite");
  const auto bytes_of = [](float value) { return std::string(reinterpret_cast<const char*>(&value), sizeof value); };
  model.replace(model.find(bytes_of(weights("cnn.tflite", 0)[0])), sizeof(float), bytes_of(NAN));
  write("nan.tflite", model);
  const Outcome outcome = run("eval nan.tflite --input cnn_x.npy --target cnn_y.npy");
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "expected a finite loss"));
}

}  // namespace circlet::end_to_end
