#ifdef CIRCLET_HAS_MPI

#include <fmt/core.h>

#include "catch.h"
#include "data_sets.h"

namespace circlet::end_to_end {
namespace {

const std::string mpirun = std::string(mpi_environment) + "; mpirun ";

// A BMP file of one pixel.
std::string picture_of_colour(int red, int green, int blue) {
  std::string file = "BM";
  for (const int word : {58, 0, 54, 40, 1, 1, 1 + (24 << 16), 0, 4, 0, 0, 0, 0, blue + (green << 8) + (red << 16)}) {
    for (int byte = 0; byte < 4; ++byte) file += static_cast<char>(word >> (8 * byte));
  }
  return file;
}

struct OnRanks : Training {
  Outcome on_ranks(int ranks, const std::string& arguments) const {
    return shell(fmt::format("{} -n {} circlet-mpi train -o ranks.tflite {}", mpirun, ranks, arguments));
  }

  Document train_on_ranks(int ranks, const std::string& arguments) const {
    const Outcome outcome = on_ranks(ranks, arguments + " --json");
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return Document(outcome.out);
  }

  void check_one_error(const Outcome& outcome, int status, const std::string& words) const {
    INFO(outcome.err);
    CHECK(outcome.status == status);
    CHECK(contains(outcome.err, words));
    CHECK(outcome.err.find("circlet: error") == outcome.err.rfind("circlet: error"));
    CHECK(!files().contains("ranks.tflite"));
  }
};

}  // namespace

TEST_CASE_METHOD(OnRanks, "ranks train as one process does, on batches that are uneven or too small") {
  const std::vector<std::pair<int, std::string>> cases = {
      {2, cnn + "--batch-size 7 --threads 2 --clip-norm 0.1 --val-split 0.3 --keep-best --augment flip"},
      {2, mlp + "--batch-size 7 --threads 1 --lora 2"},
      {3, two_heads + "--batch-size 2 --threads 1 --momentum 0.5"},
      {2, fixed_batch + "--batch-size 5 --threads 1 --ignore-label 1 --val-split 0.3"},
      {3, fixed_batch + "--batch-size 9 --threads 2 --micro-batch 1 --train-last 1"},
      {2, "detector.tflite --data labelled --rescale 1/255 --batch-size 3 --threads 1 --val-split 0.3"}};
  write_labelled_boxes("labelled", 7);
  for (const auto& [ranks, job] : cases) {
    CAPTURE(ranks, job);
    const std::string arguments = job + " --optimizer sgd --lr 0.05 --epochs 2 --log log.jsonl";
    const Document alone = train(arguments);
    const std::size_t log_lines = split(read("log.jsonl"), '\n').size();
    const Document together = train_on_ranks(ranks, arguments);
    CHECK(largest_difference(weights("ranks.tflite"), weights("out.tflite")) < rounding);
    CHECK(split(read("log.jsonl"), '\n').size() == log_lines);
    for (const char* key : {"/epochs/1/loss", "/epochs/1/accuracy", "/epochs/1/val_loss"}) {
      if (alone.has(key)) CHECK(together.number(key) == Approx(alone.number(key)));
    }
  }
}

TEST_CASE_METHOD(OnRanks, "ranks pool the pictures that each decodes, and name all bad ones together") {
  const std::vector<std::string> classes{"a", "b", "c", "d"};
  write_pictures("pictures", classes, 1);
  for (int i = 0; i < 7; ++i) {
    write(fmt::format("pictures/{}/{}.bmp", classes[i % 4], i), picture_of_colour(30 * i, 200 - 20 * i, i * i));
  }
  const std::string job =
      "cnn.tflite --data pictures --rescale 1/255 --optimizer sgd --lr 0.05 --batch-size 4 --threads 1 --epochs ";
  const Floats whole = trained_weights(job + "2");
  // The checkpoint has a checksum of the pixels.
  train_on_ranks(3, job + "1 --checkpoint run.ckpt");
  CHECK(largest_difference(trained_weights(job + "2 --checkpoint run.ckpt --resume"), whole) < rounding);

  shell("rm ranks.tflite");
  write("pictures/a/0.png", "");
  check_one_error(on_ranks(3, job + "1"), 1, "a/0.png: expected a JPEG");
  write("pictures/a/4.bmp", "BM");
  const Outcome outcome = on_ranks(3, job + "1");
  check_one_error(outcome, 1, "2 of 11 images");
  CHECK(contains(outcome.err, "a/4.bmp"));
}

TEST_CASE_METHOD(OnRanks, "ranks write one event file for TensorBoard") {
  train_on_ranks(2, mlp + "--lr 0.01 --epochs 1 --threads 1 --tensorboard runs");
  CHECK(split(shell("ls runs").out, '\n').size() == 1);
}

TEST_CASE_METHOD(OnRanks, "ranks share the ranges of a quantized model") {
  const std::string job = "cnn_int8.tflite --input cnn_x.npy --target cnn_y.npy --epochs 8 --optimizer sgd --lr 1";
  train(job);
  train_on_ranks(2, job);
  const auto scale_of = [&](const std::string& model) {
    return json("inspect " + model).number("/subgraphs/0/tensors/13/quantization/scale/0");
  };
  CHECK(scale_of("ranks.tflite") == Approx(scale_of("out.tflite")).epsilon(1e-4));
  CHECK(scale_of("ranks.tflite") != scale_of("cnn_int8.tflite"));
}

TEST_CASE_METHOD(OnRanks, "a checkpoint resumes on another number of ranks") {
  const std::string job = mlp + "--batch-size 5 --lr 0.01 --threads 1 --epochs ";
  const Floats whole = trained_weights(job + "3");
  train_on_ranks(3, job + "1 --checkpoint run.ckpt");
  CHECK(contains(on_ranks(2, job + "2 --checkpoint run.ckpt --resume").err, "after step 5"));
  CHECK(largest_difference(trained_weights(job + "3 --checkpoint run.ckpt --resume"), whole) < rounding);
}

TEST_CASE_METHOD(OnRanks, "a signal to one rank saves the checkpoint and stops them all") {
  const std::string train = "circlet-mpi train -o ranks.tflite --epochs 100000 --log log --checkpoint run.ckpt" + mlp;
  const Outcome stopped = shell(fmt::format(R"({0} -n 1 {1} : -n 1 bash -c 'echo $$ >pid; exec {1}' &
      until [[ -s log ]] || ! kill -0 $!; do sleep 0.05; done
      kill $(<pid); wait $!)",
                                            mpirun, train));
  check_one_error(stopped, 143, "saved in 'run.ckpt'");
}

TEST_CASE_METHOD(OnRanks, "an error on any rank ends them all with one message") {
  const auto with_second = [&](const std::string& arguments) {
    return on_ranks(1, fmt::format("{} : -n 1 circlet-mpi train -o ranks.tflite {}", mlp, arguments));
  };
  check_one_error(on_ranks(3, mlp + "--lr x"), 2, "--lr");
  check_one_error(on_ranks(2, mlp + "--optimizer sgd --lr 1e30"), 1, "the loss is");
  check_one_error(with_second("mlp.tflite --input missing.npy --target mlp_y.npy"), 1, "rank 1: ");
  check_one_error(with_second(cnn), 1, "as rank 0 has");
  check_one_error(with_second(mlp + "--epochs 1"), 1, "out of step");
}

}  // namespace circlet::end_to_end

#endif
