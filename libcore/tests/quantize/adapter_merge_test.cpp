// Adapters beside a dense layer's weights, and merged into each form that those are stored in.
#include <bit>
#include <cmath>

#include "catch.h"
#include "edit/adapters/attach.h"
#include "edit/adapters/merge.h"
#include "edit/adapters/start.h"
#include "format/checksum.h"
#include "model/quant_params.h"
#include "quantize/scheme/block_scales.h"
#include "quantize/scheme/real_values.h"
#include "support/coded_net.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

enum class StoredAs { Floats, Halves, Rows, Tensor, Unsigned, Blocks };
constexpr StoredAs every_stored_form[] = {StoredAs::Floats, StoredAs::Halves,   StoredAs::Rows,
                                          StoredAs::Tensor, StoredAs::Unsigned, StoredAs::Blocks};

// One layer, named "w", in two signatures.
struct AdaptedNet : CodedNet {
  static constexpr Index units = 91, inputs = 128, rank = 3;
  static constexpr double step = 0x1p-10;

  explicit AdaptedNet(StoredAs form) : CodedNet(TensorType::Int8, false) {
    const int x = input({1, inputs});
    weights = stored(form);
    tensor(weights).name = "w";
    const bool is_decoded = form == StoredAs::Halves || form == StoredAs::Unsigned;
    output(op("FULLY_CONNECTED", {x, is_decoded ? op("DEQUANTIZE", {weights}, {}, {TensorType::Float32}) : weights}));
    model().subgraphs.push_back(Subgraph(subgraph()));
    model().signatures = {{"first", 0}, {"second", 1}};
  }

  int stored(StoredAs form) {
    const Shape shape{units, inputs};
    if (form == StoredAs::Floats) return constant(drawn(shape, -127, 127, step));
    if (form == StoredAs::Halves) return constant(drawn(shape, 1100, 2000, step), TensorType::Float16);
    const int index = form == StoredAs::Blocks     ? constant(drawn(shape, -7, 7), TensorType::Int4)
                      : form == StoredAs::Unsigned ? constant(drawn(shape, 0, 255), TensorType::UInt8)
                                                   : constant(drawn(shape, -127, 127), TensorType::Int8);
    const std::size_t count = form == StoredAs::Rows ? units : 1;
    Quantization quantization{.scale = std::vector<float>(count, step),
                              .zero_point = Shape(count, form == StoredAs::Unsigned ? 100 : 0)};
    if (form == StoredAs::Blocks) {
      const int scales = constant(filled({units, inputs / 32}, step), TensorType::Float16);
      quantization = {
          .details = {"BlockwiseQuantization", {{"scales", scales}, {"zero_points", -1}, {"block_size", 32}}}};
    }
    tensor(index).quantization = quantization;
    return index;
  }

  // It moves a weight by about `size`.
  Adapters adapter(double size, const Shape& shape = {units, inputs}) {
    const NdArray a = drawn({rank, shape[1]}, -100, 100, 0.01), b = drawn({shape[0], rank}, -100, 100, size / 100);
    return {{{"w", {rank, {a.values.begin(), a.values.end()}, {b.values.begin(), b.values.end()}}}}, 2 * rank};
  }

  std::vector<float> reals(const Model& in, int index = 0) const {
    return dense_reals(in, in.subgraphs[index], in.subgraphs[index].tensors[weights]);
  }
};

Model merged_with(Model model, const Adapters& adapters) {
  merge_adapters(model, adapters, ignore_warning);
  return model;
}

std::size_t bytes_of_buffers(const Model& model) {
  std::size_t bytes = 0;
  for (const Buffer& buffer : model.buffers) bytes += buffer.data.size();
  return bytes;
}

// Of the change that a merge made: its part along the adapter's, and what is left, beside the adapter's size.
struct KeptChange {
  double share = 0, noise = 0;
};

KeptChange kept_change(AdaptedNet& net, const Model& merged, const Adapters& adapters) {
  const std::vector<float> before = net.reals(net.model()), after = net.reals(merged);
  const Adapters::Factors& factors = adapters.layers.at("w");
  double along = 0, wanted = 0, missed = 0;
  for (Index i = 0; i < std::ssize(before); ++i) {
    double change = 0;
    for (Index k = 0; k < AdaptedNet::rank; ++k) {
      change += 2.0 * factors.b[i / AdaptedNet::inputs * AdaptedNet::rank + k] *
                factors.a[k * AdaptedNet::inputs + i % AdaptedNet::inputs];
    }
    along += change * (after[i] - before[i]);
    wanted += change * change;
    missed += std::pow(after[i] - before[i] - change, 2);
  }
  return {along / wanted, std::sqrt(missed / wanted)};
}

double rms_between(const Samples& a, const Samples& b) {
  const std::vector<double>&first = a[0][0].values, &second = b[0][0].values;
  double sum = 0;
  for (std::size_t i = 0; i < first.size(); ++i) sum += std::pow(first[i] - second[i], 2);
  return std::sqrt(sum / static_cast<double>(first.size()));
}

}  // namespace

TEST_CASE("adapters: a merge keeps a change of a tenth of a step, in every signature and at the same size") {
  for (const StoredAs form : every_stored_form) {
    CAPTURE(static_cast<int>(form));
    AdaptedNet net(form);
    Adapters adapters = net.adapter(AdaptedNet::step / 10);
    const Model merged = merged_with(net.model(), adapters);
    // Clipping takes a fifteenth from 4 bits, whose codes are uniform here.
    CHECK(std::abs(kept_change(net, merged, adapters).share - 1) < 0.15);
    CHECK(net.reals(merged, 1) == net.reals(merged));
    CHECK(bytes_of_buffers(merged) == bytes_of_buffers(net.model()));
    CHECK(net.reals(merged_with(net.model(), adapters)) == net.reals(merged));
    adapters.seed = 1;
    CHECK((net.reals(merged_with(net.model(), adapters)) == net.reals(merged)) == (form == StoredAs::Floats));
  }
}

