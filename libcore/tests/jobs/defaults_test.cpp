// What a run makes of a model and data when no flag says more.
#include <random>

#include "catch.h"
#include "data/data_files.h"
#include "data/test_images.h"
#include "edit/tail.h"
#include "fit/lbfgs.h"
#include "format/metadata/metadata.h"
#include "format/metadata/stored_metadata.h"
#include "jobs/train/train.h"
#include "settings/circle_plus.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::data_test {
namespace {

using test::filled, test::ModelBuilder, test::NdArray, test::tabulate;

const Options fused_relu{"FullyConnectedOptions", {{"fused_activation_function", 1}}};
const Options plain_softmax{"SoftmaxOptions", {{"beta", 1.0}}};

std::vector<std::string> operator_types(const Model& model) {
  std::vector<std::string> types;
  for (const Operator& op : model.subgraphs[0].operators) types.push_back(model.type_of(op));
  return types;
}

struct DefaultRun : TrainObserver {
  Files files;
  ModelBuilder net;
  std::mt19937 random{1};
  TrainSettings settings{.run = {.threads = 1},
                         .may_restart = true,
                         .open = {.rate = true, .epochs = true, .schedule = true, .selection = true},
                         .evaluate_result = true};
  TrainSettings chosen;

  void started(const TrainStart& start) override { chosen = *start.settings; }
  TrainResult run() { return train(net.model(), settings, *this, ignore_warning); }

  // In -1..1.
  float drawn() { return static_cast<float>(random() % 2001) / 1000 - 1; }
  int weights(const Shape& shape, double size = 0.5) {
    return net.constant(tabulate(shape, [&](const Shape&) { return size * drawn(); }));
  }
  int dense(int from, Index units, const Options& options = {}) {
    const Index inputs = net.tensor(from).shape.back();
    return net.op("FULLY_CONNECTED", {from, weights({units, inputs}), net.constant(filled({units}))}, options);
  }

  // Three classes, each of which raises one of four columns of these scales.
  void give_clusters(const Floats& scales, Index samples = 90) {
    Floats x, y;
    for (Index sample = 0; sample < samples; ++sample) {
      y.push_back(static_cast<float>(sample % 3));
      for (Index column = 0; column < 4; ++column) {
        x.push_back(scales[column] * (5 + (column == sample % 3 ? 2.0F : 0) + drawn() / 2));
      }
    }
    settings.run.data = {{files.add(npy({samples, 4}, x))}, {files.add(npy({samples}, y, TensorType::Int32))}};
  }

  void give_pictures() {
    for (int i = 0; i < 24; ++i) {
      const auto level = static_cast<std::uint8_t>(i % 2 == 0 ? 20 + 3 * i : 160 + 3 * i);
      files.put(fmt::format("pictures/{}/{}.png", i % 2 == 0 ? "dark" : "light", i),
                png_file(filled_image(2, 2, {level})));
    }
    settings.run.data.path = files.folder() + "/pictures";
  }
};

}  // namespace

TEST_CASE("L-BFGS finds the bottom of a narrow valley") {
  const std::vector<float> found = minimize(
      [](std::span<const float> point, std::span<float> gradient) {
        const float across = point[0] - 3, along = point[0] + point[1];
        gradient[0] = 200 * across + 2 * along;
        gradient[1] = 2 * along;
        return 100.0 * across * across + along * along;
      },
      {0, 10}, 100);
  CHECK(found[0] == Approx(3).margin(1e-2));
  CHECK(found[1] == Approx(-3).margin(1e-2));
}

TEST_CASE_METHOD(DefaultRun, "an untrained network learns a small table, whatever the scales of its columns") {
  net.output(net.op("SOFTMAX", {dense(dense(net.input({1, 4}), 12, fused_relu), 3)}, plain_softmax));
  give_clusters(GENERATE(Floats{1, 1, 1, 1}, Floats{0.01F, 1, 300, 2000}));
  CHECK(*run().evaluation->accuracy > 0.95);
  CHECK(chosen.epochs == 100);
  CHECK(chosen.schedule.curve == Schedule::Curve::Cosine);
}

