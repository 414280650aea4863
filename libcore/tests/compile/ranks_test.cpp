#include <cmath>

#include "catch.h"
#include "format/fixtures.h"
#include "io/output_file.h"
#include "jobs/inspect/describe_backward.h"
#include "jobs/train/train.h"
#include "support/layer_oracles.h"
#include "support/model_builder.h"

namespace circlet::test {
namespace {

using format_test::contains;
using format_test::error_of;
using format_test::Folder;

struct LayerCase {
  std::string type;
  Shape input, weights;
  int axis = 0;
  Options options;
  TensorType stored_as = TensorType::Float32;
};

NdArray waves(const Shape& shape) {
  double turn = 0;
  return tabulate(shape, [&](const Shape&) { return std::sin(turn += 1.7); });
}

// Tensors 0, 1 and 2 are the weights, the bias and a scale ahead of the layer, which its input's gradient reaches.
Model model_of(const LayerCase& layer) {
  ModelBuilder net;
  const Index units = layer.weights[layer.axis];
  int weights = net.constant(waves(layer.weights), layer.stored_as);
  const int bias = net.constant(waves({units}));
  const int slopes = net.constant(waves({layer.input.back()}));
  const int x = net.op("PRELU", {net.input(layer.input), slopes});
  if (layer.stored_as != TensorType::Float32) weights = net.op("DEQUANTIZE", {weights}, {}, {TensorType::Float32});
  const std::vector<int> inputs = layer.type == "TRANSPOSE_CONV"
                                      ? std::vector{net.indexes({1, 4, 4, units}), weights, x, bias}
                                      : std::vector{x, weights, bias};
  net.output(net.op(layer.type, inputs, layer.options, {TensorType::Float32}));
  return net.model();
}

std::string write_samples(const std::string& path, Shape shape) {
  shape[0] = 3;
  const NdArray samples = waves(shape);
  const std::vector<float> values(samples.values.begin(), samples.values.end());
  OutputFile file(path);
  file.append(std::as_bytes(std::span(values)));
  file.commit();
  return path;
}

Model after_one_step(const Model& model, const std::vector<std::string>& selectors) {
  const Folder folder;
  const Subgraph& graph = model.subgraphs[0];
  TrainSettings settings{.selection = {.train = selectors}, .epochs = 1};
  settings.optimizer = {.optimizer = kernels::Optimizer::Sgd, .learning_rate = 0.5};
  settings.run.data = {{write_samples(folder / "x.f32", graph.tensors[graph.inputs[0]].shape)},
                       {write_samples(folder / "y.f32", graph.tensors[graph.outputs[0]].shape)}};
  TrainObserver nobody;
  return train(model, settings, nobody, ignore_warning).model;
}

std::vector<float> values_of(const Model& model, int index) {
  const Tensor& tensor = model.subgraphs[0].tensors[index];
  std::vector<float> values(element_count(tensor.shape));
  decode(tensor.type, model.data_of(tensor).data(), std::span(values));
  return values;
}

BackwardOperator last_layers_step(const Model& model, const std::vector<std::string>& selectors) {
  return describe_backward(model, {.selection = {.train = selectors}}, ignore_warning).operators.at(0);
}

const Options conv = window_options("Conv2DOptions", same, {}, {}, relu);
const Options depthwise = window_options("DepthwiseConv2DOptions", same);

}  // namespace

TEST_CASE("ranks: a part trains as it does in the whole, and the rest keeps its values") {
  const LayerCase layers[] = {
      {"FULLY_CONNECTED", {1, 3}, {5, 3}},
      {"FULLY_CONNECTED", {1, 3}, {1, 3}},
      {"FULLY_CONNECTED", {1, 3}, {4, 3}, 0, {}, TensorType::Float16},
      {"CONV_2D", {1, 4, 4, 2}, {5, 3, 3, 2}, 0, conv},
      {"CONV_2D", {1, 4, 4, 4}, {6, 3, 3, 2}, 0, conv},  // a group in each half
      {"CONV_2D", {1, 4, 4, 6}, {6, 3, 3, 2}, 0, conv},  // the halves cut a group
      {"DEPTHWISE_CONV_2D", {1, 4, 4, 5}, {1, 3, 3, 5}, 3, depthwise},
      {"DEPTHWISE_CONV_2D", {1, 4, 4, 3}, {1, 3, 3, 6}, 3, depthwise, TensorType::Float16},
      {"TRANSPOSE_CONV", {1, 2, 2, 2}, {3, 3, 3, 2}, 0, window_options("TransposeConvOptions", same, {2, 2})},
  };
  for (const LayerCase& layer : layers) {
    const Model model = model_of(layer);
    const Model whole = after_one_step(model, {"*"});
    const Index units = layer.weights[layer.axis];
    const double rounding = layer.stored_as == TensorType::Float16 ? 4e-3 : 1e-4;
    for (const std::string rank : {"bias", "upper", "lower"}) {
      const Model part = after_one_step(model, {"*=" + rank, "PRELU"});
      for (int tensor = 0; tensor < 3; ++tensor) {
        const std::vector<float> start = values_of(model, tensor), expected = values_of(whole, tensor);
        const std::vector<float> found = values_of(part, tensor);
        CAPTURE(layer.type, layer.weights, rank, tensor);
        REQUIRE(expected != start);
        for (Index i = 0; i < std::ssize(found); ++i) {
          const bool is_upper = i / dense_strides(layer.weights)[layer.axis] % units < units / 2;
          const bool trains = tensor > 0 || rank == (is_upper ? "upper" : "lower");
          CHECK(std::abs(found[i] - (trains ? expected : start)[i]) <= (trains ? rounding : 0));
        }
      }
    }
  }
}

TEST_CASE("ranks: gradients and saved activations shrink") {
  const Model model = model_of({"DEPTHWISE_CONV_2D", {1, 4, 4, 5}, {1, 3, 3, 5}, 3, depthwise});
  const BackwardOperator lower = last_layers_step(model, {"1=lower"});
  CHECK(lower.gradients.at(0).shape == Shape{1, 3, 3, 3});
  REQUIRE(lower.saved.size() == 1);
  CHECK(lower.saved[0].shape == Shape{1, 4, 4, 3});

  const BackwardOperator bias = last_layers_step(model, {"1=lower", "1=bias"});
  REQUIRE(bias.gradients.size() == 1);
  CHECK(bias.gradients[0].tensor == 1);
  CHECK(bias.saved.empty());
}

TEST_CASE("ranks: a half needs a layer, and a name may contain '='") {
  Model model = model_of({"FULLY_CONNECTED", {1, 3}, {5, 3}});
  CHECK(contains(error_of([&] { last_layers_step(model, {"PRELU=upper"}); }), "no layer that has halves"));
  CHECK(contains(error_of([&] { last_layers_step(model, {"1=half"}); }), "all, bias, upper or lower"));
  model.subgraphs[0].tensors[0].name = "w=bias";
  CHECK(last_layers_step(model, {"w=bias"}).gradients.at(0).shape == Shape{5, 3});
  CHECK(last_layers_step(model, {"w=bias=upper"}).gradients.at(0).shape == Shape{2, 3});
}

}  // namespace circlet::test
