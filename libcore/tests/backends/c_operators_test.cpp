// The operators' cases as exported C. Many cases lie side by side in one model, so that the compiler runs only a few
// times.
#include <cmath>
#include <set>

#include "backends/c_agreement.h"
#include "catch.h"
#include "support/case_trial.h"
#include "support/run_as_c.h"

namespace circlet::test {
namespace {

struct CaseModel {
  Model model;
  Samples inputs;
};

bool has_only_passable_ports(const Model& model) {
  const Entry entry = main_entry(model);
  const auto is_whole_bytes = [](const Port& port) { return bits_per_element(port.type) >= 8; };
  return std::ranges::all_of(entry.inputs, is_whole_bytes) && std::ranges::all_of(entry.outputs, is_whole_bytes);
}

// Whether it is no stream, and the outputs are floats with a squared error of modest size.
bool suits_training(const Trial& trial) {
  if (is_stream(trial.model())) return false;
  const auto is_modest = [](double value) { return std::abs(value) < 100; };
  const Subgraph& graph = trial.model().subgraphs[0];
  const NdArrays outputs = trial.run({})[0];
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::vector<double>& values = outputs[i].values;
    const bool is_float32 = graph.tensors[graph.outputs[i]].type == TensorType::Float32;
    if (!is_float32 || values.empty() || !std::ranges::all_of(values, is_modest)) return false;
  }
  return !trial.trained_operands().empty();
}

// The first operand varies; the others are fed as `rest`.
std::optional<CaseModel> model_of_case(const OperatorCase& test, bool trains, Feed rest) {
  if (test.outcome.refusal || (trains && test.details.no_gradient.contains(0))) return std::nullopt;
  const Trial trial(test, feeds_with(test, 0, trains ? Feed::Activation : Feed::Input, rest), 2);
  if (!has_only_passable_ports(trial.model()) || (trains && !suits_training(trial))) return std::nullopt;
  CaseModel single{trial.model(), trial.inputs()};
  for (Tensor& tensor : single.model.subgraphs[0].tensors) {
    tensor.name = fmt::format("{} of {} at line {}", tensor.name, test.type, test.declared.line());
  }
  // For a selector, since the rule for parameters would leave most of them frozen.
  for (const TensorRef trained : trial.trained()) {
    single.model.subgraphs[0].tensors[trained.tensor].name.insert(0, "trained ");
  }
  return single;
}

// Both have one subgraph.
void put_beside(CaseModel& all, const CaseModel& added) {
  Subgraph& graph = all.model.subgraphs[0];
  const Subgraph& other = added.model.subgraphs[0];
  const auto append = [](auto& to, const auto& more) { to.insert(to.end(), more.begin(), more.end()); };
  const auto moved = [first = static_cast<int>(graph.tensors.size())](std::vector<int> tensors) {
    for (int& tensor : tensors) tensor += tensor < 0 ? 0 : first;
    return tensors;
  };
  for (Tensor tensor : other.tensors) {
    if (tensor.buffer != 0) tensor.buffer += all.model.buffers.size();
    graph.tensors.push_back(std::move(tensor));
  }
  for (Operator op : other.operators) {
    op.code += all.model.operator_codes.size();
    op.inputs = moved(op.inputs);
    op.outputs = moved(op.outputs);
    graph.operators.push_back(std::move(op));
  }
  append(graph.inputs, moved(other.inputs));
  append(graph.outputs, moved(other.outputs));
  append(all.model.buffers, added.model.buffers);
  append(all.model.operator_codes, added.model.operator_codes);
  for (std::size_t sample = 0; sample < all.inputs.size(); ++sample) append(all.inputs[sample], added.inputs[sample]);
}

bool stands_alone(const Model& model) {
  return model.subgraphs.size() > 1 || std::ranges::any_of(model.subgraphs[0].tensors, &Tensor::is_variable);
}

// Cases with subgraphs or state each get a model of their own, or none.
std::vector<CaseModel> models_of_cases(const CaseList& cases, bool trains, Feed rest, bool with_lone_ones) {
  constexpr std::size_t most_operators = 150;
  std::vector<CaseModel> shared, lone;
  for (const OperatorCase& test : cases) {
    std::optional<CaseModel> single = model_of_case(test, trains, rest);
    if (!single) continue;
    if (stands_alone(single->model)) {
      if (with_lone_ones) lone.push_back(std::move(*single));
    } else if (shared.empty() || shared.back().model.subgraphs[0].operators.size() >= most_operators) {
      shared.push_back(std::move(*single));
    } else {
      put_beside(shared.back(), *single);
    }
  }
  shared.insert(shared.end(), lone.begin(), lone.end());
  return shared;
}

CaseList first_case_of_each_operator() {
  std::set<std::string> seen;
  CaseList cases;
  for (OperatorCase& test : all_cases()) {
    if (!test.outcome.refusal && seen.insert(test.type).second) cases.push_back(std::move(test));
  }
  return cases;
}

TrainSettings one_plain_step() {
  TrainSettings settings{.run = {.loss = kernels::Loss::MeanSquaredError},
                         .optimizer = {.optimizer = kernels::Optimizer::Sgd, .learning_rate = 0.05},
                         .batch_size = 2};
  settings.selection.train = {"trained *"};
  return settings;
}

void check_cases_as_c(const CaseList& cases, bool trains, Feed rest, bool with_lone_ones) {
  const std::vector<CaseModel> models = models_of_cases(cases, trains, rest, with_lone_ones);
  REQUIRE(!models.empty());
  for (const auto& [model, inputs] : models) {
    INFO("the model that starts with " << model.subgraphs[0].tensors[0].name);
    if (trains) {
      CHECK_NOTHROW(check_c_trains(model, inputs, one_plain_step(), 1e-4));
    } else {
      CHECK_NOTHROW(check_c_predicts(model, inputs, 2e-5));
    }
  }
}

TEST_CASE("exported C: every primitive of the operators' cases has a C form") {
  const bool trains = GENERATE(false, true);
  const std::vector<CaseModel> models =
      models_of_cases(all_cases(), trains, trains ? Feed::Parameter : Feed::Input, true);
  REQUIRE(!models.empty());
  for (const CaseModel& each : models) {
    INFO("the model that starts with " << each.model.subgraphs[0].tensors[0].name);
    CHECK_NOTHROW(export_c(each.model, {.settings = one_plain_step(), .trains = trains}, "model.c", ignore_warning));
  }
}

TEST_CASE("exported C: a case of each operator predicts as on the CPU") {
  check_cases_as_c(first_case_of_each_operator(), false, Feed::Input, false);
}

TEST_CASE("exported C: a case of each operator trains as on the CPU") {
  check_cases_as_c(first_case_of_each_operator(), true, Feed::Parameter, false);
}

TEST_CASE("exported C: all the operators' cases predict as on the CPU", "[.][c-sweep]") {
  const Feed rest = GENERATE(Feed::Input, Feed::Constant);
  check_cases_as_c(all_cases(), false, rest, rest == Feed::Input);
}

TEST_CASE("exported C: all the operators' cases train as on the CPU", "[.][c-sweep]") {
  const Feed rest = GENERATE(Feed::Parameter, Feed::Activation);
  check_cases_as_c(all_cases(), true, rest, rest == Feed::Parameter);
}

TEST_CASE("exported C: a packed table gives its rows, and an index out of range fails the call") {
  ModelBuilder net;
  const int picks = net.input({2}, TensorType::Int32);
  const NdArray codes = tabulate({300, 33}, [](const Shape& at) { return (at[0] * 5 + at[1]) % 15 - 7; });
  for (const TensorType type : {TensorType::Int8, TensorType::Int4}) {
    const int table = net.constant(codes, type);
    Quantization& scales = net.tensor(table).quantization.emplace();
    for (int row = 0; row < 300; ++row) scales.scale.push_back(0.01F * static_cast<float>(1 + row));
    scales.zero_point.resize(300);
    net.output(net.op("EMBEDDING_LOOKUP", {picks, table}, {}, {TensorType::Float32}));
  }
  CHECK(export_c(net.model(), {}, "model.c", ignore_warning).constant_bytes < 2 * std::ssize(codes.values));

  const auto picking = [](double first, double second) { return CCall{{{{2}, {first, second}}}}; };
  const CRun run = run_as_c(net.model(), {}, {picking(0, 300), picking(-1, 0), picking(299, 7)});
  CHECK(run.results[0].status != 0);
  CHECK(run.results[1].status != 0);
  CHECK(run.results[2].status == 0);
  const NdArrays expected = run_forward(net.model(), {picking(299, 7).inputs})[0];
  for (std::size_t i = 0; i < expected.size(); ++i) CHECK(run.results[2].outputs[i].values == expected[i].values);
}

}  // namespace
}  // namespace circlet::test