TEST_CASE_METHOD(DefaultRun, "a model that knows the data keeps its last layer, and is not thrown off by the rate") {
  const int identity = net.constant(tabulate({3, 4}, [](const Shape& at) { return at[0] == at[1] ? 0.01 : 0; }));
  net.output(net.op("SOFTMAX", {net.op("FULLY_CONNECTED", {net.input({1, 4}), identity, -1})}, plain_softmax));
  give_clusters({100, 100, 100, 1e5});
  settings.open.epochs = false;
  const TrainResult result = run();
  CHECK_FALSE(chosen.was_restarted);
  CHECK(chosen.optimizer.learning_rate < 1e-4);
  CHECK(*result.evaluation->accuracy == 1);
}

TEST_CASE_METHOD(DefaultRun, "an embedder keeps its last layer, and its new head is right before any step") {
  const int embedding = dense(net.input({1, 4}), 16, fused_relu);
  const bool is_normalized = GENERATE(false, true);
  net.output(is_normalized ? net.op("L2_NORMALIZATION", {embedding}) : embedding);
  give_clusters({1, 1, 1, 1});
  settings = {.run = settings.run, .new_head = true, .optimizer = {.learning_rate = 1e-30}, .evaluate_result = true};
  const TrainResult result = run();

  std::vector<std::string> expected = operator_types(net.model());
  expected.insert(expected.end(), {"FULLY_CONNECTED", "SOFTMAX"});
  CHECK(operator_types(result.model) == expected);
  CHECK(result.model.subgraphs[0].tensors[1].shape == Shape{16, 4});
  CHECK(result.model.subgraphs[0].outputs == net.subgraph().outputs);
  CHECK(*result.evaluation->accuracy > 0.95);
  settings.head_init = HeadInit::Random;
  CHECK(*run().evaluation->accuracy < 0.7);
}

TEST_CASE_METHOD(DefaultRun, "a quantized embedder of positions gets a mean, a head and scales that hold its logits") {
  const auto coded = [](float scale, Index zero_point) {
    return Quantization{.scale = {scale}, .zero_point = {zero_point}};
  };
  const int codes = net.op("QUANTIZE", {net.input({1, 4})}, {}, {TensorType::Int8, Shape{1, 4}, coded(0.04F, -128)});
  const int filter =
      net.constant(tabulate({16, 4}, [&](const Shape&) { return std::round(127 * drawn()); }), TensorType::Int8);
  net.tensor(filter).quantization = coded(0.004F, 0);
  const int hidden = net.op("FULLY_CONNECTED", {codes, filter, -1}, fused_relu, {{}, Shape{1, 16}, coded(0.04F, -128)});
  const int map = net.op("RESHAPE", {hidden, net.indexes({1, 2, 8})}, {}, {{}, Shape{1, 2, 8}, coded(0.04F, -128)});
  net.output(net.op("DEQUANTIZE", {map}, {}, {TensorType::Float32}));
  give_clusters({1, 1, 1, 1});
  settings.new_head = true;
  const TrainResult result = run();
  CHECK(operator_types(result.model) ==
        Names{"QUANTIZE", "FULLY_CONNECTED", "RESHAPE", "MEAN", "FULLY_CONNECTED", "SOFTMAX", "DEQUANTIZE"});
  CHECK(*result.evaluation->accuracy > 0.95);
}

