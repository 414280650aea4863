// Schedules, early stopping and weighted losses.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "catch.h"
#include "data_sets.h"

namespace circlet::end_to_end {

TEST_CASE_METHOD(Training, "the learning rate follows the warm-up and the schedule") {
  const auto rates = [&](const std::string& flags) {
    train(mlp + "--lr 0.1 --batch-size 11 --epochs 3 --log log.jsonl " + flags);
    Floats found;
    for (const std::string& line : split(read("log.jsonl"), '\n')) {
      if (const Document event(line); event.text("/event") == "step") found.push_back(10 * event.number("/lr"));
    }
    return found;
  };
  const float eighth = std::numbers::sqrt2_v<float> / 4;
  CHECK(largest_difference(rates("--warmup 4"), {0.25, 0.5, 0.75, 1, 1, 1}) < rounding);
  CHECK(largest_difference(rates("--schedule step --step-epochs 2 --step-factor 0.5"), {1, 1, 1, 1, 0.5, 0.5}) <
        rounding);
  CHECK(largest_difference(rates("--schedule cosine --warmup 2"), {0.5, 1, 1, 0.5F + eighth, 0.5, 0.5F - eighth}) <
        rounding);
  CHECK(difference(mlp + "--epochs 1 --lr 0.1 --warmup 4", mlp + "--epochs 1 --lr 0.025") < rounding);
}

TEST_CASE_METHOD(Training, "patience stops after the best epoch, whose weights keep-best writes") {
  Npy opposite = read_npy("mlp_y.npy");
  for (float& value : opposite.values) value = 1 - value;
  write_npy("opposite.npy", opposite);
  const std::string base = mlp + "--lr 0.03 --batch-size 8 --val-input mlp_x.npy --val-target opposite.npy ";
  const Document report = train(base + "--epochs 50 --patience 3 --keep-best");
  const Floats kept = weights("out.tflite");
  const Floats curve = report.column("/epochs", "val_loss");
  const auto best = std::ranges::min_element(curve) - curve.begin() + 1;
  CHECK(std::ssize(curve) == best + 3);
  CHECK(report.number("/kept_epoch") == best);
  CHECK(largest_difference(kept, trained_weights(base + "--epochs " + std::to_string(best))) < rounding);
}

TEST_CASE_METHOD(Training, "class weights and label smoothing give the loss of their definitions") {
  text("predict cnn.tflite --input cnn_x.npy -o scores.npy");
  const Floats scores = read_npy("scores.npy").values, labels = read_npy("cnn_y.npy").values;
  const auto expected = [&](const Floats& class_weights, double smoothing) {
    double sum = 0;
    for (Index i = 0; i < samples * 4; ++i) {
      const auto label = static_cast<Index>(labels[i / 4]);
      sum -= class_weights[label] * ((i % 4 == label ? 1 - smoothing : 0) + smoothing / 4) * std::log(scores[i]);
    }
    return sum / samples;
  };
  Floats balanced;
  for (const float label : {0.F, 1.F, 2.F, 3.F}) balanced.push_back(samples / 4.0 / std::ranges::count(labels, label));
  const std::string one_step = cnn + "--epochs 1 ";
  CHECK(losses(one_step + "--label-smoothing 0.2")[0] == Approx(expected({1, 1, 1, 1}, 0.2)));
  CHECK(losses(one_step + "--class-weights balanced")[0] == Approx(expected(balanced, 0)));
  CHECK(losses(one_step + "--class-weights 1,0,3,0.5 --label-smoothing 0.1")[0] ==
        Approx(expected({1, 0, 3, 0.5}, 0.1)));
  CHECK(difference(one_step + "--optimizer sgd --lr 0.1 --class-weights 2,2,2,2",
                   one_step + "--optimizer sgd --lr 0.2") < rounding);
  CHECK(contains(run("train -o out.tflite --class-weights 1,2" + cnn).err, "has 4 classes"));
  CHECK(run("train -o out.tflite --label-smoothing 0.1" + mlp).status == 2);
}

TEST_CASE_METHOD(Training, "a new head has the data's classes, and the rest keeps its bytes") {
  write_npy("y.npy", largest_of(read_npy("cnn_x.npy"), 7));
  const Floats curve = losses("cnn.tflite --input cnn_x.npy --target y.npy --new-head --train-last 1 --lr 0.05");
  CHECK(curve.back() < curve.front());
  CHECK(weights("out.tflite", 0) == weights("cnn.tflite", 0));
  CHECK(run("validate out.tflite --strict").status == 0);
  text("predict out.tflite --input cnn_x.npy -o scores.npy");
  CHECK(read_npy("scores.npy").shape == Shape{samples, 7});
  CHECK(contains(run("train -o out.tflite --new-head --classes 2" + cnn).err, "the data has 4 classes"));
}

TEST_CASE_METHOD(Training, "the profile accounts for the whole step, on the kernels that CIRCLET_SIMD names") {
  double shares = 0;
  const Document report = train(cnn + "--profile");
  for (const float share : report.column("/profile", "share")) shares += share;
  CHECK(report.number("/data_profile/share") > 0);
  CHECK(report.number("/data_profile/share") < 1);
  CHECK(report.number("/data_profile/waiting_seconds") <= report.number("/data_profile/seconds"));
  CHECK(shares == Approx(1).epsilon(0.01));
  const Floats fastest = weights("out.tflite");
  CHECK(contains(shell("CIRCLET_SIMD=none circlet train -o out.tflite" + cnn).err, "expected a target"));
  CHECK(largest_difference(weights("out.tflite"), fastest) < 1e-3);
}

}  // namespace circlet::end_to_end
