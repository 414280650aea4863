#include "jobs/inspect/layer_noise.h"

#include <cmath>
#include <random>

#include "../format/fixtures.h"
#include "data/files/npy_header.h"
#include "io/output_file.h"
#include "jobs/export/export.h"
#include "support/model_builder.h"

namespace circlet::test {
namespace {

// Three dense layers of 8 units with RELU between them, as operators 0, 2 and 4, and 21 samples.
class NoisyLayers {
 public:
  NoisyLayers() {
    for (int layer = 0; layer < 3; ++layer) weights.push_back(normal_array({8, 8}));
    const NdArray rows = normal_array({21, 8});
    const std::vector<float> values(rows.values.begin(), rows.values.end());
    OutputFile file(folder_ / "x.npy");
    const std::string header = npy_header(TensorType::Float32, rows.shape);
    file.append(std::as_bytes(std::span(header)));
    file.append(std::as_bytes(std::span(values)));
    file.commit();
    settings.data.inputs = {folder_ / "x.npy"};
    original = model();
  }

  Model model() const {
    ModelBuilder net;
    int x = net.input({1, weights[0].shape[1]});
    for (const NdArray& layer : weights) {
      if (&layer != weights.data()) x = net.op("RELU", {x});
      x = net.op("FULLY_CONNECTED", {x, net.constant(layer)});
    }
    net.output(x);
    return net.model();
  }

  // Multiplies the first layer's channel c by c + 1, and may have the second layer undo that.
  void rescale(bool undoes) {
    for (std::size_t channel = 0; channel < 8; ++channel) {
      for (std::size_t i = 0; i < 8; ++i) {
        weights[0].values[channel * 8 + i] *= static_cast<double>(channel + 1);
        if (undoes) weights[1].values[i * 8 + channel] /= static_cast<double>(channel + 1);
      }
    }
  }

  NoiseByLayer against(const Model& other) const {
    return measure_layer_noise(original, other, "other", settings, ignore_warning, Conversion{}.progress);
  }

  NdArray normal_array(const Shape& shape) {
    return tabulate(shape, [&](const Shape&) { return normal_(random_); });
  }

  std::vector<NdArray> weights;
  Model original;
  RunSettings settings{.threads = 1};

 private:
  format_test::Folder folder_;
  std::mt19937 random_{1};
  std::normal_distribution<double> normal_;
};

double own_figure(const NoiseByLayer& noise, int op) { return noise.layers.at(op).own_sqnr_db.value_or(INFINITY); }

TEST_CASE_METHOD(NoisyLayers, "layer noise: an error is one layer's own, and later layers inherit it") {
  for (double& weight : weights[1].values) weight *= 1.1;
  const NoiseByLayer noise = against(model());
  REQUIRE(noise.layers.size() == 5);
  for (const LayerNoise& layer : noise.layers) {
    CHECK(layer.own_sqnr_db.has_value() == (layer.op == 2));
    CHECK(layer.sqnr_db.value_or(0) == Approx(layer.op < 2 ? 0 : 20).margin(1e-3));
    CHECK_FALSE(layer.is_rescaled);
  }
  CHECK(own_figure(noise, 2) == Approx(20).margin(1e-3));
}

TEST_CASE_METHOD(NoisyLayers, "layer noise: factors that the next layer undoes are no damage, and hide none") {
  rescale(true);
  const NoiseByLayer noise = against(model());
  CHECK(worst_layers(noise).empty());
  for (const LayerNoise& layer : noise.layers) CHECK(layer.is_rescaled == (layer.op <= 2));

  for (std::size_t i = 0; i < 64; i += 3) weights[0].values[i] *= -1;
  const std::vector<LayerNoise> worst = worst_layers(against(model()));
  REQUIRE(worst.size() == 1);
  CHECK(worst[0].op == 0);
}

TEST_CASE_METHOD(NoisyLayers, "layer noise: factors that nothing undoes are damage") {
  rescale(false);
  const NoiseByLayer noise = against(model());
  CHECK(own_figure(noise, 0) < 0);
  CHECK(worst_layers(noise).size() == 1);
}

TEST_CASE_METHOD(NoisyLayers, "layer noise: an int8 model is matched past its conversions, alike on any threads") {
  rescale(true);
  const Model int8 = export_model(model(), {.run = settings, .conversion = Conversion{}}, ignore_warning).model;
  const NoiseByLayer noise = against(int8);
  settings.threads = 3;
  const NoiseByLayer threaded = against(int8);
  REQUIRE(noise.layers.size() == 5);
  CHECK(noise.layers[0].other_op == 1);
  CHECK(noise.layers[0].can_keep_float);
  for (int op = 0; op < 5; ++op) {
    CHECK(own_figure(noise, op) > 15);
    CHECK(own_figure(noise, op) < 70);
    CHECK(noise.layers[op].sqnr_db == threaded.layers[op].sqnr_db);
  }
}

TEST_CASE_METHOD(NoisyLayers, "layer noise: other shapes give partial results, or an error at the input") {
  weights[2] = normal_array({3, 8});
  CHECK(against(model()).unmatched == std::vector{4});
  weights[0] = normal_array({8, 5});
  CHECK_THROWS_WITH(against(model()), Catch::Matchers::Matches(".*expected input 0.*"));
}

}  // namespace
}  // namespace circlet::test
