#include "edit/new_head.h"

#include "catch.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

Shape shape_with_head(Model& model, Index classes) {
  replace_head(model, choose_entry(model, {}), {classes}, 1);
  const Subgraph& subgraph = model.subgraphs[0];
  const Shape input = subgraph.tensors[subgraph.inputs[0]].shape;
  const Shape computed = run_forward(model, {{filled(input, 1)}})[0][0].shape;
  CHECK(computed == subgraph.tensors[subgraph.outputs[0]].shape);
  return computed;
}

}  // namespace

TEST_CASE("a new head on a 1x1 convolution mends the pooling, reshape and offsets after it") {
  ModelBuilder net;
  const Options strides{"Conv2DOptions", {{"stride_w", 1}, {"stride_h", 1}}};
  const int conv =
      net.op("CONV_2D", {net.input({1, 2, 2, 3}), net.constant(filled({4, 1, 1, 3}, 1)), net.constant(filled({4}, 1))},
             strides);
  const int flat = net.op("RESHAPE", {net.op("MEAN", {conv, net.indexes({1, 2})}), net.indexes({-1, 4})});
  net.output(net.op("ADD", {flat, net.constant(filled({4}, 1))}));
  CHECK(shape_with_head(net.model(), 7) == Shape{1, 7});
}

TEST_CASE("a new head writes a reshape's sizes as plain integers, even if they have a scale") {
  ModelBuilder net;
  const int logits = net.op("FULLY_CONNECTED", {net.input({1, 3}), net.constant(filled({4, 3}, 1)), -1});
  const int sizes = net.indexes({1, 1, 4});
  net.output(net.op("RESHAPE", {logits, sizes}));
  net.tensor(sizes).quantization = Quantization{.scale = {1}, .zero_point = {0}};
  CHECK(shape_with_head(net.model(), 7) == Shape{1, 1, 7});
}

TEST_CASE("a new head leaves a shared constant to its other user, and float16 as float16") {
  ModelBuilder net;
  const int bias = net.constant(filled({3}, 1));
  const int hidden = net.op("FULLY_CONNECTED", {net.input({1, 3}), net.constant(filled({3, 3}, 1)), bias});
  const int half = net.constant(filled({3, 3}, 1), TensorType::Float16);
  const int weights = net.op("DEQUANTIZE", {half}, {}, {TensorType::Float32});
  net.output(net.op("FULLY_CONNECTED", {hidden, weights, bias}));
  CHECK(shape_with_head(net.model(), 5) == Shape{1, 5});
  CHECK(net.tensor(bias).shape == Shape{3});
  CHECK(net.model().data_of(net.tensor(half)).size() == 5 * 3 * 2);
}

TEST_CASE("a head of one unit stays one for two classes, and a model without a head is refused") {
  ModelBuilder binary;
  const int logit = binary.op("FULLY_CONNECTED", {binary.input({1, 3}), binary.constant(filled({1, 3}, 1)), -1});
  binary.output(binary.op("LOGISTIC", {logit}));
  CHECK(shape_with_head(binary.model(), 2) == Shape{1, 1});

  ModelBuilder headless;
  headless.output(headless.op("TANH", {headless.input({1, 3})}));
  CHECK_THROWS_WITH(shape_with_head(headless.model(), 2), Catch::Matchers::Matches(".*no dense or 1x1 convolution.*"));
}

}  // namespace circlet::test
