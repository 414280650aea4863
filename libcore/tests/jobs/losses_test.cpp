// Weighted, focal and dice losses, ignored labels, and the figures of an evaluation.
#include <cmath>
#include <cstring>
#include <vector>

#include "catch.h"
#include "data/data_files.h"
#include "data/find_classes.h"
#include "fit/roc.h"
#include "jobs/infer/evaluate.h"
#include "jobs/train/train.h"
#include "settings/table.h"
#include "support/model_builder.h"

namespace circlet::data_test {
namespace {

// Its scores are its input, plus a bias that trains.
struct Scored {
  void build(const Shape& shape, const char* ending = nullptr) {
    const Index width = shape.back();
    Floats identity(width * width);
    for (Index i = 0; i < width; ++i) identity[i * width + i] = 1;
    const int scores = net.op("FULLY_CONNECTED",
                              {net.input(shape), net.constant({{width, width}, {identity.begin(), identity.end()}}),
                               bias = net.constant(test::filled({width}, 0))},
                              {"FullyConnectedOptions", {{"keep_num_dims", true}}});
    const bool is_softmax = ending != nullptr && std::string_view(ending) == "SOFTMAX";
    net.output(ending == nullptr ? scores
               : is_softmax      ? net.op(ending, {scores}, {"SoftmaxOptions", {{"beta", 1.0}}})
                                 : net.op(ending, {scores}));
  }

  void give(const Shape& shape, const Floats& x, const Shape& target_shape, const Floats& y,
            TensorType type = TensorType::Int32) {
    settings.run.data.inputs = {files.add(npy(shape, x))};
    settings.run.data.targets = {files.add(npy(target_shape, y, type))};
  }

  Evaluation evaluated() { return evaluate(net.model(), settings.run, note); }

  TrainResult trained() {
    TrainObserver observer;
    return train(net.model(), settings, observer, note);
  }

