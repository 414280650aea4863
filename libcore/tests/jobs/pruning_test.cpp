// Making zeros, and holding them.
#include <random>

#include "catch.h"
#include "data/data_files.h"
#include "jobs/export/apply_checkpoint.h"
#include "jobs/train/train.h"
#include "quantize/scheme/real_values.h"
#include "support/model_builder.h"

namespace circlet::data_test {
namespace {

// Two large layers of 1,024 weights, and a small one.
struct PruningRun : TrainObserver {
  static constexpr Index width = 32, samples = 16;

  Files files;
  test::ModelBuilder net;
  std::mt19937 random{1};
  TrainSettings settings{.run = {.threads = 1}, .epochs = 4, .batch_size = 4};
  std::vector<int> weights, biases;
  Index step = 0, last_step = -1;

  PruningRun() {
    int x = net.input({1, width});
    for (const Index units : {width, width, Index{2}}) {
      weights.push_back(net.constant(test::tabulate({units, width}, [&](const Shape&) { return drawn() / 4; })));
      biases.push_back(net.constant(test::filled({units})));
      x = net.op("FULLY_CONNECTED", {x, weights.back(), biases.back()});
    }
    net.output(x);
    Floats inputs(samples * width), targets(samples * 2);
    for (float& value : inputs) value = drawn();
    for (float& value : targets) value = drawn();
    settings.run.data = {{files.add(npy({samples, width}, inputs))}, {files.add(npy({samples, 2}, targets))}};
  }

  void stepped(const StepReport& report) override { step = report.step; }
  bool wants_to_stop() override { return step == last_step; }
  TrainResult run() { return train(net.model(), settings, *this, ignore_warning); }

  // In -1..1, and never zero.
  float drawn() { return (static_cast<float>(random() % 2000) + 0.5F) / 1000 - 1; }
  static Floats values(const Model& model, int tensor) {
    return real_elements(model, model.subgraphs[0].tensors[tensor]);
  }
  Index zeros(const Model& model, int layer) const { return std::ranges::count(values(model, weights[layer]), 0.0F); }

  void zero_front(int layer, Index count) {
    Floats thinned = values(net.model(), weights[layer]);
    std::fill_n(thinned.begin(), count, -0.0F);
    net.model().buffers[net.tensor(weights[layer]).buffer].data = Bytes(std::move(thinned));
  }
};

}  // namespace

TEST_CASE_METHOD(PruningRun, "pruning takes the smallest weights of each large layer, even in one step") {
  settings.pruning.share = 0.75;
  settings.epochs = 1;
  settings.batch_size = samples;
  const TrainResult result = run();
  CHECK(result.zeros->share() == 0.75);
  CHECK(zeros(result.model, 0) == 768);
  CHECK(zeros(result.model, 2) == 0);
  const Floats before = values(net.model(), weights[1]), after = values(result.model, weights[1]);
  float largest_lost = 0, smallest_kept = 1;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (after[i] == 0) largest_lost = std::max(largest_lost, std::abs(before[i]));
    if (after[i] != 0) smallest_kept = std::min(smallest_kept, std::abs(before[i]));
  }
  CHECK(largest_lost <= smallest_kept);
}

TEST_CASE_METHOD(PruningRun, "pruned weights stay zero under every optimizer, with decay and clipping") {
  settings.pruning.share = 0.5;
  settings.optimizer.optimizer = GENERATE(kernels::Optimizer::Sgd, kernels::Optimizer::Adam, kernels::Optimizer::AdamW);
  settings.optimizer.momentum = 0.9;
  settings.optimizer.weight_decay = 0.1;
  settings.clip_norm = 0.5;
  CHECK(run().zeros->zeros == 1024);
}

TEST_CASE_METHOD(PruningRun, "held zeros stay in layers of any size, and biases train") {
  zero_front(0, 100);
  zero_front(2, 10);
  settings.pruning.holds_zeros = true;
  const Model model = run().model;
  CHECK(zeros(model, 0) == 100);
  CHECK(zeros(model, 2) == 10);
  CHECK(values(model, weights[0])[100] != values(net.model(), weights[0])[100]);
  CHECK(std::ranges::count(values(model, biases[0]), 0.0F) == 0);
}

TEST_CASE_METHOD(PruningRun, "a zero code is held, although quantized weights start off their codes") {
  const auto code = [&](const Shape& at) { return at[1] % 2 == 0 ? 0.0 : 30.0; };
  const int codes = net.constant(test::tabulate({width, width}, code), TensorType::Int8);
  net.tensor(codes).quantization = Quantization{.scale = {0.002F}, .zero_point = {0}};
  net.subgraph().operators[1].inputs[1] = weights[1] = codes;
  settings.optimizer.learning_rate = 0.002;
  CHECK(zeros(run().model, 1) < 512);
  settings.pruning.holds_zeros = true;
  CHECK(zeros(run().model, 1) == 512);
}

TEST_CASE_METHOD(PruningRun, "the share counts zeros that were there, and weights that are frozen") {
  settings.pruning.share = 0.5;
  SECTION("a layer has more than its share") {
    zero_front(0, 800);
    const Model model = run().model;
    CHECK(zeros(model, 0) == 800);
    CHECK(zeros(model, 1) == 224);
  }
  SECTION("half of a layer is frozen") {
    settings.selection.train = {"0=upper", "1"};
    CHECK(run().zeros->share() == Approx(0.5).margin(0.001));
  }
  SECTION("too much is frozen") {
    settings.selection.freeze = {"0"};
    CHECK_THROWS_WITH(run(), Catch::Contains("only 1024 of them train"));
  }
}

TEST_CASE_METHOD(PruningRun, "the best epoch is a fully pruned one, and patience waits for it") {
  settings.pruning.share = 0.875;
  settings.optimizer.learning_rate = 1e-6;
  settings.epochs = 8;
  settings.keep_best = true;
  settings.patience = 1;
  const TrainResult result = run();
  CHECK(result.kept_epoch > 4);
  CHECK(result.zeros->share() == 0.875);
}

TEST_CASE_METHOD(PruningRun, "a run that stops while it prunes resumes to the same weights, also with more epochs") {
  settings.pruning.share = 0.5;
  const Model whole = run().model;
  const std::string path = files.folder() + "/run.ckpt";
  settings.checkpoint.path = path;
  last_step = 3;
  CHECK_THROWS_AS(run(), Error);
  int warnings = 0;
  CHECK(zeros(apply_checkpoint(net.model(), path, [&](const Diagnostic&) { ++warnings; }), 0) < 512);
  CHECK(warnings == 1);

  settings.checkpoint.resume = true;
  settings.epochs = 40;
  last_step = 16;
  CHECK_THROWS_AS(run(), Error);
  const Model resumed = apply_checkpoint(net.model(), path, [&](const Diagnostic&) { ++warnings; });
  CHECK(warnings == 1);
  for (const int tensor : weights) CHECK(values(resumed, tensor) == values(whole, tensor));
}

}  // namespace circlet::data_test
