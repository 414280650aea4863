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

TEST_CASE_METHOD(Training, "named losses add up by their weights, from flags or a config file") {
  const std::string inputs = "eval two_heads.tflite --input left.npy --input right.npy ";
  const double scores = json(inputs + "--target scores=scores.npy --loss focal").number("/loss");
  const Document value = json(inputs + "--target value=value.npy --loss MAE");
  CHECK(value.number("/mae") == Approx(value.number("/loss")));
  write("losses.toml", "[loss]\nscores = 'focal:2'\nvalue = 'mae:0.5'\n");
  for (const char* flags : {"--loss value=mae:1/2 --loss focal:2", "--config losses.toml"}) {
    CHECK(json("eval" + two_heads + flags).number("/loss") == Approx(2 * scores + value.number("/loss") / 2));
  }
  CHECK(contains(run("eval" + two_heads + "--loss Value=mae").err, "no output is named 'Value'"));
  CHECK(contains(run(inputs + "--target scores=scores.npy --loss value=mae").err, "has no target"));
  for (const char* bad : {"mae:-1", "mae:", "=mae", "value=", "hinge"}) {
    CHECK(run("eval" + two_heads + "--loss " + bad).status == 2);
  }
}

TEST_CASE_METHOD(Training, "a run with weights and ignored labels resumes, but only with the same") {
  const std::string job = two_heads + "--lr 0.01 --batch-size 2 --ignore-label 1 --loss value=mae:2 ";
  const std::string whole = trained_file(job + "--epochs 2");
  train(job + "--epochs 1 --checkpoint run.ckpt");
  const std::string resumed = job + "--epochs 2 --checkpoint run.ckpt --resume ";
  CHECK(contains(run("train -o out.tflite" + resumed + "--loss value=mae").err, "the weighting of the losses"));
  CHECK(contains(run("train -o out.tflite" + resumed + "--ignore-label 2").err, "--ignore-label was 1"));
  CHECK(trained_file(resumed) == whole);
}

TEST_CASE_METHOD(Training, "the ignored label is remembered, until a flag or a new head replaces it") {
  const std::string data = " --input cnn_x.npy --target cnn_y.npy ";
  const auto loss = [&](const std::string& flags) { return json("eval out.tflite" + data + flags).number("/loss"); };
  write("first.tflite", trained_file(cnn + "--lr 0.01 --epochs 1 --ignore-label 1"));
  CHECK(contains(text("inspect out.tflite"), "ignore_label: 1"));
  CHECK(loss("") == loss("--ignore-label 1"));
  CHECK(loss("") != loss("--ignore-label -1"));
  const std::string again = "first.tflite --lr 0.01 --epochs 1" + data;
  CHECK(trained_file(again) == trained_file(again + "--ignore-label 1"));
  train(again + "--ignore-label 2");
  CHECK(loss("") == loss("--ignore-label 2"));
  train(again + "--new-head");
  CHECK(loss("") == loss("--ignore-label -1"));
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
