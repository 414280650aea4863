#include <cmath>
#include <random>

#include "../format/fixtures.h"
#include "data/files/npy_header.h"
#include "io/output_file.h"
#include "jobs/export/export.h"
#include "support/model_builder.h"
#include "support/run_model.h"
#include "validate/runtimes/check_runtime.h"

namespace circlet::test {
namespace {

// Quantizes a model of one input, as `export` does.
class Quantizing {
 public:
  ModelBuilder net;
  Model written;
  PrecisionChange change;

  // Normal values, times a size for each column or, with `by_row`, each row.
  NdArray noise(const Shape& shape, const std::vector<double>& sizes = {1}, bool by_row = false) {
    return tabulate(shape, [&](const Shape& index) {
      return normal_(random_) * sizes[(by_row ? index.front() : index.back()) % sizes.size()];
    });
  }
  int dense(int x, const NdArray& weights) { return net.op("FULLY_CONNECTED", {x, net.constant(weights)}); }

  void quantize(const NdArray& rows, std::optional<double> tolerance = {}) {
    rows_ = rows;
    const format_test::Folder folder;
    const std::vector<float> values(rows.values.begin(), rows.values.end());
    OutputFile file(folder / "x.npy");
    const std::string header = npy_header(TensorType::Float32, rows.shape);
    file.append(std::as_bytes(std::span(header)));
    file.append(std::as_bytes(std::span(values)));
    file.commit();
    ExportSettings settings{.run = {.threads = 1},
                            .conversion = Conversion{.tolerance = tolerance.value_or(default_int8_tolerance)}};
    settings.run.data.inputs = {folder / "x.npy"};
    const Exported exported = export_model(net.model(), settings, ignore_warning);
    written = exported.model;
    change = exported.precision.value_or(PrecisionChange{});
    for (const Diagnostic& fault : check_runtime(written, Runtime::TfliteMicro, Purpose::Run, {}))
      FAIL(fault.message.text());
  }

  std::vector<std::string> left_in_float() const {
    std::vector<std::string> types;
    for (const auto& op : std::get<IntegerSummary>(change.summary).float_operators) types.push_back(op.type);
    return types;
  }

  // Of one column of the output, relative to that column.
  double error_of_column(Index column) {
    Samples inputs;
    for (Index row = 0; row < rows_.shape[0]; ++row) {
      inputs.push_back({tabulate({1, rows_.shape[1]}, [&](const Shape& index) { return rows_[{row, index[1]}]; })});
    }
    const Samples expected = run_forward(net.model(), inputs), found = run_forward(written, inputs);
    double errors = 0, squares = 0;
    for (std::size_t row = 0; row < inputs.size(); ++row) {
      errors += std::pow(expected[row][0].values[column] - found[row][0].values[column], 2);
      squares += std::pow(expected[row][0].values[column], 2);
    }
    return std::sqrt(errors / squares);
  }

  QuantParams qparams_at(std::string_view type, bool of_output) const {
    const Subgraph& graph = written.subgraphs[0];
    const auto op =
        std::ranges::find_if(graph.operators, [&](const Operator& o) { return written.type_of(o) == type; });
    REQUIRE(op != graph.operators.end());
    const std::optional<QuantParams> qparams = qparams_of(graph.tensors[of_output ? op->outputs[0] : op->inputs[0]]);
    REQUIRE(qparams);
    return qparams.value_or(QuantParams{});
  }