TEST_CASE("adapters: weights that outgrow their codes get new scales") {
  for (const StoredAs form : every_stored_form) {
    CAPTURE(static_cast<int>(form));
    AdaptedNet net(form);
    const Adapters adapters = net.adapter(300 * AdaptedNet::step);
    const Model merged = merged_with(net.model(), adapters);
    const KeptChange kept = kept_change(net, merged, adapters);
    CHECK(std::abs(kept.share - 1) < 0.01);
    CHECK(kept.noise < (form == StoredAs::Blocks ? 0.1 : 0.015));
    CHECK(net.reals(merged, 1) == net.reals(merged));
    CHECK(bytes_of_buffers(merged) == bytes_of_buffers(net.model()));
    if (form != StoredAs::Blocks) continue;
    const Tensor held = with_block_scales(merged, merged.subgraphs[0], merged.subgraphs[0].tensors[net.weights]);
    CHECK(std::ranges::all_of(held.quantization->scale,
                              [](float scale) { return (std::bit_cast<std::uint32_t>(scale) & 0xFFFF) == 0; }));
  }
}

TEST_CASE("adapters: a layer computes with one beside it what it does once merged, in each signature") {
  AdaptedNet net(StoredAs::Floats);
  const Adapters adapters = net.adapter(0.1);
  const Samples x{{net.drawn({1, AdaptedNet::inputs}, -10, 10, 0.1)}};
  const Samples wanted = run_forward(merged_with(net.model(), adapters), x);
  CHECK(rms_between(run_forward(net.model(), x), wanted) > 0.1);
  Model adapted = net.model();
  attach_adapters(adapted, adapters);
  CHECK(rms_between(run_forward(adapted, x), wanted) < 1e-5);
  Model second = adapted;
  std::swap(second.subgraphs[0], second.subgraphs[1]);
  CHECK(rms_between(run_forward(second, x), wanted) < 1e-5);

  CHECK(attached_adapters(adapted).layers.at("w").b == adapters.layers.at("w").b);
  detach_adapters(adapted);
  CHECK(model_checksum(adapted) == model_checksum(net.model()));
  CHECK(adapted.buffers.size() == net.model().buffers.size());
}

TEST_CASE("adapters: an integer bias keeps its value under new scales") {
  AdaptedNet source(StoredAs::Floats);
  CodedNet net(TensorType::Int8, false);
  net.output(net.layer("FULLY_CONNECTED", net.coded_input({1, 33}), {9, 33}, 0, {"FullyConnectedOptions", {}}, 0.25F));
  net.tensor(net.weights).name = "w";
  const Adapters adapters = source.adapter(0.5, {9, 33});
  const Model merged = merged_with(net.model(), adapters);
  const Subgraph& after = merged.subgraphs[0];
  const int bias = after.operators[0].inputs[2];
  CHECK(after.tensors[net.weights].quantization->scale != net.tensor(net.weights).quantization->scale);
  const std::vector<float> was = real_elements(net.model(), net.tensor(bias)),
                           is = real_elements(merged, after.tensors[bias]);
  for (std::size_t unit = 0; unit < was.size(); ++unit) {
    const float scale = after.tensors[bias].quantization->scale[unit];
    CHECK(scale == 0.125F * after.tensors[net.weights].quantization->scale[unit]);
    CHECK(std::abs(is[unit] - was[unit]) <= 0.51F * scale);
  }
}

TEST_CASE("adapters: weights without a name of their own get one, and those that others read get no adapter") {
  CodedNet net(TensorType::Int8, false);
  int x = net.input({4, 4}), weights = -1;
  for (const char* name : {"same", "same", "", "caf\xe9", "twice", "added"}) {
    weights = net.constant(net.drawn({4, 4}, -9, 9));
    net.tensor(weights).name = name;
    x = net.op("FULLY_CONNECTED", {x, weights});
    if (name == std::string("twice")) x = net.op("FULLY_CONNECTED", {x, weights});
  }
  net.output(net.op("ADD", {x, weights}));
  std::string warnings;
  const Adapters adapters{
      new_adapters(net.model(), {}, {}, 2, 0, [&](const Diagnostic& each) { warnings += each.message.text(); }), 4};
  std::vector<std::string> names;
  names.reserve(adapters.layers.size());
  for (const auto& [name, factors] : adapters.layers) names.push_back(name);
  CHECK(names == std::vector<std::string>{"#0:5", "#0:7", "same#0:1", "same#0:3", "twice"});
  CHECK(warnings ==
        "operator 6 (FULLY_CONNECTED) gets no adapter, since its weights are also read by another operator");
  attach_adapters(net.model(), parse_adapters(encode_adapters(adapters), "file"));
  const std::vector<Operator>& operators = net.subgraph().operators;
  CHECK(operators[4].inputs.back() == operators[5].inputs.back());
  CHECK(operators[4].inputs.size() == 5);
}

TEST_CASE("adapters: a file's own layer cannot have their operands") {
  AdaptedNet net(StoredAs::Floats);
  attach_adapters(net.model(), net.adapter(1));
  net.subgraph().operators[0].options2 = {};
  CHECK_THROWS_AS(run_forward(net.model(), {{filled({1, AdaptedNet::inputs})}}), Error);
}

}  // namespace circlet::test
