#include <cmath>
#include <random>

#include "../format/fixtures.h"
#include "data/files/npy_header.h"
#include "io/output_file.h"
#include "jobs/export/export.h"
#include "quantize/scheme/real_values.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

// Two dense layers, on inputs that vary in few directions, so that some weights can make up for others' rounding.
class Recovering {
 public:
  static constexpr Index width = 32;

  ModelBuilder net;
  int scores = -1;

  explicit Recovering(Index batch = 1) {
    const NdArray pruned = tabulate({width, width}, [&](const Shape& index) {
      return (index[0] + index[1]) % 4 == 0 ? 0 : 0.2 * normal_(random_);
    });
    const int hidden = net.op("FULLY_CONNECTED", {net.input({batch, width}), net.constant(pruned), noise({width})},
                              {"FullyConnectedOptions", {{"fused_activation_function", 1}}});
    scores = net.op("FULLY_CONNECTED", {hidden, noise({width, width}), noise({width})});
  }

  int noise(const Shape& shape) {
    return net.constant(tabulate(shape, [&](const Shape&) { return 0.3 * normal_(random_); }));
  }

  Exported exported(Conversion conversion, Index samples) {
    const format_test::Folder folder;
    const std::vector<float> values = rows(samples, 2);
    OutputFile file(folder / "x.npy");
    const std::string header = npy_header(TensorType::Float32, {samples, width});
    file.append(std::as_bytes(std::span(header)));
    file.append(std::as_bytes(std::span(values)));
    file.commit();
    conversion.tolerance = 1e9;
    ExportSettings settings{.run = {.threads = 1}, .conversion = std::move(conversion)};
    settings.run.data.inputs = {folder / "x.npy"};
    return export_model(net.model(), settings, ignore_warning);
  }

  // On samples that the export did not have.
  double squared_error(const Model& written) {
    constexpr Index samples = 64;
    const std::vector<float> values = rows(samples, 3);
    Samples inputs;
    for (Index row = 0; row < samples; ++row) {
      inputs.push_back({tabulate({1, width}, [&](const Shape& index) { return values[row * width + index[1]]; })});
    }
    const Samples expected = run_forward(net.model(), inputs), found = run_forward(written, inputs);
    double sum = 0;
    for (Index row = 0; row < samples; ++row) {
      for (Index i = 0; i < width; ++i) sum += std::pow(expected[row][0].values[i] - found[row][0].values[i], 2);
    }
    return sum;
  }

 private:
  static std::vector<float> rows(Index samples, unsigned seed) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<float> uniform(-1, 1);
    std::vector<float> values;
    for (Index row = 0; row < samples; ++row) {
      const float a = uniform(random), b = uniform(random);
      for (int i = 0; i < width; ++i) {
        values.push_back(a * std::sin(static_cast<float>(i * i)) + b * std::cos(static_cast<float>(3 * i)));
      }
    }
    return values;
  }

  std::mt19937 random_{1};
  std::normal_distribution<double> normal_;
};

Recovery recovery_of(const Exported& exported) {
  REQUIRE(exported.precision->recovery);
  return *exported.precision->recovery;
}

bool have_same_constants(const Model& a, const Model& b) {
  return std::ranges::equal(a.subgraphs[0].tensors, b.subgraphs[0].tensors, [&](const Tensor& x, const Tensor& y) {
    return std::ranges::equal(a.data_of(x).span(), b.data_of(y).span());
  });
}

}  // namespace

TEST_CASE("recovery brings four bits closer to float, on the same grids and with the same zeros") {
  Conversion conversion;
  bool classifies = false;
  SECTION("values") { conversion = {.precision = Precision::Int4}; }
  SECTION("scores") {
    conversion = {.precision = Precision::Int4};
    classifies = true;
  }
  SECTION("weights alone") { conversion = {.precision = Precision::Int4Weights}; }
  SECTION("blocks") { conversion = {.precision = Precision::Int4Weights, .block = 32}; }
  Recovering job;
  job.net.output(classifies ? job.net.op("SOFTMAX", {job.scores}, {"SoftmaxOptions", {{"beta", 1.0}}}) : job.scores);
  const Model plain = job.exported(conversion, 120).model;
  conversion.recovers = true;
  const Exported tuned = job.exported(conversion, 120);

  const Recovery recovery = recovery_of(tuned);
  CHECK(recovery.keeps_tuned);
  CHECK(recovery.tuned_samples + recovery.held_out_samples == 120);
  CHECK(job.squared_error(tuned.model) < 0.7 * job.squared_error(plain));

  const Subgraph& graph = tuned.model.subgraphs[0];
  REQUIRE(graph.tensors.size() == plain.subgraphs[0].tensors.size());
  for (std::size_t i = 0; i < graph.tensors.size(); ++i) {
    if (!graph.tensors[i].quantized()) continue;
    CHECK(graph.tensors[i].quantization->scale == plain.subgraphs[0].tensors[i].quantization->scale);
  }
  const auto first = std::ranges::find_if(
      graph.operators, [&](const Operator& op) { return tuned.model.type_of(op) == "FULLY_CONNECTED"; });
  const std::vector<float> weights =
      dense_reals(tuned.model, graph, graph.tensors[stored_sources(tuned.model, graph)[first->inputs[1]]]);
  Index lost_zeros = 0;
  for (Index i = 0; i < std::ssize(weights); ++i) {
    if ((i / Recovering::width + i) % 4 == 0 && weights[i] != 0) ++lost_zeros;
  }
  CHECK(lost_zeros == 0);
}

TEST_CASE("recovery tunes a fixed batch through the scores behind an ARG_MAX, alike each time") {
  Recovering job(4);
  job.net.output(job.net.op("ARG_MAX", {job.scores, job.net.indexes({1})}, {}, {TensorType::Int32}));
  const Conversion conversion{.precision = Precision::Int4, .recovers = true};
  const Exported once = job.exported(conversion, 242);
  const Recovery recovery = recovery_of(once);
  CHECK(recovery.keeps_tuned);
  CHECK(recovery.tuned_samples + recovery.held_out_samples == 242);
  CHECK(have_same_constants(once.model, job.exported(conversion, 242).model));
}

TEST_CASE("recovery keeps the plain model unless the gain is clear, and says why") {
  Recovering job;
  Index samples = 40;
  int output = job.scores;
  std::string reason;
  SECTION("too few samples") {
    samples = 2;
    reason = "3 samples";
  }
  SECTION("no gradient") {
    output = job.net.op("SIGN", {job.scores});
    reason = "no gradient";
  }
  SECTION("one sample to tune on") { samples = 3; }
  job.net.output(output);
  const Exported exported = job.exported({.precision = Precision::Int16, .recovers = true}, samples);
  const Recovery recovery = recovery_of(exported);
  CHECK_FALSE(recovery.keeps_tuned);
  CHECK_FALSE(recovery.reason.empty());
  CHECK(recovery.reason.find(reason) != std::string::npos);
  CHECK(have_same_constants(exported.model, job.exported({.precision = Precision::Int16}, samples).model));
}

}  // namespace circlet::test
