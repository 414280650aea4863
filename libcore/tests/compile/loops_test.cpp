#include <cmath>

#include "catch.h"
#include "compile/lower.h"
#include "jobs/inspect/describe.h"
#include "jobs/train/train.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

constexpr TensorType int32 = TensorType::Int32;
const Options loop_options{"WhileOptions", {{"cond_subgraph_index", 1}, {"body_subgraph_index", 2}}};
const Options along_rows{"ConcatenationOptions", {{"axis", 0}}};

// h = tanh(x[t] + h W), with each h written into a list as Keras does: concat(list[:t], h, list[t+1:]).
Model recurrent_model(Index steps, bool counts_from_data = false) {
  ModelBuilder net;
  const Shape list_shape{steps, 2};
  const auto state = [&] {
    return std::vector{net.input({1}, int32), net.input({1, 2}), net.input(list_shape), net.input(list_shape)};
  };
  const auto number = [&](Index value) { return net.indexes({value}); };
  net.add_subgraph([&] { net.output(net.op("LESS", {state()[0], number(steps)}, {}, {TensorType::Bool})); });
  net.add_subgraph([&] {
    const std::vector<int> in = state();
    const int next = net.op("ADD", {in[0], number(1)});
    const auto rows = [&](int list, int first, int count) {
      const int begin = net.op("CONCATENATION", {first, number(0)}, along_rows);
      const int size = net.op("CONCATENATION", {count, number(2)}, along_rows);
      const int part = net.op("SLICE", {list, begin, size}, {}, {.shape = Shape{1, 2}});
      net.tensor(part).shape_signature = {-1, 2};
      return part;
    };
    const int mixed = net.op("FULLY_CONNECTED", {in[1], net.constant({{2, 2}, {0.5, 0, 0, -0.5}})});
    const int h = net.op("TANH", {net.op("ADD", {rows(in[3], in[0], number(1)), mixed})});
    const std::vector parts{rows(in[2], number(0), in[0]), h, rows(in[2], next, number(-1))};
    for (const int output : {next, h, net.op("CONCATENATION", parts, along_rows, {.shape = list_shape}), in[3]}) {
      net.output(output);
    }
  });
  const std::vector start{counts_from_data ? net.input({1}, int32) : number(0), net.constant(filled({1, 2})),
                          net.constant(filled(list_shape)), net.input(list_shape)};
  const OutputSpec list{TensorType::Float32, list_shape};
  net.output(net.op_with_outputs("WHILE", start, loop_options,
                                 {{int32, Shape{1}}, {TensorType::Float32, Shape{1, 2}}, list, list})[2]);
  return net.model();
}

Error error_of(const Model& model) {
  try {
    lower(model, main_entry(model));
  } catch (const Error& error) {
    return error;
  }
  return {Code::Internal, "no error"};
}

TEST_CASE("an unrolled loop fills its list in order") {
  const NdArray x = tabulate({5, 2}, [](const Shape& at) { return 0.1 * static_cast<double>(at[0] - 3 * at[1]); });
  const NdArray list = run_forward(recurrent_model(5), {{x}})[0][0];
  for (Index unit = 0; unit < 2; ++unit) {
    double h = 0;
    for (Index step = 0; step < 5; ++step) {
      h = std::tanh(x[{step, unit}] + (unit == 0 ? 0.5 : -0.5) * h);
      CHECK(list[{step, unit}] == Approx(h).margin(1e-6));
    }
  }
}

TEST_CASE("a loop's weights are one parameter, and its plan grows in step with its turns") {
  const auto plan = [](Index steps) {
    return plan_training(recurrent_model(steps), {.run = {.threads = 1, .micro_batch = 1}}, 1, ignore_warning);
  };
  const Plan few = plan(50);
  const Plan many = plan(200);
  CHECK(many.steps.size() < 4.1 * few.steps.size());
  const auto traffic = [](const Plan& of) {
    Index bytes = 0;
    for (const PlannedBuffer& buffer : of.arenas[0].buffers) bytes += buffer.bytes;
    return static_cast<double>(bytes);
  };
  CHECK(traffic(many) < 4.1 * traffic(few));
  const Cost cost = count_costs(recurrent_model(50)).total;
  CHECK(cost.parameters == 4);
  CHECK(cost.macs == 50 * 4);
}

TEST_CASE("a loop whose turns depend on the data is refused by name") {
  const Error error = error_of(recurrent_model(3, true));
  CHECK(error.code() == Code::DataDependentShape);
  CHECK(std::string(error.what()).starts_with("operator 0 (WHILE)"));
}

TEST_CASE("a subgraph that calls itself is refused") {
  ModelBuilder net;
  net.output(net.op("CALL", {net.input({1})}, {"CallOptions", {{"subgraph", 0}}}, {.shape = Shape{1}}));
  CHECK(error_of(net.model()).code() == Code::LimitExceeded);
}

}  // namespace
}  // namespace circlet::test
