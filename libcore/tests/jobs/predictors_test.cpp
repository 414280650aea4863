#include <cmath>
#include <numeric>

#include "catch.h"
#include "edit/logit_ranges.h"
#include "edit/replace_predictors.h"
#include "format/flatbuffer/custom_options.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

NdArray waves(const Shape& shape) {
  NdArray array = filled(shape, 0);
  for (std::size_t i = 0; i < array.values.size(); ++i) array.values[i] = std::sin(1.7 * static_cast<double>(i + 1));
  return array;
}

Options unit_strides() { return {"Conv2DOptions", {{"stride_w", 1}, {"stride_h", 1}}}; }

int predictor_of(ModelBuilder& net, int x, Index units, Index side = 1) {
  const Index channels = net.tensor(x).shape.back();
  return net.op("CONV_2D", {x, net.constant(waves({units, side, side, channels})), net.constant(waves({units}))},
                unit_strides());
}

int joined_along(ModelBuilder& net, const std::vector<int>& parts, int axis) {
  return net.op("CONCATENATION", parts, {"ConcatenationOptions", {{"axis", axis}}});
}

// Checks that the declared shapes are those that come out.
NdArrays results_on_waves(const Model& model) {
  const Subgraph& subgraph = model.subgraphs[0];
  NdArrays results = run_forward(model, {{waves(subgraph.tensors[subgraph.inputs[0]].shape)}})[0];
  for (std::size_t i = 0; i < results.size(); ++i)
    CHECK(results[i].shape == subgraph.tensors[subgraph.outputs[i]].shape);
  return results;
}

void renew_scores(Model& model, int scores, ClassAxis place, Index classes, const std::vector<NewScore>& wanted) {
  replace_predictors(model, trace_classes(model, 0, scores, place, classes), wanted, 1);
}

const NewScore rare_score{NewScore::fresh, -4.6F};

}  // namespace

TEST_CASE("predictors: levels that share weights get new ones together, and the post-processing follows") {
  ModelBuilder net;
  const int fine = net.input({1, 2, 2, 3}),
            coarse = net.op("MEAN", {fine, net.indexes({1, 2})}, {"ReducerOptions", {{"keep_dims", true}}});
  const int half = net.constant(waves({6, 3, 3, 3}), TensorType::Float16), bias = net.constant(waves({6}));
  std::vector<int> boxes, logits;
  const int any_rows = net.indexes({1, -1, 3});
  for (const int level : {fine, coarse}) {
    const int weights = net.op("DEQUANTIZE", {half}, {}, {TensorType::Float32});
    logits.push_back(net.op("RESHAPE", {net.op("CONV_2D", {level, weights, bias}, unit_strides()), any_rows}));
    boxes.push_back(net.op("RESHAPE", {predictor_of(net, level, 8), net.indexes({1, -1, 4})}));
  }
  const int encoded = joined_along(net, boxes, 1), scores = net.op("LOGISTIC", {joined_along(net, logits, 1)});
  const Options options{"",
                        {{"max_detections", 2},
                         {"max_classes_per_detection", 1},
                         {"num_classes", 2},
                         {"nms_iou_threshold", 0.5},
                         {"y_scale", 10.0},
                         {"x_scale", 10.0},
                         {"h_scale", 5.0},
                         {"w_scale", 5.0}}};
  net.output(encoded);
  net.output(scores);
  net.output(net.op_with_outputs("TFLite_Detection_PostProcess", {encoded, scores, net.constant(filled({10, 4}, 0.5))},
                                 options, std::vector<OutputSpec>(4))[0]);
  const NdArrays before = results_on_waves(net.model());

  SECTION("new classes") {
    renew_scores(net.model(), scores, {2, 3}, 3, std::vector(301, rare_score));
    const NdArrays after = results_on_waves(net.model());
    CHECK(after[0].values == before[0].values);
    CHECK(after[1].shape == Shape{1, 10, 301});
    CHECK(std::ranges::all_of(after[1].values, [](double score) { return score > 0.008 && score < 0.012; }));
    CHECK(net.tensor(half).shape == Shape{602, 3, 3, 3});
    const Options now = read_flex_options(net.subgraph().operators.back().custom_options,
                                          {{"num_classes"}, {"h_scale", FlexField::Real}});
    CHECK(now.integer("num_classes") == 300);
    CHECK(now.real("h_scale") == 5);
  }
  SECTION("an added class") {
    renew_scores(net.model(), scores, {2, 3}, 3, {{0}, {1}, {2}, rare_score});
    const NdArrays after = results_on_waves(net.model());
    for (std::size_t i = 0; i < 30; ++i)
      CHECK(std::abs(after[1].values[i / 3 * 4 + i % 3] - before[1].values[i]) < 1e-6);
  }
}

