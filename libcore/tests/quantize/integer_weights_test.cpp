#include <cmath>
#include <random>

#include "catch.h"
#include "compile/check_operators.h"
#include "quantize/convert/to_float16.h"
#include "quantize/convert/to_float32.h"
#include "quantize/convert/to_integer_weights.h"
#include "quantize/convert/weight_codes.h"
#include "support/model_builder.h"
#include "support/run_model.h"
#include "validate/runtimes/check_runtime.h"

namespace circlet::test {
namespace {

const Warn no_weight_warning = [](const Diagnostic& warning) { FAIL(warning.message.text()); };

// Bell-shaped, and the same with every standard library.
NdArray bell_values(const Shape& shape, unsigned seed) {
  std::mt19937 random(seed);
  const auto uniform = [&] { return static_cast<double>(random() % 2001) / 1000 - 1; };
  return tabulate(shape, [&](const Shape&) { return (uniform() + uniform() + uniform()) / 8; });
}

std::vector<float> int4_codes(const Bytes& bytes, std::size_t count) {
  std::vector<float> codes(count);
  decode(TensorType::Int4, bytes.data(), std::span(codes));
  return codes;
}

// A table of [32, 64] that a lookup and a dense layer read, the latter through a tensor of its own.
Model tied_table_model() {
  ModelBuilder net;
  const int x = net.input({1, 64});
  const int table = net.constant(bell_values({32, 64}, 1)), twin = net.constant(bell_values({32, 64}, 1));
  net.tensor(twin).buffer = net.tensor(table).buffer;
  const int row = net.op("EMBEDDING_LOOKUP", {net.indexes({5}), table}, {}, {.type = TensorType::Float32});
  const int sum = net.op("ADD", {x, row}, {"AddOptions", {}});
  net.output(net.op("FULLY_CONNECTED", {sum, twin, -1}, {"FullyConnectedOptions", {}}));
  return net.model();
}

double relative_weight_error(const Model& exact, const Model& rounded) {
  const Samples inputs{{bell_values({1, 64}, 2)}};
  const std::vector<double> want = run_forward(exact, inputs)[0][0].values,
                            got = run_forward(rounded, inputs)[0][0].values;
  double noise = 0, signal = 0;
  for (std::size_t i = 0; i < want.size(); ++i) {
    noise += std::pow(got[i] - want[i], 2);
    signal += want[i] * want[i];
  }
  return std::sqrt(noise / signal);
}

Index count_decoders(const Model& model) {
  return std::ranges::count_if(model.subgraphs[0].operators,
                               [&](const Operator& op) { return model.type_of(op) == "DEQUANTIZE"; });
}

}  // namespace

TEST_CASE("weight codes: the errors of a channel cancel, zeros stay, and the scale beats the extremes'") {
  const Shape shape{4, 3, 3, 32};
  constexpr Index each = 3 * 3 * 32;
  const std::vector<double> values = bell_values(shape, 3).values;
  std::vector<float> weights(values.begin(), values.end());
  for (std::size_t i = 0; i < weights.size(); i += 5) weights[i] = 0;
  const CodeRange range = weight_code_range(TensorType::Int4);
  const std::vector<QuantParams> qparams_list = search_weight_qparams(weights, shape, 0, range);
  const std::vector<float> codes =
      int4_codes(encode_weights(weights, shape, 0, qparams_list, TensorType::Int4), weights.size());
  double searched_error = 0, covering_error = 0;
  for (Index channel = 0; channel < 4; ++channel) {
    const QuantParams& searched = qparams_list[channel];
    const QuantParams covering = *qparams_covering(kernels::extremes_of(each, &weights[channel * each]), range, true);
    double sum = 0;
    for (Index i = channel * each; i < (channel + 1) * each; ++i) {
      if (weights[i] == 0) CHECK(codes[i] == 0);
      sum += codes[i] - weights[i] / searched.scale;
      searched_error += std::pow(searched.real(searched.code(weights[i])) - weights[i], 2);
      covering_error += std::pow(covering.real(covering.code(weights[i])) - weights[i], 2);
    }
    CHECK(std::abs(sum) <= 0.501);
  }
  CHECK(searched_error < covering_error);
}

TEST_CASE("weight codes: a scale leaves room for the bias, and a block's survives bfloat16") {
  const std::vector<float> weights{1e-6F, -2e-6F, 0, 0}, bias{1000, 0};
  const CodeRange range = weight_code_range(TensorType::Int8);
  const std::vector<QuantParams> channels = search_weight_qparams(weights, {2, 2}, 0, range, {bias, 0.5F});
  CHECK(1000 / (0.5 * channels[0].scale) <= 0x1.001p30);
  CHECK(channels[1].scale > 0);
  for (const QuantParams& block : search_block_qparams(weights, 2, range))
    CHECK(block.scale == block_scale(block.scale));
}

TEST_CASE("integer weights: tied weights stay one in every form, which runs and turns back into float") {
  struct Case {
    WeightForm form;
    Index decoders;
    double most_error;
  };
  const Case cases[] = {{{.type = TensorType::Int8}, 1, 0.02},
                        {{.type = TensorType::Int4}, 1, 0.2},
                        {{.type = TensorType::Int4, .block = 32}, 0, 0.2},
                        {{.type = TensorType::Int4, .block = 48}, 1, 0.2},
                        {{.type = TensorType::Int8, .most_decoded_weights = 100}, 0, 0.03}};
  for (const Case& each : cases) {
    for (const bool from_float16 : {false, true}) {
      const Model exact = tied_table_model();
      Model model = exact;
      if (from_float16) quantize_to_float16(model, no_weight_warning);
      const IntegerWeightsSummary summary = quantize_weights(model, each.form, no_weight_warning);
      CHECK(summary.int8_constants + summary.int4_constants == 1);
      CHECK(check_operators(model).diagnostics.empty());
      CHECK(count_decoders(model) == each.decoders);
      std::vector<std::uint32_t> buffers;
      for (const Tensor& tensor : model.subgraphs[0].tensors) {
        if (tensor.type == each.form.type) buffers.push_back(tensor.buffer);
      }
      REQUIRE(buffers.size() == 2);
      CHECK(buffers[0] == buffers[1]);
      CHECK(relative_weight_error(exact, model) < each.most_error);
      CHECK(check_runtime(model, Runtime::Litert, Purpose::Run).empty());
      CHECK_FALSE(check_runtime(model, Runtime::TfliteMicro, Purpose::Run).empty());
      dequantize(model, no_weight_warning);
      CHECK(relative_weight_error(exact, model) < each.most_error);
    }
  }
}

TEST_CASE("integer weights: one reader that is kept in float keeps the weights that it shares") {
  Model model = tied_table_model();
  const IntegerWeightsSummary summary =
      quantize_weights(model, {.kept_float = {{true, false, false}}}, no_weight_warning);
  REQUIRE(summary.float_constants.size() == 1);
  CHECK(summary.float_constants[0].reason == FloatWeightsReason::Requested);
  CHECK(relative_weight_error(tied_table_model(), model) == 0);
}

TEST_CASE("integer weights: runtimes that read only the first scale are known to be wrong") {
  ModelBuilder net;
  net.output(net.op("FULLY_CONNECTED", {net.input({1, 64}), net.constant(bell_values({32, 64}, 1)), -1},
                    {"FullyConnectedOptions", {}}));
  Model model = net.model();
  quantize_weights(model, {}, no_weight_warning);
  for (const Runtime runtime : {Runtime::TfliteMicro, Runtime::Onert, Runtime::OnertMicro}) {
    const std::vector<Diagnostic> found = check_runtime(model, runtime, Purpose::Run);
    REQUIRE(found.size() == 1);
    CHECK(found[0].code == Code::RuntimeWrongResult);
  }
}

}  // namespace circlet::test
