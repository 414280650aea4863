// The settings that follow from the data, as a user meets them.
#include "catch.h"
#include "data_sets.h"

namespace circlet::end_to_end {

TEST_CASE_METHOD(Training, "a run prints what it chose, and those flags repeat it") {
  const Outcome outcome = run("train -o out.tflite --json" + cnn);
  const Document report(outcome.out);
  const std::string chosen = read("out.tflite");
  CHECK(contains(outcome.err, "Chosen for this data:"));
  CHECK(contains(outcome.err, "--schedule cosine --epochs 100"));
  CHECK((trained_file(cnn + "--schedule cosine --epochs 100 --lr " + report.text("/learning_rate")) == chosen));
}

TEST_CASE_METHOD(Training, "a resumed run keeps the settings that it began with") {
  const std::string job = cnn + "--new-head --optimizer adamw --checkpoint run.ckpt --resume ";
  train(job + "--lr 0.02 --weight-decay 0 --head-init random --epochs 2");
  const std::string resumed = trained_file(job + "--epochs 4");
  CHECK((trained_file(cnn + "--new-head --optimizer adamw --lr 0.02 --weight-decay 0 --head-init random --epochs 4") ==
         resumed));
}

TEST_CASE_METHOD(Training, "a run with a chosen rate goes on to the bytes of a longer one") {
  const std::string job = GENERATE(false, true) ? cnn + "--new-head " : mlp;
  train(job + "--checkpoint run.ckpt --epochs 1");
  const std::string resumed = trained_file(job + "--checkpoint run.ckpt --resume --epochs 3");
  CHECK((trained_file(job + "--epochs 3") == resumed));
}

TEST_CASE_METHOD(Training, "adamw decays by 0.01 unless told otherwise") {
  const std::string job = mlp + "--optimizer adamw --lr 0.1 ";
  CHECK(difference(job, job + "--weight-decay 0.01") == 0);
  CHECK(difference(job, job + "--weight-decay 0") > rounding);
}

}  // namespace circlet::end_to_end