 private:
  std::mt19937 random_{1};
  std::normal_distribution<double> normal_;
  NdArray rows_;
};

using TypeNames = std::vector<std::string>;
constexpr double any_error = 1e9;

}  // namespace

TEST_CASE_METHOD(Quantizing, "measured int8: an ordinary classifier is int8 throughout") {
  const int hidden = net.op("RELU", {dense(net.input({1, 8}), noise({16, 8}, {0.4}))});
  net.output(net.op("SOFTMAX", {dense(hidden, noise({10, 16}))}, {"SoftmaxOptions", {{"beta", 1.0}}}));
  quantize(noise({100, 8}));
  CHECK(left_in_float().empty());
}

TEST_CASE_METHOD(Quantizing, "measured int8: scores survive beside boxes, and the report shows when they do not") {
  const int x = net.input({1, 8});
  const int boxes = dense(x, noise({4, 8}, {100})), scores = net.op("LOGISTIC", {dense(x, noise({1, 8}, {0.5}))});
  net.output(net.op("CONCATENATION", {boxes, scores}, {"ConcatenationOptions", {{"axis", 1}}}));
  const NdArray rows = noise({100, 8});
  quantize(rows);
  CHECK(left_in_float() == TypeNames{"CONCATENATION"});
  CHECK(error_of_column(4) < 0.02);

  quantize(rows, any_error);
  const PartError worst = change.outputs[0].worst_part.value_or(PartError{});
  CHECK(change.outputs[0].relative_error < 0.03);
  CHECK(worst.index == 4);
  CHECK(worst.error == Approx(error_of_column(4)).epsilon(1e-3));
  CHECK(worst.error > 0.5);
}

TEST_CASE_METHOD(Quantizing, "measured int8: a layer that reads columns of unlike sizes stays float") {
  net.output(dense(dense(net.input({1, 3}), noise({8, 3}, {1000, 1, 1e-4})), noise({1, 8})));
  quantize(noise({100, 3}, {0.001, 1, 1e4}));
  CHECK(left_in_float() == TypeNames{"FULLY_CONNECTED"});
  CHECK(error_of_column(0) < 0.05);
}

TEST_CASE_METHOD(Quantizing, "measured int8: a layer that writes values of unlike sizes stays float") {
  net.output(dense(dense(net.input({1, 4}), noise({8, 4})), noise({2, 8}, {0.001, 100}, true)));
  quantize(noise({100, 4}));
  CHECK(left_in_float() == TypeNames{"FULLY_CONNECTED"});
  CHECK(error_of_column(0) < 0.05);
}

TEST_CASE_METHOD(Quantizing, "measured int8: hidden channels of unlike sizes are evened out") {
  const int hidden = net.op("RELU", {net.op("MUL", {net.input({1, 4}), net.constant({{4}, {1, 30, 1, 900}})})});
  net.output(dense(hidden, noise({1, 4}, {1, 1.0 / 30, 1, 1.0 / 900})));
  quantize(noise({100, 4}), any_error);
  CHECK(error_of_column(0) < 0.03);
}

TEST_CASE_METHOD(Quantizing, "measured int8: an outlier is clipped, unless the output needs it") {
  const int squares = net.op("MUL", std::vector(2, net.input({1, 4})));
  const bool saturates = GENERATE(true, false);
  net.output(saturates ? net.op("TANH", {squares}) : dense(squares, noise({2, 4})));
  NdArray rows = noise({GENERATE(200, 700), 4}, {0.5});
  rows.values[0] = 8;
  quantize(rows, any_error);
  const float top = qparams_at("MUL", true).span().high;
  CHECK((saturates ? top < 8 : top > 63));
  CHECK(qparams_at("MUL", false).span().high > 7.9);
}

TEST_CASE_METHOD(Quantizing, "measured int8: RELU6 has one scale on both sides") {
  const int x = net.input({1, 4});
  net.output(net.op("RELU6", {x}));
  if (GENERATE(false, true)) net.output(net.op("ABS", {x}));
  quantize(noise({100, 4}, {8}));
  CHECK(qparams_at("RELU6", false) == qparams_at("RELU6", true));
  CHECK(qparams_at("RELU6", true).scale == Approx(6.0 / 255));
}

TEST_CASE_METHOD(Quantizing, "measured int8: scales stay within the kernels' limits, whatever the tolerance") {
  const int x = net.input({1, 4});
  SECTION("HARD_SWISH") {
    net.output(net.op("HARD_SWISH", {x}));
    quantize(tabulate({100, 4}, [](const Shape& index) { return 0.3 - static_cast<double>(index[0]); }), any_error);
    CHECK(qparams_at("HARD_SWISH", false).scale < 128 * qparams_at("HARD_SWISH", true).scale);
  }
  SECTION("LOGISTIC") {
    net.output(net.op("LOGISTIC", {x}));
    quantize(noise({100, 4}, {2000}), any_error);
    CHECK(left_in_float() == TypeNames{"LOGISTIC"});
  }
  SECTION("SOFTMAX") {
    net.output(net.op("SOFTMAX", {x}, {"SoftmaxOptions", {{"beta", 1.0}}}));
    quantize(noise({100, 4}, {1e-8}), any_error);
    CHECK(qparams_at("SOFTMAX", false).scale > 0x1p-26F);
  }
}

}  // namespace circlet::test
