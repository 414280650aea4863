// How far training moves a quantized model's scales.
#include <utility>

#include "catch.h"
#include "data_sets.h"
#include "format/flatbuffer/model_file.h"
#include "quantize/scheme/real_values.h"
#include "quantize/simulate/layer_biases.h"

namespace circlet::end_to_end {
namespace {

struct QuantizedRanges : Training {
  const std::string data = " --input cnn_x.npy --target cnn_y.npy ";

  // cnn_int8.tflite up to its logits, with the range of every result multiplied.
  void write_with_ranges(const std::string& name, float factor) const {
    text("export cnn_int8.tflite --output " + std::to_string(logits()) + " -o cut.tflite");
    Model model = read_model(path("cut.tflite"));
    Subgraph& graph = model.subgraphs[0];
    for (const Operator& op : graph.operators) graph.tensors[op.outputs[0]].quantization->scale[0] *= factor;
    for (const BiasedLayer& layer : find_biased_layers(model, graph)) {
      Tensor& bias = graph.tensors[layer.bias];
      const std::vector<float> values = real_elements(model, bias);
      set_qparams(bias, layer.qparams_list(graph));
      model.buffers[bias.buffer].data = encode_quantized(bias, values);
    }
    OutputFile file(path(name));
    write_model(model, Format::Tflite, file);
    file.commit();
  }

  int logits() const { return read_model(path("cnn_int8.tflite")).subgraphs[0].operators[6].inputs[0]; }

  QuantParams output_qparams(const std::string& name) const {
    const Subgraph graph = read_model(path(name)).subgraphs[0];
    return *qparams_of(graph.tensors[graph.outputs[0]]);
  }

  // How many tensors have other scales or bytes.
  int changed_tensors(const std::string& one, const std::string& other) const {
    const Model a = read_model(path(one)), b = read_model(path(other));
    int changed = 0;
    for (std::size_t index = 0; index < a.subgraphs[0].tensors.size(); ++index) {
      const Tensor &x = a.subgraphs[0].tensors[index], &y = b.subgraphs[0].tensors[index];
      const bool same_qparams = !x.quantized() || channel_qparams(x).qparams_list == channel_qparams(y).qparams_list;
      changed += same_qparams && std::ranges::equal(a.data_of(x).span(), b.data_of(y).span()) ? 0 : 1;
    }
    return changed;
  }
};

}  // namespace

TEST_CASE_METHOD(QuantizedRanges, "int8 training at a vanishing rate moves nothing, even in ranges that are wrong") {
  for (const float factor : {1.0F, 0.1F, 30.0F}) {
    write_with_ranges("in.tflite", factor);
    for (const std::string flags : {"--optimizer sgd", "--train 1=upper"}) {
      const Document report = train("in.tflite --lr 1e-30 --epochs 4 " + flags + data);
      CHECK(changed_tensors("in.tflite", "out.tflite") == 0);
      CHECK(!report.has("/rescaled_outputs/0/scale"));
    }
  }
}

TEST_CASE_METHOD(QuantizedRanges, "a few steps at a small rate move the last int8 layer, and no hidden one") {
  write_with_ranges("in.tflite", 1);
  const Model before = read_model(path("in.tflite"));
  const std::vector<BiasedLayer> layers = find_biased_layers(before, before.subgraphs[0]);
  const auto finest_step = [&](const BiasedLayer& layer) {
    return std::ranges::min(before.subgraphs[0].tensors[layer.weights].quantization->scale);
  };
  // Adam moves a weight by about the rate, so four steps go a fifth of the finest step.
  const float rate = finest_step(std::ranges::min(layers, {}, finest_step)) / 20;
  train(fmt::format("in.tflite --epochs 4 --batch-size 1000 --lr {} {}", rate, data));
  const Model after = read_model(path("out.tflite"));
  for (const BiasedLayer& layer : layers) {
    const bool stays = std::ranges::equal(before.data_of(before.subgraphs[0].tensors[layer.weights]).span(),
                                          after.data_of(after.subgraphs[0].tensors[layer.weights]).span());
    CHECK(stays == (&layer != &layers.back()));
  }
}

TEST_CASE_METHOD(QuantizedRanges, "an int8 model that saturates and already meets its targets stays as it is") {
  write_with_ranges("in.tflite", 0.2F);
  text("predict in.tflite --input cnn_x.npy -o own.npy");
  train("in.tflite --input cnn_x.npy --target own.npy --loss mse --epochs 20 --lr 0.01");
  CHECK(changed_tensors("in.tflite", "out.tflite") == 0);
}

TEST_CASE_METHOD(QuantizedRanges, "an int8 model with wrong ranges learns, and its output's new scale is reported") {
  const std::string job = "in.tflite --epochs 60 --lr 0.02 --batch-size 8" + data;
  write_with_ranges("in.tflite", 1);
  const double with_right_ranges = train(job).number("/written/loss");
  CHECK(with_right_ranges < json("eval in.tflite" + data).number("/loss") / 2);
  for (const float factor : {0.02F, 50.0F}) {
    write_with_ranges("in.tflite", factor);
    const Document report = train(job);
    CHECK(report.number("/written/loss") < with_right_ranges + 0.15);
    CHECK(report.number("/rescaled_outputs/0/scale") == Approx(output_qparams("out.tflite").scale));
    CHECK(report.number("/rescaled_outputs/0/zero_point") == output_qparams("out.tflite").zero_point);
    CHECK(report.number("/rescaled_outputs/0/old_scale") == Approx(output_qparams("in.tflite").scale));
  }
  CHECK(contains(text("train -o out.tflite " + job), "now has the scale"));
}

TEST_CASE_METHOD(QuantizedRanges, "a layer whose weights a FAKE_QUANT of no declared shape rounds takes a new head") {
  Model model = read_model(path("cnn.tflite"));
  Subgraph& graph = model.subgraphs[0];
  const int rounded = static_cast<int>(graph.tensors.size());
  graph.tensors.push_back({.name = "rounded"});
  model.operator_codes.push_back({"FAKE_QUANT"});
  const Operator fake_quant{.code = static_cast<std::uint32_t>(model.operator_codes.size() - 1),
                            .inputs = {std::exchange(graph.operators[5].inputs[1], rounded)},
                            .outputs = {rounded},
                            .options = {"FakeQuantOptions", {{"min", -1.0}, {"max", 1.0}, {"num_bits", Index{8}}}}};
  graph.operators.insert(graph.operators.begin(), fake_quant);
  OutputFile file(path("in.tflite"));
  write_model(model, Format::Tflite, file);
  file.commit();
  train("in.tflite --new-head --classes 6" + data);
  CHECK(json("eval out.tflite" + data).number("/loss") < json("eval in.tflite" + data).number("/loss"));
}

}  // namespace circlet::end_to_end
