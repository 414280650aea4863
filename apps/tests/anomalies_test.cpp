// Standardizing, and autoencoders that tell anomalies.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "catch.h"
#include "data_sets.h"

namespace circlet::end_to_end {
namespace {

// auto.tflite maps four values to four. Every fourth row of all.csv is worn, and three times as far from the mean.
struct Autoencoder : Training {
  static constexpr Index rows = 40;
  Npy values = random_array({rows, 4}, 9);
  const std::string briefly = " --epochs 2 --lr 0.01 --threads 1 ";

  Autoencoder() {
    text(
        "train mlp.tflite --input mlp_x.npy --target mlp_x.npy --new-head --head-init random --loss mse -o "
        "auto.tflite" +
        briefly);
    std::string all = "a,b,c,d,state\n", normal = all;
    for (Index row = 0; row < rows; ++row) {
      float* x = &values.values[4 * row];
      if (is_worn(row)) std::transform(x, x + 4, x, [](float value) { return 3 * value; });
      const std::string line =
          fmt::format("{},{},{},{},{}\n", x[0], x[1], x[2], x[3], is_worn(row) ? "broken" : "Good");
      all += line;
      if (!is_worn(row)) normal += line;
    }
    write("all.csv", all);
    write("normal.csv", normal);
    write_npy("all.npy", values);
  }

  static bool is_worn(Index row) { return row % 4 == 0; }
};

}  // namespace

TEST_CASE_METHOD(Training, "standardizing keeps the detail of a column far from 0, and is remembered") {
  // Each column has the mean `centre` and the deviation 1/8, but the last is constant.
  const auto table = [](double centre, double step) {
    std::string csv = "a,b,c,d,u,v\n";
    for (int row = 0; row < 8; ++row) {
      const auto value = [&](int bit) { return centre + ((row & bit) != 0 ? step : -step); };
      csv += fmt::format("{},{},{},{},{},0.5\n", value(1), value(2), value(4), centre, row * 0.125);
    }
    return csv;
  };
  write("raw.csv", table(1e9, 0.125));
  write("done.csv", table(0, 1));
  const std::string job = "mlp.tflite --label u,v --epochs 2 --lr 0.01 --data ";
  const Floats expected = trained_weights(job + "done.csv");
  const double loss = json("eval out.tflite --data done.csv").number("/loss");
  CHECK(largest_difference(trained_weights(job + "raw.csv --standardize"), expected) < rounding);
  CHECK(json("eval out.tflite --data raw.csv").number("/loss") == Approx(loss).epsilon(1e-4));
  CHECK(run("train -o out.tflite " + job + "raw.csv --standardize --mean 1").status == 2);
}

TEST_CASE_METHOD(Autoencoder, "an autoencoder learns only the normal class, and needs no labels") {
  const std::string job = "auto.tflite --reconstruct --standardize" + briefly;
  const Floats of_normal = trained_weights(job + "--data normal.csv --label state");
  CHECK(trained_weights(job + "--data all.csv --label state") == of_normal);
  CHECK(contains(run("train -o out.tflite --data all.csv --label state " + job).err, "30 samples of 'Good'"));
  CHECK(difference("auto.tflite --input all.npy --reconstruct" + briefly,
                   "auto.tflite --input all.npy --target all.npy" + briefly) == 0);
  CHECK(contains(run("eval mlp.tflite --input all.npy --reconstruct").err, "as many real numbers"));
  write("unnamed.csv", "a,b,c,d,state\n1,2,3,4,left\n2,3,4,5,right\n");
  CHECK(contains(run("eval auto.tflite --reconstruct --data unnamed.csv --label state").err, "named 'normal'"));
}

TEST_CASE_METHOD(Autoencoder, "an autoencoder's errors give its AUC and its thresholds") {
  const Document trained =
      train("auto.tflite --reconstruct --data normal.csv --label state --val-data normal.csv" + briefly);
  const Document predicted = json("predict out.tflite --input all.npy -o outputs.npy");
  const Floats errors = predicted.column("/predictions", "error"), outputs = read_npy("outputs.npy").values;
  Floats normal, worn;
  for (Index row = 0; row < rows; ++row) {
    double squares = 0;
    for (Index i = 4 * row; i < 4 * row + 4; ++i) squares += std::pow(outputs[i] - values.values[i], 2);
    CHECK(errors[row] == Approx(squares / 4).epsilon(1e-4));
    (is_worn(row) ? worn : normal).push_back(errors[row]);
  }
  CHECK(trained.number("/threshold/value") == Approx(std::ranges::max(normal)));
  CHECK(predicted.number("/threshold") == trained.number("/threshold/value"));

  const auto share_above = [](const Floats& group, double threshold) {
    return static_cast<double>(std::ranges::count_if(group, [&](float error) { return error > threshold; })) /
           static_cast<double>(group.size());
  };
  const Document scores = json("eval out.tflite --data all.csv --label state");
  const double threshold = scores.number("/threshold"),
               merit = share_above(worn, threshold) - share_above(normal, threshold);
  double auc = 0;
  for (const float error : normal) {
    auc += share_above(worn, error) / static_cast<double>(normal.size());
    CHECK(share_above(worn, error) - share_above(normal, error) <= merit + 1e-9);
  }
  CHECK(scores.number("/auc") == Approx(auc));
  CHECK(scores.number("/true_positive_rate") == Approx(share_above(worn, threshold)));
}

TEST_CASE_METHOD(Autoencoder, "a threshold comes from samples that were held out, also after a resume") {
  const std::string job = "auto.tflite --reconstruct --input all.npy";
  CHECK(contains(run("train -o out.tflite " + job + briefly).err, "no threshold"));
  CHECK_FALSE(json("predict out.tflite --input all.npy").has("/threshold"));
  const double chosen = train(job + " --epochs 2").number("/threshold/value");
  CHECK(train(job + " --epochs 2 --val-split 0.5").number("/threshold/value") == chosen);
  train(job + " --epochs 1 --checkpoint run.ckpt");
  CHECK(train(job + " --epochs 2 --checkpoint run.ckpt --resume").has("/threshold/value"));
}

TEST_CASE_METHOD(Autoencoder, "flags for logs are refused for arrays, and spaces can separate columns") {
  CHECK(contains(run("predict auto.tflite --input all.npy --window 2").err, "--window cuts"));
  CHECK(contains(run("predict auto.tflite --input all.npy --columns 0,1,2,3").err, "--columns is for"));
  write("commas.csv", "1,2,3,4\n5,6,7,8\n");
  write("spaces.csv", "a b c d\n 1  2 3 4 \n5 6 7   8\n");
  const auto loss = [&](const std::string& file) {
    return json("eval auto.tflite --reconstruct --data " + file).number("/loss");
  };
  CHECK(loss("spaces.csv") == loss("commas.csv"));
}

TEST_CASE_METHOD(Autoencoder, "a threshold follows a change of precision, or goes") {
  const Document trained = train("auto.tflite --reconstruct --data all.csv --label state --val-split 0.3" + briefly);
  CHECK(trained.number("/written/anomalous_samples") == 10);
  text("export out.tflite --quantize int8 --input all.npy -o int8.tflite");
  const double moved = json("predict int8.tflite --input all.npy").number("/threshold");
  CHECK(moved != trained.number("/threshold/value"));
  CHECK(moved == Approx(trained.number("/threshold/value")).epsilon(0.2));
  CHECK(contains(run("export out.tflite --quantize float16 -o half.tflite").err, "dropped the threshold"));
  CHECK_FALSE(json("predict half.tflite --input all.npy").has("/threshold"));
}

}  // namespace circlet::end_to_end
