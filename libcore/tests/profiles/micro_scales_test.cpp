#include "../format/fixtures.h"
#include "support/model_builder.h"
#include "validate/runtimes/check_runtime.h"

namespace circlet::test {
namespace {

std::string micro_verdict(const Model& model) {
  std::string codes;
  for (const Diagnostic& fault : check_runtime(model, Runtime::TfliteMicro, Purpose::Run, {}))
    codes += info(fault.code).id;
  return codes;
}

int scaled(ModelBuilder& net, int tensor, float scale, Index zero_point = 0) {
  net.tensor(tensor).quantization = Quantization{.scale = {scale}, .zero_point = {zero_point}};
  return tensor;
}

}  // namespace

TEST_CASE("tflite-micro: scales that its kernels refuse or get wrong") {
  const auto [type, input, output, verdict] = GENERATE(table<std::string, float, float, std::string>({
      {"RELU", 0.1F, 0.02F, ""},
      {"RELU6", 0.1F, 0.1F, ""},
      {"RELU6", 0.1F, 0.02F, "runtime-wrong-result"},
      {"HARD_SWISH", 1, 0.01F, ""},
      {"HARD_SWISH", 1, 0.005F, "runtime-limit"},
      {"MAX_POOL_2D", 0.1F, 0.11F, "runtime-limit"},
      {"CONCATENATION", 0.1F, 0.11F, "runtime-limit"},
      {"REDUCE_MAX", 0.1F, 0.11F, "runtime-limit"},
      {"TANH", 0.1F, 1.0F / 128, ""},
      {"TANH", 0.1F, 0.01F, "runtime-wrong-result"},
      {"TANH", 9, 1.0F / 128, "runtime-wrong-result"},
      {"SOFTMAX", 0.1F, 0.01F, "runtime-limit"},
  }));
  CAPTURE(type, input, output);
  ModelBuilder net;
  const int x = scaled(net, net.input({1, 2}, TensorType::Int8), input);
  scaled(net, net.op(type, {x}, {}, {.shape = Shape{1, 2}}), output);
  CHECK(micro_verdict(net.model()) == verdict);
}

TEST_CASE("tflite-micro: a shared bias has to fit each dense layer") {
  ModelBuilder net;
  const int weights = scaled(net, net.constant(filled({2, 2}), TensorType::Int8), 0.1F);
  const int bias = scaled(net, net.constant(filled({2}), TensorType::Int32), 0.01F);
  const int x = scaled(net, net.input({1, 2}, TensorType::Int8), 0.1F);
  const int hidden = scaled(net, net.op("FULLY_CONNECTED", {x, weights, bias}), 0.5F);
  CHECK(micro_verdict(net.model()).empty());
  scaled(net, net.op("FULLY_CONNECTED", {hidden, weights, bias}), 0.5F);
  CHECK(micro_verdict(net.model()) == "runtime-limit");
}

TEST_CASE("tflite-micro: constants and paddings that it misreads") {
  ModelBuilder net;
  SECTION("sparse weights") {
    const int weights = net.constant(filled({4, 4}));
    net.op("FULLY_CONNECTED", {net.input({1, 4}), weights});
    net.tensor(weights).sparsity = format_test::sparse_rows();
  }
  SECTION("weights behind the FlatBuffer") {
    net.op("FULLY_CONNECTED", {net.input({1, 4}), net.constant(filled({4, 4}))});
    net.model().buffers.back().by_offset = true;
  }
  SECTION("paddings") {
    net.op("SPACE_TO_BATCH_ND",
           {net.input({1, 4, 4, 1}), net.indexes({2, 2}), net.constant(filled({2, 2}, 1), TensorType::Int32)});
  }
  CHECK(micro_verdict(net.model()) == "runtime-wrong-result");
}

}  // namespace circlet::test
