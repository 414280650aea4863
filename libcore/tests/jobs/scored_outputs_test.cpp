// Models that end without a gradient, or in a custom operator.
#include <algorithm>
#include <cmath>
#include <random>

#include "catch.h"
#include "data/data_files.h"
#include "jobs/check/check.h"
#include "jobs/infer/evaluate.h"
#include "jobs/train/train.h"
#include "support/model_builder.h"

namespace circlet::data_test {
namespace {

// Starts with a layer that passes on its input, two rows of three scores.
struct Decided {
  Decided() {
    const int x = net.input({1, 2, 3});
    scores = net.op("FULLY_CONNECTED", {x, net.constant({{3, 3}, {1, 0, 0, 0, 1, 0, 0, 0, 1}}), -1},
                    {"FullyConnectedOptions", {{"keep_num_dims", true}}});
    settings.run.data.inputs = {files.add(npy({1, 2, 3}, {0, 1, 2, 3, 1, 0}))};
  }

  int labels_of(int tensor, Index axis, const char* type = "ARG_MAX") {
    return net.op(type, {tensor, net.indexes({axis})}, {}, {TensorType::Int32});
  }
  int softmax() { return net.op("SOFTMAX", {scores}, {"SoftmaxOptions", {{"beta", 1.0}}}); }
  int reshaped(int tensor, const Shape& shape) { return net.op("RESHAPE", {tensor, net.indexes(shape)}); }

  void add_detector() {
    const int boxes = net.op("PAD", {scores, net.constant({{3, 2}, {0, 0, 0, 0, 0, 1}}, TensorType::Int32)});
    Options options{"map"};
    for (const char* name : {"max_detections", "max_classes_per_detection", "nms_iou_threshold", "y_scale", "x_scale",
                             "h_scale", "w_scale"}) {
      options.fields.push_back({name, Index{1}});
    }
    options.fields.push_back({"num_classes", Index{3}});
    for (const int output :
         net.op_with_outputs("TFLite_Detection_PostProcess", {boxes, scores, net.constant(test::filled({2, 4}, 1))},
                             options, std::vector<test::OutputSpec>(4))) {
      net.output(output);
    }
  }

  Evaluation scored(const Shape& shape, const Floats& targets) {
    settings.run.data.targets.push_back(files.add(npy(shape, targets)));
    return evaluate(net.model(), settings.run, ignore_warning);
  }

  static double entropy(const std::vector<double>& logits, int label) {
    double total = 0;
    for (const double logit : logits) total += std::exp(logit);
    return std::log(total) - logits[label];
  }

