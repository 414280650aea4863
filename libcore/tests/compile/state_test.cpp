// State between calls: resource variables and variable tensors, afresh and in a stream.
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "catch.h"
#include "compile/lower.h"
#include "data/data_files.h"
#include "edit/cut_model.h"
#include "jobs/export/calibrate.h"
#include "jobs/session/prepare.h"
#include "memory/interpreter_plan.h"
#include "quantize/convert/to_float32.h"
#include "select/parameters.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

using Series = std::vector<double>;

Quantization state_scale(float scale, std::int64_t zero_point = 0) {
  return {.scale = {scale}, .zero_point = {zero_point}};
}

struct StatefulNet : ModelBuilder {
  int handle(const std::string& name, const std::string& container = "") {
    return op("VAR_HANDLE", {}, {"VarHandleOptions", {{"container", container}, {"shared_name", name}}},
              {TensorType::Resource, Shape{}});
  }
  int read(int variable, const OutputSpec& as = {TensorType::Float32, Shape{1, 1}}) {
    return op("READ_VARIABLE", {variable}, {}, as);
  }
  void assign(int variable, int value) { op_with_outputs("ASSIGN_VARIABLE", {variable, value}, {}, {}); }
  void call_once(const std::function<void()>& build) {
    op_with_outputs("CALL_ONCE", {}, {"CallOnceOptions", {{"init_subgraph_index", Index{add_subgraph(build)}}}}, {});
  }
  int number(double value) { return constant({{1, 1}, {value}}); }
  int scaled(int index, float scale, std::int64_t zero_point = 0) {
    tensor(index).quantization = state_scale(scale, zero_point);
    return index;
  }
};

Samples one_number_each(const Series& values) {
  Samples samples;
  for (const double value : values) samples.push_back({{{1, 1}, {value}}});
  return samples;
}

Series first_outputs(const Samples& outputs) {
  Series values;
  for (const NdArrays& sample : outputs) values.push_back(sample[0].values[0]);
  return values;
}

Series afresh(const Model& model, const Series& x) { return first_outputs(run_forward(model, one_number_each(x))); }
Series streamed(const Model& model, const Series& x) { return first_outputs(run_stream(model, one_number_each(x))); }

Code refusal_of_stream(const Model& model) try {
  streamed(model, {1});
  return Code::Internal;
} catch (const Error& error) {
  return error.code();
}

// Gives the sum of 10 and its inputs so far.
StatefulNet running_sum() {
  StatefulNet net;
  net.call_once([&] { net.assign(net.handle("sum"), net.number(10)); });
  const int variable = net.handle("sum");
  const int sum = net.op("ADD", {net.read(variable), net.input({1, 1})});
  net.assign(variable, sum);
  net.output(sum);
  return net;
}

TEST_CASE("state: starts afresh for each sample, and in a stream goes on over batches and threads") {
  const Model model = running_sum().model();
  const Series x{1, 2, 3, 4, 5};
  CHECK(afresh(model, x) == Series{11, 12, 13, 14, 15});
  for (const Index batch_size : {1, 2, 5}) {
    for (const int threads : {1, 3}) {
      CHECK(first_outputs(run_stream(model, one_number_each(x), batch_size, threads)) == Series{11, 13, 16, 20, 25});
    }
  }
}

TEST_CASE("state: a call reads what it has assigned, and variables can trade values") {
  StatefulNet net;
  net.call_once([&] {
    net.assign(net.handle("v", "a"), net.number(1));
    net.assign(net.handle("v", "b"), net.number(2));
  });
  const int a = net.handle("v", "a"), b = net.handle("v", "b");
  const int old_a = net.read(a), old_b = net.read(b);
  net.assign(a, old_b);
  net.assign(b, old_a);
  net.output(net.op("MUL", {net.read(net.handle("v", "a")), net.input({1, 1})}));
  CHECK(afresh(net.model(), {1, 1, 1}) == Series{2, 2, 2});
  CHECK(streamed(net.model(), {1, 1, 1}) == Series{2, 1, 2});
}

TEST_CASE("state: a loop whose results nothing reads still assigns, by a handle that it is passed") {
  StatefulNet net;
  net.call_once([&] { net.assign(net.handle("sum"), net.number(0)); });
  const auto loop_inputs = [&] {
    return std::vector{net.input({1, 1}), net.input({}, TensorType::Resource), net.input({1, 1})};
  };
  const Index condition = net.add_subgraph([&] {
    const int turn = loop_inputs()[0];
    net.output(net.op("LESS", {turn, net.number(3)}, {}, {TensorType::Bool}));
  });
  const Index body = net.add_subgraph([&] {
    const std::vector<int> in = loop_inputs();
    net.assign(in[1], net.op("ADD", {net.read(in[1]), in[2]}));
    for (const int result : {net.op("ADD", {in[0], net.number(1)}), in[1], in[2]}) net.output(result);
  });
  const int variable = net.handle("sum");
  const OutputSpec real{TensorType::Float32, Shape{1, 1}};
  net.op_with_outputs("WHILE", {net.number(0), variable, net.input({1, 1})},
                      {"WhileOptions", {{"cond_subgraph_index", condition}, {"body_subgraph_index", body}}},
                      {real, {TensorType::Resource, Shape{}}, real});
  net.output(net.read(variable));
  CHECK(afresh(net.model(), {1, 2}) == Series{3, 6});
  CHECK(streamed(net.model(), {1, 2}) == Series{3, 9});
}