  Floats bias_in(const Model& model) const {
    const auto bytes = model.data_of(model.subgraphs[0].tensors[bias]);
    Floats values(bytes.size() / sizeof(float));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  Files files;
  test::ModelBuilder net;
  int bias = -1;
  TrainSettings settings{
      .run = {.threads = 1}, .optimizer = {.optimizer = kernels::Optimizer::Sgd, .learning_rate = 1}, .epochs = 1};
  std::string warnings;
  Warn note = [this](const Diagnostic& warning) { warnings += warning.message.text(); };
};

Floats uneven_scores(Index count) {
  Floats values(count);
  for (Index i = 0; i < count; ++i) values[i] = 2 * std::sin(static_cast<float>(i * i % 97));
  return values;
}

TEST_CASE_METHOD(Scored, "losses: a step follows the slope of eval's loss, however the batch is split") {
  const std::string loss = GENERATE("cross-entropy:0.5", "binary-cross-entropy", "focal:3", "dice", "huber");
  const char* ending = GENERATE(as<const char*>(), nullptr, "SOFTMAX", "LOGISTIC");
  const bool is_split = GENERATE(false, true);
  CAPTURE(loss, ending == nullptr ? "" : ending, is_split);
  build({1, 4, 5, 3}, ending);
  set_setting(settings, "loss", loss);
  set_setting(settings, "ignore_label", "7");
  if (is_split) settings.run.threads = 2, settings.run.micro_batch = 1;
  // From none of the first sample to all of the last.
  Floats labels(Index{3} * 20);
  for (Index i = 0; i < 60; ++i) labels[i] = static_cast<float>(i >= 40 ? 7 : i >= 33 ? -1 : i % 3);
  const auto loss_with = [&](Index unit, float by) {
    Floats x = uneven_scores(180);
    for (Index at = unit; at < 180; at += 3) x[at] += by;
    give({3, 4, 5, 3}, x, {3, 4, 5}, labels);
    return evaluated().loss;
  };
  const double slope = (loss_with(1, 0.02F) - loss_with(1, -0.02F)) / 0.04, before = loss_with(0, 0);
  const TrainResult result = trained();
  CHECK(result.epochs[0].loss == Approx(before));
  CHECK(-bias_in(result.model)[1] == Approx(slope).margin(2e-4));
}

TEST_CASE_METHOD(Scored, "losses: ignored samples change no figure, even where a batch has no others") {
  build({1, 3}, "SOFTMAX");
  give({3, 3}, {2, 0, 0, 0, 1, 0, 0, 0, 3}, {3}, {0, 2, 2});
  const Evaluation plain = evaluated();
  give({5, 3}, {9, 0, 0, 2, 0, 0, 0, 1, 0, 0, 9, 0, 0, 0, 3}, {5}, {-100, 0, 2, -1, 2});
  const Evaluation padded = evaluated();
  CHECK(padded.loss == Approx(plain.loss));
  CHECK(*padded.accuracy == Approx(2.0 / 3));
  CHECK(padded.confusion == plain.confusion);

  settings.batch_size = GENERATE(1, 2);
  settings.optimizer.learning_rate = 1e-9;
  settings.validation = settings.run.data;
  const EpochReport epoch = trained().epochs[0];
  CHECK(epoch.loss == Approx(plain.loss));
  CHECK(*epoch.val_loss == Approx(plain.loss));
  CHECK(*epoch.accuracy == Approx(2.0 / 3));
  CHECK(*epoch.val_accuracy == Approx(2.0 / 3));
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(Scored, "losses: labels that are all ignored give 0, and a warning") {
  build({1, 3});
  give({2, 3}, uneven_scores(6), {2}, {-1, -1});
  CHECK(evaluated().loss == 0);
  CHECK_FALSE(evaluated().accuracy);
  CHECK(bias_in(trained().model) == Floats{0, 0, 0});
  CHECK_THAT(warnings, Catch::Contains("every label is negative or ignored"));
}

TEST_CASE_METHOD(Scored, "losses: a shift changes which labels count, and the mean follows") {
  build({1, 16, 16, 2});
  Floats labels(Index{4} * 256);
  for (Index i = 0; i < std::ssize(labels); ++i) labels[i] = i % 16 < 3 || i % 256 >= 224 ? -1 : 1;
  give({4, 16, 16, 2}, Floats(2048), {4, 16, 16}, labels);
  settings.augmentation = {.flip = true, .shift = true};
  settings.label_smoothing = GENERATE(0, 0.2);
  settings.class_weights.given = {1, 2};
  const TrainResult result = trained();
  CHECK(result.epochs[0].loss == Approx(2 * std::log(2)));
  CHECK(bias_in(result.model)[1] == Approx(1 - settings.label_smoothing));
}

TEST_CASE_METHOD(Scored, "losses: each class has an F1 and, among pixels, an IoU") {
  build({1, 2, 2, 3});
  give({1, 2, 2, 3}, {1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1}, {1, 2, 2}, {0, 1, 1, -1});
  const Evaluation found = evaluated();
  CHECK(found.classes[0].iou() == 0.5);
  CHECK(*found.classes[1].f1() == Approx(2.0 / 3));
  CHECK_FALSE(found.classes[2].iou());
  CHECK(found.mean_iou == 0.5);
}

TEST_CASE_METHOD(Scored, "losses: one channel is two classes") {
  build({1, 2, 2, 1}, GENERATE(as<const char*>(), nullptr, "LOGISTIC"));
  give({1, 2, 2, 1}, {1, 1, -1, 1}, {1, 2, 2}, {0, 1, 0, -1});
  const Evaluation found = evaluated();
  CHECK(found.confusion == std::vector<std::vector<Index>>{{1, 1}, {0, 1}});
  CHECK(found.mean_iou == 0.5);
}

TEST_CASE_METHOD(Scored, "losses: two classes have an AUC, in which ties count half") {
  build({1, 2}, "SOFTMAX");
  give({5, 2}, {0, 1, 1, 2, 5, 0, 0, 3, 0, 9}, {5}, {0, 1, 0, 1, -1});
  CHECK(evaluated().auc == 3.5 / 4);
  CHECK_FALSE(evaluated().mean_iou);
  CHECK(area_under_roc({1, 1}, {1, 1, 1}) == 0.5);
  CHECK_FALSE(area_under_roc({1}, {}));
}

TEST_CASE_METHOD(Scored, "losses: several labels have figures each, and any one may be missing") {
  build({1, 2}, "LOGISTIC");
  give({3, 2}, {1, 1, 2, -1, -1, 5}, {3, 2}, {1, 1, 0, 0, 0, -1});
  const Evaluation found = evaluated();
  CHECK(*found.accuracy == Approx(0.8));
  CHECK(found.classes[0].precision() == 0.5);
  CHECK(found.classes[1].f1() == 1);
  CHECK(found.auc == 0.75);
  CHECK(found.confusion.empty());

  give({1, 2}, {1, 1}, {1, 2}, {1, 0.3F}, TensorType::Float32);
  CHECK(evaluated().classes.empty());
}

TEST_CASE_METHOD(Scored, "losses: values have a mean absolute error, and negative ones count") {
  build({1, 2});
  give({2, 2}, {0, 0, 1, 1}, {2, 2}, {-1, 0, 1, -1});
  CHECK(evaluated().mae == 0.75);
  settings.run.data.ignore_label = -1;
  CHECK(evaluated().loss == 1.25);
  CHECK_THAT(warnings, Catch::Contains("has no effect"));
}

TEST_CASE("losses: a new head counts no class for ignored labels") {
  Files files;
  const auto classes = [&](const Shape& shape, const Floats& labels, std::optional<Index> ignored = {}) {
    return find_classes({.targets = {files.add(npy(shape, labels))}, .ignore_label = ignored}).count;
  };
  CHECK(classes({4}, {0, 1, 2, -1}) == 3);
  CHECK(classes({1, 2, 2}, {0, 1, 2, 255}, 255) == 3);
  CHECK(classes({3}, {0, 1, -1}, -1) == 2);
  check_refused([&] { classes({3}, {0, 1, -1}); }, "--ignore-label");
}

}  // namespace
}  // namespace circlet::data_test