  Files files;
  test::ModelBuilder net;
  int scores = 0;
  TrainSettings settings{.run = {.threads = 1}};
};

TEST_CASE_METHOD(Decided, "scored outputs: labels train the scores ahead of ARG_MAX, and the output stays") {
  const int labels = labels_of(GENERATE(false, true) ? softmax() : scores, -1);
  net.output(net.op("CAST", {reshaped(labels, {1, 2, 1})}, {}, {TensorType::UInt8}));
  const Evaluation before = scored({1, 2, 1}, {2, 1});
  CHECK(before.loss == Approx((entropy({0, 1, 2}, 2) + entropy({3, 1, 0}, 1)) / 2));
  CHECK(before.accuracy == 0.5);

  settings.epochs = 20;
  settings.optimizer.learning_rate = 0.1;
  TrainObserver observer;
  const Model trained = train(net.model(), settings, observer, ignore_warning).model;
  CHECK(trained.subgraphs[0].outputs == net.subgraph().outputs);
  CHECK(evaluate(trained, settings.run, ignore_warning).accuracy == 1);
}

TEST_CASE_METHOD(Decided, "scored outputs: ARG_MIN along another axis than the last") {
  net.output(labels_of(scores, 1, "ARG_MIN"));
  CHECK(scored({1, 3}, {0, 1, 0}).loss ==
        Approx((entropy({0, -3}, 0) + entropy({-1, -1}, 1) + entropy({-2, 0}, 0)) / 3));
}

TEST_CASE_METHOD(Decided, "scored outputs: a resize on either side of ARG_MAX") {
  const int images = reshaped(softmax(), {1, 1, 2, 3});
  const int size = net.indexes({2, 2});
  if (GENERATE(false, true)) {
    net.output(labels_of(net.op("RESIZE_BILINEAR", {images, size}, {"ResizeBilinearOptions"}), 3));
  } else {
    const int labels = reshaped(labels_of(images, 3), {1, 1, 2, 1});
    net.output(net.op("RESIZE_NEAREST_NEIGHBOR", {labels, size}, {"ResizeNearestNeighborOptions"}));
  }
  const Evaluation found = scored({1, 2, 2}, {2, 0, 1, 0});
  CHECK(found.loss == Approx((entropy({0, 1, 2}, 2) + entropy({0, 1, 2}, 1) + 2 * entropy({3, 1, 0}, 0)) / 4));
  CHECK(found.accuracy == 0.75);
}

TEST_CASE_METHOD(Decided, "scored outputs: values ahead of rounding and a cast") {
  const int halves = net.op("MUL", {scores, net.constant({{}, {0.5}})});
  const int bytes = net.op("CAST", {net.op("ROUND", {halves})}, {}, {TensorType::UInt8});
  net.output(net.op("TRANSPOSE", {bytes, net.indexes({0, 2, 1})}));
  CHECK(scored({1, 3, 2}, {0, 2, 1, 1, 1, 0}).loss == Approx(3 * 0.25 / 6));
}

TEST_CASE_METHOD(Decided, "scored outputs: probabilities ahead of a threshold") {
  net.output(net.op("GREATER", {net.op("LOGISTIC", {scores}), net.constant({{}, {0.5}})}, {}, {TensorType::Bool}));
  CHECK(scored({1, 2, 3}, {0, 1, 1, 1, 0, 0}).loss_kind == kernels::Loss::BinaryCrossEntropy);
}

TEST_CASE_METHOD(Decided, "scored outputs: a detector takes targets for its boxes and scores") {
  add_detector();
  check_refused([&] { scored({1, 2, 4}, {0, 1, 2, 4, 3, 1, 0, 0}); }, "ahead of its post-processing");
  CHECK(scored({1, 2, 3}, {0, 1, 2, 3, 1, 3}).loss == Approx(16.0 / 8 + 9.0 / 6));
}

TEST_CASE_METHOD(Decided, "custom operators: one that cannot run is refused with the way around it") {
  net.output(net.op("CUSTOM", {scores}));
  std::string& code = net.model().operator_codes.back().custom_code;
  code = "ADD";
  check_refused([&] { scored({1}, {0}); }, fmt::format("pass --output {}", scores));
  for (const char* compiled : {"ethos-u", "edgetpu-custom-op"}) {
    code = compiled;
    check_refused([&] { scored({1}, {0}); }, "from before compiling");
  }
}

TEST_CASE_METHOD(Decided, "custom operators: validate warns only of those that the runtime lacks") {
  const auto warnings = [&](std::optional<Runtime> runtime) {
    return std::ranges::count(validate(net.model(), Purpose::Load, {}, runtime), Code::CustomOperator,
                              &Diagnostic::code);
  };
  add_detector();
  CHECK(warnings({}) + warnings(Runtime::Onert) + warnings(Runtime::TfliteMicro) == 0);
  net.output(net.op("TransformLandmarks", {scores, net.constant(test::filled({1, 4, 4}))}));
  CHECK(warnings({}) == 0);
  CHECK(warnings(Runtime::Onert) == 1);
  net.model().operator_codes.back() = {"CUSTOM", "SignalRfft"};
  CHECK(warnings({}) == 1);
  CHECK(warnings(Runtime::TfliteMicro) == 0);
}

TEST_CASE_METHOD(Decided, "custom operators: damaged options are errors") {
  add_detector();
  Bytes& options = net.subgraph().operators.back().custom_options;
  const std::vector<std::byte> sound(options.data(), options.data() + options.size());
  std::mt19937 random(1);
  int refused = 0;
  for (std::size_t position = 0; position < sound.size(); ++position) {
    std::vector<std::byte> damaged = sound;
    damaged[position] = static_cast<std::byte>(random());
    options = Bytes(std::move(damaged));
    const std::vector<Diagnostic> found = validate(net.model(), Purpose::Run);
    CHECK(std::ranges::count(found, Code::Internal, &Diagnostic::code) == 0);
    refused += std::ranges::count(found, Code::BadOption, &Diagnostic::code) > 0 ? 1 : 0;
  }
  CHECK(refused > std::ssize(sound) / 2);
}

}  // namespace
}  // namespace circlet::data_test
