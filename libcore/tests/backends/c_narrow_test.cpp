// What a file stores in 8 bits takes 8 bits on a device too, also where floats compute with it.
#include "backends/c_agreement.h"
#include "catch.h"
#include "support/coded_net.h"
#include "support/run_as_c.h"

namespace circlet::test {
namespace {

CFiles inference_files(const Model& model) { return export_c(model, {}, "model.c", ignore_warning); }

TEST_CASE("exported C: convolutions of floats keep 8-bit filters in flash") {
  CodedNet net(GENERATE(TensorType::Int8, TensorType::UInt8), true);
  const int image = net.coded_input({1, 5, 3, 37});
  const int narrow = net.layer("CONV_2D", image, {11, 3, 3, 37}, 0, sliding("Conv2DOptions", 1, 1), 0.5F);
  net.output(narrow);
  net.output(net.layer("DEPTHWISE_CONV_2D", narrow, {1, 5, 5, 11}, 3, sliding("DepthwiseConv2DOptions", 2, 0), 0.5F));
  constexpr Index weights = Index{11} * (3 * 3 * 37 + 5 * 5);
  CHECK(inference_files(net.model()).constant_bytes < weights + 400);
  check_c_predicts(net.model(), {{net.drawn({1, 5, 3, 37}, -50, 50, 0.125)}}, 1e-6);
}

TEST_CASE("exported C: an LSTM keeps the 8-bit weights of its gates in flash") {
  constexpr Index units = 32, features = 21;
  CodedNet net(TensorType::Int8, true);
  std::vector operands(20, -1);
  operands[0] = net.input({1, 3, features});
  for (int matrix = 1; matrix <= 8; ++matrix) {
    operands[matrix] = net.constant(net.drawn({units, matrix <= 4 ? features : units}, -127, 127), TensorType::Int8);
    net.tensor(operands[matrix]).quantization = net.scaled(0.0005F * static_cast<float>(matrix), 0);
  }
  for (int bias = 12; bias < 16; ++bias) operands[bias] = net.constant(net.drawn({units}, -5, 5, 0.1));
  for (const int state : {18, 19}) operands[state] = net.variable({1, units});
  net.output(net.op("UNIDIRECTIONAL_SEQUENCE_LSTM", operands,
                    {"UnidirectionalSequenceLSTMOptions", {{"fused_activation_function", 4}}}));
  CHECK(inference_files(net.model()).constant_bytes < 2 * (4 * units * (features + units)));
  check_c_predicts(net.model(), {{net.drawn({1, 3, features}, -9, 9, 0.125)}}, 1e-3);
}

TEST_CASE("exported C: a stream's 8-bit state takes a byte for each element") {
  constexpr Index frames = 6, bands = 16;
  CodedNet net(GENERATE(TensorType::Int8, TensorType::UInt8), false);
  const int frame = net.coded_input({1, 1, 1, bands});
  const Quantization same = *net.tensor(frame).quantization;
  const int ring =
      net.op("VAR_HANDLE", {}, {"VarHandleOptions", {{"shared_name", "ring"}}}, {TensorType::Resource, Shape{}});
  const int past = net.op("READ_VARIABLE", {ring}, {}, {net.type, Shape{1, frames, 1, bands}, same});
  const int all = net.apply("CONCATENATION", {past, frame}, {"ConcatenationOptions", {{"axis", 1}}}, same);
  const int kept = net.apply("SLICE", {all, net.indexes({0, 1, 0, 0}), net.indexes({1, frames, 1, bands})}, {}, same);
  net.op_with_outputs("ASSIGN_VARIABLE", {ring, kept}, {}, {});
  net.output(net.layer("CONV_2D", all, {5, 3, 1, bands}, 0, sliding("Conv2DOptions", 1, 0), 0.5F));
  CHECK(inference_files(net.model()).state_bytes == frames * bands);

  Samples inputs(frames + 2);
  for (NdArrays& call : inputs) call = {net.drawn({1, 1, 1, bands}, -100, 100, 0.125)};
  check_c_predicts(net.model(), inputs, 1e-6);
}

}  // namespace
}  // namespace circlet::test
