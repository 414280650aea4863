// Distillation: train --teacher.
#include <array>
#include <cmath>
#include <numeric>

#include "catch.h"
#include "data_sets.h"

namespace circlet::end_to_end {
namespace {

// The teachers are the test models after some training.
struct Distilling : Training {
  const std::string unlabelled = " cnn.tflite --teacher teacher.tflite --input cnn_x.npy ";
  const std::string one_step = " --epochs 1 --lr 0.01 ";

  Distilling() { text("train" + cnn + "--epochs 3 --lr 0.03 -o teacher.tflite"); }

  Floats outputs_of(const std::string& model, const std::string& data) const {
    text("predict " + model + " " + data + " -o scores.npy");
    return read_npy("scores.npy").values;
  }

  // T^2 KL, as a mean over rows of four probabilities.
  static double divergence(const Floats& teacher, const Floats& student, double temperature) {
    const auto softened = [&](const Floats& all, std::size_t first) {
      std::array<double, 4> row{};
      for (std::size_t i = 0; i < 4; ++i) row[i] = std::pow(all[first + i], 1 / temperature);
      const double sum = std::reduce(row.begin(), row.end());
      for (double& share : row) share /= sum;
      return row;
    };
    double sum = 0;
    for (std::size_t first = 0; first < teacher.size(); first += 4) {
      const std::array<double, 4> p = softened(teacher, first), q = softened(student, first);
      for (std::size_t i = 0; i < 4; ++i) sum += p[i] * std::log(p[i] / q[i]);
    }
    return temperature * temperature * sum * 4 / static_cast<double>(teacher.size());
  }
};

}  // namespace

TEST_CASE_METHOD(Distilling, "a student's loss is the softened divergence, mixed with the labels' loss") {
  const Floats taught = outputs_of("teacher.tflite", "--input cnn_x.npy");
  const Floats own = outputs_of("cnn.tflite", "--input cnn_x.npy");
  const double soft = divergence(taught, own, 3), hard = losses(cnn + one_step)[0];
  REQUIRE(soft > 0.01);
  const std::string warm = unlabelled + one_step + "--temperature 3 ";
  CHECK(std::abs(losses(warm)[0] - soft) < 1e-4);
  CHECK(std::abs(losses(warm + "--target cnn_y.npy --label-weight 0.25")[0] - (0.75 * soft + 0.25 * hard)) < 1e-4);
  CHECK(difference(warm + "--target cnn_y.npy --label-weight 1 --optimizer sgd", cnn + one_step + "--optimizer sgd") <
        rounding);
}

TEST_CASE_METHOD(Distilling, "a model has nothing to learn from itself, whatever its outputs and its split") {
  for (const std::string& model : {mlp, cnn, fixed_batch, two_heads}) {
    CAPTURE(model);
    const std::string inputs = model.substr(0, model.find("--target")), file = model.substr(0, model.find("--input"));
    const Document report =
        train(fmt::format("{}--teacher{}--epochs 2 --optimizer sgd --lr 0.01 --val-split 0.3", inputs, file));
    CHECK(std::abs(report.number("/epochs/1/loss")) < rounding);
    CHECK(std::abs(report.number("/epochs/1/val_loss")) < rounding);
    if (model != mlp) CHECK(report.number("/epochs/1/val_agreement") == 1);  // which gives values
    CHECK_FALSE(report.has("/epochs/1/accuracy"));
  }
}

TEST_CASE_METHOD(Distilling, "labels to validate on give an accuracy, and change nothing that is learned") {
  const std::string held_out = "--val-input cnn_x.npy --val-target cnn_y.npy";
  const double accuracy = train(unlabelled + one_step + held_out).number("/epochs/0/val_accuracy");
  CHECK(accuracy == json("eval out.tflite --input cnn_x.npy --target cnn_y.npy").number("/accuracy"));
  CHECK(difference(unlabelled + one_step + "--optimizer sgd " + held_out, unlabelled + one_step + "--optimizer sgd") <
        rounding);
}

TEST_CASE_METHOD(Distilling, "a student gets its teacher's classes, by whose names labels go") {
  write_pictures("pets", {"cat", "dog", "eel"}, 3);
  text("train cnn.tflite --data pets --new-head --rescale 1/255 --epochs 1 --lr 0.01 -o pets.tflite");
  const std::string student = "train cnn.tflite --teacher pets.tflite -o out.tflite" + one_step;
  CHECK(contains(run(student + "--data pets/cat").err, "--new-head"));
  CHECK(contains(run(student + "--data pets/cat --new-head").err, "Classes: cat, dog, eel"));
  CHECK(outputs_of("out.tflite", "--data pets/cat").size() == 9);

  write_pictures("some", {"dog", "eel"}, 2);
  CHECK(contains(run(student + "--data some --new-head").err, "Classes: cat, dog, eel"));
  write_pictures("days", {"monday", "tuesday"}, 2);
  CHECK(run(student + "--data days --new-head").status != 0);
  CHECK(run(student + "--data days --new-head --label-weight 0").status == 0);
}

TEST_CASE_METHOD(Distilling, "pictures reach a teacher by its own preprocessing") {
  write_pictures("pets", {"a", "b", "c", "d"}, 2);
  text("train teacher.tflite --data pets --rescale 1/255" + one_step + "-o unit.tflite");
  const double expected = divergence(outputs_of("unit.tflite", "--data pets"),
                                     outputs_of("cnn.tflite", "--data pets --rescale 1/127.5,-1"), 2);
  const std::string student = "cnn.tflite --teacher unit.tflite --data pets --rescale 1/127.5,-1 --label-weight 0";
  CHECK(std::abs(losses(student + one_step)[0] - expected) < 1e-4);
}

TEST_CASE_METHOD(Distilling, "distillation resumes to the same bytes, and only with the same teacher") {
  const std::string base = unlabelled + "--lr 0.01 --batch-size 8 --augment flip ";
  const std::string whole = trained_file(base + "--epochs 3"), resumed = "--checkpoint run.ckpt --resume --epochs ";
  train(base + resumed + "1");
  CHECK(trained_file(base + resumed + "3") == whole);
  text("export cnn.tflite --checkpoint run.ckpt -o exported.tflite");
  CHECK(read("exported.tflite") == whole);
  write("teacher.tflite", read("cnn_int8.tflite"));
  CHECK(contains(run("train -o out.tflite" + base + resumed + "4").err, "the teacher's checksum"));
}

TEST_CASE_METHOD(Distilling, "an int8 student learns by default settings, and a frozen one by its plan") {
  const Floats curve = losses("cnn_int8.tflite --teacher teacher.tflite --input cnn_x.npy --epochs 8");
  CHECK(curve.back() < curve.front());
  const std::string last = unlabelled + "--train-last 1 --epochs 3 --lr 0.01 --memory-budget 8MiB";
  CHECK(train(last).number("/planned_bytes") == json("plan-memory" + last).number("/total_bytes"));
  // Only a run of several epochs caches the frozen layers.
  const std::string mixed = unlabelled + "--target cnn_y.npy --train-last 1 --lr 0.01 --batch-size 8 --epochs ";
  CHECK(std::abs(losses(mixed + "3")[0] - losses(mixed + "1")[0]) < rounding);
}

TEST_CASE_METHOD(Distilling, "a teacher that does not fit is refused, and none is overwritten") {
  CHECK(contains(run("train" + cnn + "--teacher mlp.tflite -o out.tflite").err, "the teacher 'mlp.tflite'"));
  CHECK(contains(run("train" + unlabelled + "-o teacher.tflite").err, "would overwrite"));
  CHECK(contains(run("train" + unlabelled + "--label-smoothing 0.1 -o out.tflite").err, "needs labels"));
  CHECK_FALSE(files().contains("out.tflite"));
}

}  // namespace circlet::end_to_end