TEST_CASE("state: a numbered variable of integers counts the calls, from zero without a first value") {
  StatefulNet net;
  net.input({1, 1});
  const int count = net.op("ADD", {net.read(net.indexes({7}), {TensorType::Int32, Shape{1}}), net.indexes({1})});
  net.assign(net.indexes({7}), count);
  net.output(count);
  CHECK(streamed(net.model(), {0, 0, 0}) == Series{1, 2, 3});
}

TEST_CASE("state: a variable without a value, or one that grows, is refused") {
  StatefulNet unset;
  unset.output(unset.op("ADD", {unset.input({1, 1}), unset.read(unset.handle("v"))}));
  CHECK(refusal_of_stream(unset.model()) == Code::ResourceVariable);

  StatefulNet growing;
  const int variable = growing.handle("v");
  const int longer =
      growing.op("CONCATENATION", {growing.read(variable), growing.input({1, 1})}, {"ConcatenationOptions"});
  growing.assign(variable, longer);
  growing.output(longer);
  CHECK(refusal_of_stream(growing.model()) == Code::ResourceVariable);
}

TEST_CASE("state: a quantized variable holds codes, and keeps its scale in training and its values in float") {
  StatefulNet net;
  net.call_once([&] { net.assign(net.handle("last"), net.constant({{1, 1}, {4}}, TensorType::Int8)); });
  const OutputSpec codes{TensorType::Int8, Shape{1, 1}, state_scale(0.5F, -2)};
  const int variable = net.handle("last");
  const int weights = net.scaled(net.constant({{1, 1}, {1}}, TensorType::Int8), 1);
  const int now =
      net.op("FULLY_CONNECTED", {net.scaled(net.input({1, 1}, TensorType::Int8), 1), weights, -1}, {}, codes);
  const int last = net.read(variable, codes);
  const int sum = net.op("ADD", {last, now}, {}, codes);
  net.assign(variable, now);
  net.output(sum);
  CHECK(streamed(net.model(), {1, 2, 5}) == Series{4, 3, 7});

  const std::vector<TensorRef> trained{{0, weights}};
  const FreeScales scales = find_free_scales(net.model(), main_entry(net.model()), trained);
  CHECK(scales.range_of({0, now}) == FreeScales::fixed);
  CHECK(scales.range_of({0, last}) == FreeScales::fixed);
  CHECK(scales.range_of({0, sum}) != FreeScales::fixed);

  dequantize(net.model(), ignore_warning);
  CHECK(streamed(net.model(), {1, 2, 5}) == Series{4, 3, 7});
}

TEST_CASE("state: weights in a variable train, and a first state does not") {
  StatefulNet net;
  int weights = -1;
  net.call_once([&] {
    net.assign(net.handle("weights"), weights = net.number(2));
    net.assign(net.handle("state"), net.number(1));
  });
  const int kernel = net.op("TRANSPOSE", {net.read(net.handle("weights")), net.indexes({1, 0})});
  const int state = net.handle("state");
  const int y = net.op("FULLY_CONNECTED", {net.input({1, 1}), kernel, net.read(state)});
  net.assign(state, y);
  net.output(y);
  const std::vector<ConstantUse> uses = needed_constant_uses(net.model(), main_entry(net.model()));
  REQUIRE(uses.size() == 1);
  CHECK(uses[0].is_parameter);
  CHECK(uses[0].stored() == TensorRef{1, weights});
  // Of (2 * 3 + 1 - 5)^2.
  const Gradients gradients = run_backward(net.model(), {uses[0].stored()}, one_number_each({3}), one_number_each({5}));
  CHECK(gradients.of_tensor[0].values == Series{12});
}

TEST_CASE("state: calibration covers the first state and those of a stream") {
  StatefulNet net = running_sum();
  data_test::Files files;
  const RunSettings settings{.data = {{files.add(data_test::npy({3, 1}, {5, 5, -12}))}}, .threads = 1};
  const auto seen =
      ranges_of(calibrate(on_samples(net.model(), settings, {}, ignore_warning), settings, Conversion{}.progress));
  const kernels::Extremes sum = seen[net.subgraph().outputs[0]];
  CHECK(sum.low == -2);
  CHECK(sum.high == 20);
}

TEST_CASE("state: a cut model keeps what its next call needs") {
  StatefulNet net = running_sum();
  const int old_sum = net.subgraph().operators[2].outputs[0];
  const Entry entry = choose_entry(net.model(), {.outputs = {std::to_string(old_sum)}});
  CHECK(streamed(cut_model(net.model(), entry, ignore_warning), {1, 2, 3}) == Series{10, 11, 13});
}

