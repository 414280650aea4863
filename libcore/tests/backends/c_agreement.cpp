#include "backends/c_agreement.h"

#include <cmath>

#include "catch.h"
#include "compile/streaming.h"
#include "compile/write_back.h"
#include "jobs/export/device_state.h"
#include "jobs/session/session.h"
#include "jobs/train/training.h"
#include "support/case_trial.h"
#include "support/run_as_c.h"

namespace circlet::test {
namespace {

// The first one that is too large, or nothing.
std::string find_difference(const NdArray& found, const NdArray& expected, double tolerance) {
  if (found.values.size() != expected.values.size()) return "the sizes differ";
  double largest = 0;
  for (const double value : expected.values)
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  for (std::size_t i = 0; i < found.values.size(); ++i) {
    const double a = found.values[i], b = expected.values[i];
    if (a == b || std::abs(a - b) <= tolerance * (1 + largest) || (std::isnan(a) && std::isnan(b))) continue;
    return fmt::format("element {} is {}; expected {}", i, a, b);
  }
  return {};
}

void check_c_outputs(const Model& model, const CResult& found, const NdArrays& expected, double tolerance) {
  REQUIRE(found.status == 0);
  REQUIRE(found.outputs.size() == expected.size());
  for (std::size_t output = 0; output < expected.size(); ++output) {
    const int tensor = model.subgraphs[0].outputs[output];
    const Tensor& declared = model.subgraphs[0].tensors[tensor];
    const bool is_exact = is_integer(declared.type) && !declared.quantized();
    INFO("the output " << tensor_label(model, 0, tensor));
    const std::string difference = find_difference(found.outputs[output], expected[output], is_exact ? 0 : tolerance);
    INFO(difference);
    CHECK(difference.empty());
  }
}

NdArray stored_reals(const Model& model, TensorRef where) {
  const Tensor& tensor = model.subgraphs[where.subgraph].tensors[where.tensor];
  const Bytes bytes = model.data_of(tensor);
  std::vector<float> values(bytes.size() * 8 / bits_per_element(tensor.type));
  decode(tensor.type, bytes.data(), values);
  NdArray reals{{std::ssize(values)}, {values.begin(), values.end()}};
  if (!tensor.quantized()) return reals;
  const ChannelQuantParams qparams = channel_qparams(tensor);
  return tabulate(reals.shape, [&](const Shape& at) { return qparams.at(at[0]).real(static_cast<Index>(reals[at])); });
}

}  // namespace

bool is_stream(const Model& model) { return find_streaming_operator(model, main_entry(model)).has_value(); }

void check_c_predicts(const Model& model, const Samples& inputs, double tolerance) {
  std::vector<CCall> calls;
  for (const NdArrays& sample : inputs) calls.push_back({sample});
  const CRun run = run_as_c(model, {}, calls);
  const Samples expected = is_stream(model) ? run_stream(model, inputs) : run_forward(model, inputs);
  for (std::size_t sample = 0; sample < inputs.size(); ++sample) {
    check_c_outputs(model, run.results[sample], expected[sample], tolerance);
  }
}

void check_c_trains(const Model& model, const Samples& inputs, TrainSettings settings, double tolerance) {
  settings.run.threads = 1;
  settings.run.loss = kernels::Loss::MeanSquaredError;
  Prepared prepared = prepare(model, settings.run, &settings.selection, ignore_warning);
  // The C's batch counts calls, and the CPU's samples.
  TrainSettings by_samples = settings;
  by_samples.batch_size *= prepared.samples_per_run();
  const Training training = compile_training(std::move(prepared), by_samples, std::nullopt, ignore_warning);
  std::mt19937 random(1);
  Samples targets(inputs.size());
  std::vector<CCall> calls;
  for (std::size_t sample = 0; sample < inputs.size(); ++sample) {
    for (const Port& output : training.entry.outputs) targets[sample].push_back(draw(output.shape, -1, 1, random));
    calls.push_back({inputs[sample], targets[sample]});
  }
  calls.push_back({inputs[0]});
  const CRun run = run_as_c(model, {.settings = settings, .trains = true}, calls);

  Session session(training, Cluster::alone());
  const Index size = settings.batch_size;
  for (Index step = 1; step * size <= std::ssize(inputs); ++step) {
    const Index first = (step - 1) * size;
    const Samples x(inputs.begin() + first, inputs.begin() + first + size);
    const Samples y(targets.begin() + first, targets.begin() + first + size);
    const double expected =
        session.step(*batch_of(x, y), 1 / static_cast<float>(size), at_step(settings.optimizer, step))[metric::loss];
    double found = 0;
    for (Index call = first; call < first + size; ++call) {
      REQUIRE(run.results[call].status == 0);
      found += run.results[call].loss;
    }
    CAPTURE(step);
    CHECK(found == Approx(expected).epsilon(tolerance));
  }

  const Model on_cpu = written_back(training.model, training.forward, [&](NodeId id) { return session.read(id); });
  const Model on_device = apply_device_state(model, run.state, "state", ignore_warning);
  for (const Parameter& parameter : training.forward.parameters) {
    INFO("the weights " << tensor_label(on_cpu, parameter.tensor.subgraph, parameter.tensor.tensor));
    const std::string difference =
        find_difference(stored_reals(on_device, parameter.tensor), stored_reals(on_cpu, parameter.tensor), tolerance);
    INFO(difference);
    CHECK(difference.empty());
  }
  check_c_outputs(model, run.results.back(), run_forward(on_device, {inputs[0]})[0], tolerance);
}

}  // namespace circlet::test