TEST_CASE_METHOD(DefaultRun, "a new head ends in what its targets need") {
  net.output(net.op("SOFTMAX", {dense(net.input({1, 2}), 5, fused_relu)}, plain_softmax));
  Floats x, prices, tags;
  for (int sample = 0; sample < 60; ++sample) {
    const float a = drawn(), b = drawn();
    x.insert(x.end(), {a, b});
    prices.push_back(std::round(-200 + 500 * a));
    tags.insert(tags.end(), {a > 0 ? 1.0F : 0, b > 0 ? 1.0F : 0, a > b ? 1.0F : 0});
  }
  settings.new_head = true;
  settings.run.data = {{files.add(npy({60, 2}, x))}, {files.add(npy({60, 3}, tags))}};
  const TrainResult of_tags = run();
  CHECK(operator_types(of_tags.model) == Names{"FULLY_CONNECTED", "LOGISTIC"});
  CHECK(*of_tags.evaluation->accuracy > 0.9);

  settings.run.data.targets = {files.add(npy({60}, prices, TensorType::Int32))};
  settings.run.loss = kernels::Loss::MeanSquaredError;
  const Model of_prices = run().model;
  CHECK(operator_types(of_prices) == Names{"FULLY_CONNECTED"});
  const NdArray price = test::run_forward(of_prices, {{{{1, 2}, {-0.5, 0}}}})[0][0];
  CHECK(price.shape == Shape{1, 1});
  CHECK(price.values[0] == Approx(-450).margin(10));
}

TEST_CASE_METHOD(DefaultRun, "a new head trains alone on few samples, in the run as in its plan") {
  net.output(net.op("SOFTMAX", {dense(dense(dense(net.input({1, 4}), 128, fused_relu), 128), 7)}, plain_softmax));
  settings.new_head = true;
  settings.open.epochs = false;
  const Index samples = GENERATE(30, 90);
  give_clusters({1, 1, 1, 1}, samples);
  const Index planned = plan_training(net.model(), settings, {}, ignore_warning).total_bytes();
  CHECK(run().plan.total_bytes() == planned);
  CHECK(chosen.trains_head_alone == (samples == 30));
}

TEST_CASE_METHOD(DefaultRun, "circle+ stores the cross-entropy of a softmax that is only reshaped") {
  const int probabilities = net.op("SOFTMAX", {dense(net.input({1, 4}), 3)}, plain_softmax);
  net.output(net.op("EXPAND_DIMS", {probabilities, net.indexes({0})}));
  const Model model = store_settings(net.model(), {}, ignore_warning);
  const auto stored = std::get<StoredTraining>(decode_metadata(model, model.metadata.at(0)));
  CHECK(stored.loss == "cross_entropy");
  CHECK_FALSE(stored.from_logits);
}

TEST_CASE_METHOD(DefaultRun, "pictures get the range that the first layer was made for, and the model remembers it") {
  // As a folded batch normalization leaves it: the bias takes away the mean input.
  const auto [size, mean_input, stored_mean, stored_deviation] =
      GENERATE(table<double, double, float, float>({{0.01, 120, 0, 1}, {2, 0.45, 0, 255}, {1, -0.4, 127.5, 127.5}}));
  const NdArray filters = tabulate({8, 4}, [&, scale = size](const Shape&) { return scale * drawn(); });
  NdArray bias = filled({8});
  for (Index i = 0; i < 32; ++i) bias.values[i / 4] -= mean_input * filters.values[i];
  const int hidden =
      net.op("FULLY_CONNECTED", {net.input({1, 2, 2, 1}), net.constant(filters), net.constant(bias)}, fused_relu);
  net.output(net.op("SOFTMAX", {dense(hidden, 5)}, plain_softmax));
  give_pictures();
  settings.new_head = true;
  const Normalization stored = stored_normalization(run().model, {});
  CHECK(stored.mean[0] == Approx(stored_mean));
  CHECK(stored.deviation[0] == Approx(stored_deviation));
}

TEST_CASE_METHOD(DefaultRun, "labels overrule the first layer where another range is clearly right") {
  // Without biases it suggests 0..1, but only -1..1 tells dark from light.
  const int filters = net.constant({{2, 4}, {-1, -1, -1, -1, 1, 1, 1, 1}});
  net.output(net.op("SOFTMAX", {net.op("FULLY_CONNECTED", {net.input({1, 2, 2, 1}), filters, -1})}, plain_softmax));
  give_pictures();
  std::optional<PictureRange> told;
  settings.run.on_picture_range = [&](PictureRange range) { told = range; };
  CHECK(*evaluate(net.model(), settings.run, ignore_warning).accuracy == 1);
  CHECK(told == PictureRange::Signed);
}

}  // namespace circlet::data_test
