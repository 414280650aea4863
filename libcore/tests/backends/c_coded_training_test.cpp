// Quantized models train on their codes as C.
#include <cstring>

#include "catch.h"
#include "jobs/c_export/c_training.h"
#include "jobs/session/session.h"
#include "jobs/train/training.h"
#include "support/coded_net.h"
#include "support/run_as_c.h"

namespace circlet::test {
namespace {

// Plain descent sums into the weights; the others store gradients, whose sign is the opposite.
std::vector<TrainSettings> recipes_on_codes(double sgd_rate, double adam_rate, double epsilon) {
  const auto recipe = [&](kernels::Optimizer optimizer, double rate, Index batch_size) {
    return TrainSettings{.run = {.loss = kernels::Loss::MeanSquaredError},
                         .optimizer = {.optimizer = optimizer, .learning_rate = rate, .epsilon = epsilon},
                         .batch_size = batch_size};
  };
  return {recipe(kernels::Optimizer::Sgd, sgd_rate, 1), recipe(kernels::Optimizer::Adam, adam_rate, 2)};
}

// The first step only: after it, the CPU's ranges have moved.
void check_first_step(const Model& model, const Samples& inputs, TrainSettings settings) {
  settings.run.threads = 1;
  const Samples x(inputs.begin(), inputs.begin() + settings.batch_size), y(x.size(), {filled({1, 5}, 0)});
  std::vector<CCall> calls;
  for (const NdArrays& sample : x) calls.push_back({sample, y[0]});
  const Bytes state = run_as_c(model, {.settings = settings, .trains = true}, calls).state;
  const CProgram device = compile_c_training(model, settings, ignore_warning).program;

  const Training training = compile_training(prepare(model, settings.run, &settings.selection, ignore_warning),
                                             settings, std::nullopt, ignore_warning);
  Session before(training, Cluster::alone()), after(training, Cluster::alone());
  after.step(*batch_of(x, y), 1 / static_cast<float>(x.size()), at_step(settings.optimizer, 1));
  REQUIRE(device.forward.parameters.size() == training.forward.parameters.size());
  for (std::size_t index = 0; index < device.forward.parameters.size(); ++index) {
    const NodeId variable = training.forward.parameters[index].variable;
    const auto first = before.read(variable), expected = after.read(variable);
    const Layout& layout = device.compiled.layout;
    const Index offset = layout.offsets[layout.lifetimes.value_buffer[device.forward.parameters[index].variable]];
    std::vector<float> found(first.size());
    std::memcpy(found.data(), state.data() + offset, found.size() * sizeof(float));
    double change = 0, error = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      change = std::hypot(change, expected[i] - first[i]);
      error = std::hypot(error, expected[i] - found[i]);
    }
    CAPTURE(index);
    CHECK(error < 0.01 * change);
  }
}

TEST_CASE("as C, a step on codes changes each weight as on the CPU") {
  // With a large epsilon, Adam's step depends on the size of the gradient.
  const std::vector<TrainSettings> recipes = recipes_on_codes(0.01, 1, 100);
  const std::size_t form = GENERATE(0, 1);
  CAPTURE(form);
  CodedNet net(form == 0 ? TensorType::Int8 : TensorType::UInt8, false);
  build_coded_net(net);
  const auto sample = [&] { return NdArrays{net.drawn({1, 12, 10, 3}, -100, 100, 0.125)}; };
  check_first_step(net.model(), {sample(), sample()}, recipes[form]);
}

TEST_CASE("as C, an output that saturates learns its way back into its range, and never further out") {
  // Its outputs span -0.42 to 0.57, and its biases of up to 1.4 are all that an input of zeros meets.
  CodedNet net(TensorType::Int8, false);
  net.output(net.layer("FULLY_CONNECTED", net.coded_input({1, 4}), {24, 4}, 0, {"FullyConnectedOptions", {}}, 0x1p-8F));
  const Model model = net.model();
  const NdArrays zeros{filled({1, 4}, 0)};
  const NdArray first = run_forward(model, {zeros})[0][0];
  constexpr double lowest = -108.0 / 256, highest = 147.0 / 256;
  REQUIRE(std::ranges::count(first.values, lowest) > 0);
  REQUIRE(std::ranges::count(first.values, highest) > 0);
  const NdArray beyond = map(first, [&](double y) { return y == lowest || y == highest ? 100 * y : y; });

  for (const TrainSettings& settings : recipes_on_codes(3, 0.03, 1e-8)) {
    CAPTURE(settings.batch_size);
    // Had the first calls pushed the biases out, the later ones would be too few to bring them back.
    std::vector<CCall> calls(200, {zeros, NdArrays{beyond}});
    calls.insert(calls.end(), 300, {zeros, NdArrays{filled({1, 24}, 0)}});
    calls.push_back({zeros});
    const CRun run = run_as_c(model, {.settings = settings, .trains = true}, calls);
    for (const double y : run.results.back().outputs.at(0).values) CHECK(std::abs(y) < 0.05);
  }
}

}  // namespace
}  // namespace circlet::test