TEST_CASE("state: lasts through a stream's plan and an interpreter's") {
  const Model model = running_sum().model();
  const auto lasting = [](const Plan& plan) {
    return std::ranges::count_if(plan.arenas[0].buffers, [&](const auto& buffer) {
      return buffer.bytes == 4 && buffer.first <= 1 && buffer.last == std::ssize(plan.steps) - 1;
    });
  };
  CHECK(lasting(plan_interpreter(model, 0)) == 1);
  const RunSettings settings{.entry = {.stream = true}, .threads = 1};
  CHECK(lasting(compile(prepare(model, settings, nullptr, {}), settings, 8).plan()) == 1);
  CHECK(warnings_of([&](const Warn& warn) { prepare(model, settings, nullptr, warn); }).empty());
  CHECK(warnings_of([&](const Warn& warn) { prepare(model, {}, nullptr, warn); }) == std::vector{Code::StreamingModel});
}

// With one unit and one feature. An integer one has steps of 1/16, 1/8, 1/128 and 1/2048 in its input, weights, output
// and cell, which its operands must suit.
Model one_unit_lstm(const Series& weights, const Series& recurrent, Index steps, bool is_integer) {
  StatefulNet net;
  const auto typed = [&](TensorType type) { return is_integer ? type : TensorType::Float32; };
  const auto with_step = [&](int tensor, float step) { return is_integer ? net.scaled(tensor, step) : tensor; };
  std::vector<int> in{with_step(net.input({1, steps, 1}, typed(TensorType::Int8)), 0x1p-4F)};
  for (const Series* gates : {&weights, &recurrent}) {
    for (const double weight : *gates) {
      in.push_back(
          with_step(net.constant({{1, 1}, {is_integer ? weight * 8 : weight}}, typed(TensorType::Int8)), 0x1p-3F));
    }
  }
  in.insert(in.end(), 3, -1);
  for (int gate = 0; gate < 4; ++gate)
    in.push_back(with_step(net.constant(filled({1}), typed(TensorType::Int32)), 0x1p-7F));
  in.insert(in.end(), {-1, -1, with_step(net.variable({1, 1}, typed(TensorType::Int8)), 0x1p-7F),
                       with_step(net.variable({1, 1}, typed(TensorType::Int16)), 0x1p-11F)});
  const Options options{"UnidirectionalSequenceLSTMOptions", {{"fused_activation_function", Index{4}}}};
  net.output(with_step(net.op("UNIDIRECTIONAL_SEQUENCE_LSTM", in, options), 0x1p-7F));
  return net.model();
}

TEST_CASE("state: an LSTM in a stream gives what it does on the whole sequence") {
  const Series weights{0.5, 1, -1.5, 2}, recurrent{1, -0.5, 2, 0.25}, x{0.5, -1, 0.25, 2};
  for (const bool is_integer : {false, true}) {
    const Series whole = run_forward(one_unit_lstm(weights, recurrent, 4, is_integer), {{{{1, 4, 1}, x}}})[0][0].values;
    Samples calls;
    for (const double value : x) calls.push_back({{{1, 1, 1}, {value}}});
    const Series found = first_outputs(run_stream(one_unit_lstm(weights, recurrent, 1, is_integer), calls));
    for (std::size_t i = 0; i < x.size(); ++i) CHECK(found[i] == Approx(whole[i]).margin(1e-6));
  }
}

TEST_CASE("state: an integer LSTM saturates a gate's input at 8 before it adds the recurrent part") {
  // The output gate gets 6 * 4 from the input, and in the second step about -9 from the first output.
  const Model model = one_unit_lstm({2, 2, 2, 6}, {0, 0, 0, -12}, 2, true);
  const Series y = run_forward(model, {{{{1, 2, 1}, {4, 4}}}})[0][0].values;
  CHECK(y[0] == 97.0 / 128);
  CHECK(y[1] == std::round(std::tanh(2) / (1 + std::exp(12 * y[0] - 8)) * 128) / 128);
}

TEST_CASE("state: an RNN and an SVDF go on from their last call, the integer SVDF from rounded features") {
  StatefulNet rnn;
  rnn.output(rnn.op("RNN",
                    {rnn.input({1, 1}), rnn.number(1), rnn.number(2), rnn.constant(filled({1})), rnn.variable({1, 1})},
                    {"RNNOptions"}));
  CHECK(streamed(rnn.model(), {1, 2, 3}) == Series{1, 4, 11});

  StatefulNet svdf;
  const auto codes = [&](const NdArray& values) { return svdf.scaled(svdf.constant(values, TensorType::Int8), 1); };
  const std::vector<int> operands{svdf.scaled(svdf.input({1, 1}, TensorType::Int8), 1), codes({{1, 1}, {1}}),
                                  codes({{1, 2}, {10, 1}}), -1,
                                  svdf.scaled(svdf.variable({1, 2}, TensorType::Int8), 3)};
  svdf.output(svdf.scaled(svdf.op("SVDF", operands, {"SVDFOptions", {{"rank", Index{1}}}}), 1));
  CHECK(streamed(svdf.model(), {4, 5, 0}) == Series{3, 36, 60});
}

}  // namespace
}  // namespace circlet::test