TEST_CASE("predictors: classes that are joined to the boxes and cut off again") {
  const std::string cutter = GENERATE("STRIDED_SLICE", "SLICE", "SPLIT_V");
  const Index classes = GENERATE(1, 5);
  const bool is_one_layer = GENERATE(false, true);
  ModelBuilder net;
  const int x = net.input({1, 2, 3, 3});
  const int both =
      is_one_layer ? predictor_of(net, x, 6) : joined_along(net, {predictor_of(net, x, 4), predictor_of(net, x, 2)}, 3);
  const int rows = net.op("TRANSPOSE", {net.op("RESHAPE", {both, net.indexes({1, 6, 6})}), net.indexes({0, 2, 1})});
  std::vector<int> parts;
  if (cutter == "SPLIT_V") {
    parts = net.op_with_outputs(cutter, {rows, net.indexes({4, 2}), net.indexes({1})},
                                {"SplitVOptions", {{"num_splits", 2}}}, std::vector<OutputSpec>(2));
  } else if (cutter == "SLICE") {
    parts = {net.op(cutter, {rows, net.indexes({0, 0, 0}), net.indexes({1, 4, 6})}),
             net.op(cutter, {rows, net.indexes({0, 4, 0}), net.indexes({1, 2, 6})})};
  } else {
    const int steps = net.indexes({1, 1});
    parts = {net.op(cutter, {rows, net.indexes({0, 0}), net.indexes({1, -2}), steps}),
             net.op(cutter, {rows, net.indexes({0, -2}), net.indexes({1, 6}), steps})};
  }
  const int output = joined_along(net, {parts[0], net.op("LOGISTIC", {parts[1]})}, 1);
  net.output(output);
  const NdArray before = results_on_waves(net.model())[0];
  renew_scores(net.model(), output, {1, 6, 4}, 2, std::vector(classes, rare_score));
  const NdArray after = results_on_waves(net.model())[0];
  REQUIRE(after.shape == Shape{1, 4 + classes, 6});
  for (std::size_t i = 0; i < after.values.size(); ++i) {
    CHECK(std::abs(after.values[i] - (i < 24 ? before.values[i] : 0.01)) < 2e-3);
  }
}

TEST_CASE("predictors: a segmenter that adds a transposed convolution to another layer, with channels first") {
  ModelBuilder net;
  const int x = net.input({1, 4, 4, 3});
  const int spread = net.op("TRANSPOSE_CONV",
                            {net.indexes({1, 4, 4, 2}), net.constant(waves({2, 3, 3, 3})), x, net.constant(waves({2}))},
                            {"TransposeConvOptions", {{"stride_w", 1}, {"stride_h", 1}}}, {TensorType::Float32});
  const int sum = net.op("MUL", {net.op("ADD", {spread, predictor_of(net, x, 2, 3)}), net.constant(waves({2}))});
  const int scores =
      net.op("TRANSPOSE", {net.op("RESIZE_BILINEAR", {sum, net.indexes({8, 8})}), net.indexes({0, 3, 1, 2})});
  net.output(scores);
  CHECK_THROWS_WITH(trace_classes(net.model(), 0, scores, {3, 8}, 8),
                    Catch::Matchers::Matches(".*cannot be followed.*"));
  renew_scores(net.model(), scores, {1, 2}, 2, std::vector(5, rare_score));
  const NdArray after = results_on_waves(net.model())[0];
  CHECK(after.shape == Shape{1, 5, 8, 8});
  CHECK(std::ranges::all_of(after.values, [](double logit) { return std::abs(logit + 4.6) < 0.3; }));
}

TEST_CASE("predictors: logits that share a scale with the boxes only widen it") {
  const bool shares = GENERATE(false, true);
  ModelBuilder net;
  const auto coded = [&](int tensor, float scale) {
    net.tensor(tensor).type = TensorType::Int8;
    net.tensor(tensor).quantization = Quantization{.scale = {scale}, .zero_point = {-128}};
    return tensor;
  };
  const int x = net.input({1, 2, 2, 3}), boxes = predictor_of(net, x, 4), logits = predictor_of(net, x, 2);
  const int output =
      shares ? joined_along(net, {boxes, logits}, 3) : net.op("RESHAPE", {logits, net.indexes({1, 2, 2, 2})});
  for (const int tensor : {boxes, logits, output}) coded(tensor, 0.1F);
  const ClassTrace trace = trace_classes(net.model(), 0, output, shares ? ClassAxis{3, 6, 4} : ClassAxis{3, 2}, 2);
  set_logit_ranges(net.model(), trace, {-10, 6}, {-6, 3}, false);
  const QuantParams now = *qparams_of(net.tensor(output));
  CHECK(qparams_of(net.tensor(logits)) == now);
  CHECK((qparams_of(net.tensor(boxes)) == now) == shares);
  CHECK(std::abs(now.span().low - (shares ? -6 : -10)) < 0.2);
  CHECK(std::abs(now.span().high - (shares ? 25.5 : 6)) < 0.2);
}

}  // namespace circlet::test
