#include "jobs/new_model/network_builder.h"

#include <algorithm>
#include <cmath>

#include "data/files/mix.h"
#include "edit/rewriting.h"
#include "edit/scaling_constants.h"

namespace circlet {
namespace {

Options::Field activation_field(LayerEnd end) {
  const bool is_relu = end == LayerEnd::Relu;
  return {"fused_activation_function", std::int64_t{is_relu ? 1 : 0}, is_relu ? "RELU" : "NONE"};
}

Options window_options(std::string_view table, RowsByColumns stride, LayerEnd end) {
  Options options{table};
  options.fields.emplace_back("padding", std::int64_t{0}, "SAME");
  options.fields.emplace_back("stride_w", stride.columns);
  options.fields.emplace_back("stride_h", stride.rows);
  options.fields.push_back(activation_field(end));
  return options;
}

// The variance of a weight, times the inputs of its unit. It keeps the size of the signal from layer to layer, and
// makes the first answers all nearly alike.
double gain_of(LayerEnd end) { return end == LayerEnd::Relu ? 2 : end == LayerEnd::Linear ? 1 : 0.1; }

template <class Pick>
std::vector<float> floats_of(const Scaling& scaling, Pick pick) {
  std::vector<float> values(scaling.size());
  std::ranges::transform(scaling, values.begin(), [&](Rescale map) { return static_cast<float>(pick(map)); });
  return values;
}

}  // namespace

NetworkBuilder::NetworkBuilder(const Shape& input, std::uint64_t seed)
    : model_{.format = Format::Tflite, .version = 3, .description = "Made by circlet"}, random_(mix_bits(seed)) {
  add_buffer(model_);  // the empty one that every file starts with
  model_.subgraphs.push_back({.name = "main"});
  result_ = add_tensor(std::string(new_input_name), TensorType::Float32, input);
  graph().inputs = {result_};
}

// Nothing trains ahead of the first layer. Subtracting first loses least to a large mean.
void NetworkBuilder::scale_input(const Scaling& scaling, const Shape& constant_shape) {
  add_arithmetic("SUB", "centre", constant_shape,
                 floats_of(scaling, [](Rescale map) { return -map.offset / map.scale; }));
  add_arithmetic("MUL", "scale", constant_shape, floats_of(scaling, [](Rescale map) { return map.scale; }));
}

// Behind a layer, the vector of a MUL or an ADD would be a parameter. A lone factor is none, and MUL has an int8
// kernel.
void NetworkBuilder::scale_output(const Scaling& scaling) {
  const Shape size{std::ssize(scaling)};
  const bool divides = scaling.size() > 1;
  add_arithmetic(divides ? "DIV" : "MUL", "spread", size,
                 floats_of(scaling, [&](Rescale map) { return divides ? 1 / map.scale : map.scale; }));
  add_arithmetic("SUB", "shift", size, floats_of(scaling, [](Rescale map) { return -map.offset; }));
}

void NetworkBuilder::reshape(const Shape& wanted) {
  if (wanted == shape()) return;
  const std::string name = fmt::format("reshape{}", graph().operators.size());
  add_operator("RESHAPE", name, {add_integers(name + "/shape", wanted)}, {}, wanted);
}

void NetworkBuilder::move_channels_last() {
  const Shape old = shape();
  add_operator("TRANSPOSE", "channels_last", {add_integers("channels_last/axes", {0, 2, 3, 1})}, {"TransposeOptions"},
               {1, old[2], old[3], old[1]});
}

void NetworkBuilder::dense(const std::string& name, Index units, LayerEnd end) {
  const Index features = element_count(shape());
  reshape({1, features});
  Options options{"FullyConnectedOptions"};
  options.fields.push_back(activation_field(end));
  add_operator("FULLY_CONNECTED", name, add_weights(name, {units, features}, units, end), std::move(options),
               {1, units});
}

void NetworkBuilder::convolution(const std::string& name, Index channels, RowsByColumns window, RowsByColumns stride) {
  const Shape filters{channels, window.rows, window.columns, shape()[3]}, size = strided_shape(stride, channels);
  add_operator("CONV_2D", name, add_weights(name, filters, channels, LayerEnd::Relu),
               window_options("Conv2DOptions", stride, LayerEnd::Relu), size);
}

// Without a batch normalization, a RELU here would shut whole channels for good.
void NetworkBuilder::depthwise(const std::string& name, RowsByColumns window, RowsByColumns stride) {
  const Index channels = shape()[3];
  const Shape size = strided_shape(stride, channels);
  Options options = window_options("DepthwiseConv2DOptions", stride, LayerEnd::Linear);
  options.fields.emplace_back("depth_multiplier", std::int64_t{1});
  add_operator("DEPTHWISE_CONV_2D", name,
               add_weights(name, {1, window.rows, window.columns, channels}, channels, LayerEnd::Linear),
               std::move(options), size);
}

void NetworkBuilder::max_pool(const std::string& name, RowsByColumns window) { pool("MAX_POOL_2D", name, window); }

void NetworkBuilder::average_rows() { pool("AVERAGE_POOL_2D", "average", {shape()[1], 1}); }

void NetworkBuilder::softmax() {
  Options options{"SoftmaxOptions"};
  options.fields.emplace_back("beta", 1.0);
  add_operator("SOFTMAX", "softmax", {}, std::move(options), Shape(shape()));
}

void NetworkBuilder::logistic() { add_operator("LOGISTIC", "logistic", {}, {}, Shape(shape())); }

Model NetworkBuilder::finish(const std::string& output_name) && {
  graph().tensors[result_].name = output_name;
  graph().outputs = {result_};
  Signature& signature = model_.signatures.emplace_back();
  signature.key = "serving_default";
  signature.inputs.push_back({std::string(new_input_name), static_cast<std::uint32_t>(graph().inputs[0])});
  signature.outputs.push_back({output_name, static_cast<std::uint32_t>(result_)});
  return std::move(model_);
}

int NetworkBuilder::add_tensor(const std::string& name, TensorType type, const Shape& size, Bytes data) {
  return append_tensor(
      graph(),
      {.name = name, .type = type, .shape = size, .buffer = add_buffer(model_, std::move(data)), .has_rank = true});
}

int NetworkBuilder::add_integers(const std::string& name, const Shape& values) {
  return add_tensor(name, TensorType::Int32, {std::ssize(values)},
                    Bytes(std::vector<std::int32_t>(values.begin(), values.end())));
}

// With their bias.
std::vector<int> NetworkBuilder::add_weights(const std::string& layer, const Shape& size, Index units, LayerEnd end) {
  const Index count = element_count(size), inputs_of_unit = count / units;
  parameters_ += count + units;
  if (parameters_ > most_new_weights) {
    fail(Code::LimitExceeded, "a new model has at most {} weights, which layer '{}' of {} exceeds; make it narrower",
         most_new_weights, layer, to_string(size));
  }
  const double bound = std::sqrt(3 * gain_of(end) / static_cast<double>(inputs_of_unit));
  std::vector<float> weights(count);
  for (float& weight : weights) {
    random_ += golden_ratio;
    weight = static_cast<float>(bound * (2 * unit_fraction(mix_bits(random_)) - 1));
  }
  return {add_tensor(layer + "/weights", TensorType::Float32, size, Bytes(std::move(weights))),
          add_tensor(layer + "/bias", TensorType::Float32, {units}, Bytes(std::vector<float>(units)))};
}

void NetworkBuilder::add_operator(std::string_view type, const std::string& name, std::vector<int> constants,
                                  Options options, const Shape& size) {
  constants.insert(constants.begin(), result_);
  result_ = add_tensor(name, TensorType::Float32, size);
  graph().operators.push_back({.code = builtin_code_for(model_, type, TensorType::Float32),
                               .inputs = std::move(constants),
                               .outputs = {result_},
                               .options = std::move(options)});
}

void NetworkBuilder::add_arithmetic(std::string_view type, const std::string& name, const Shape& size,
                                    std::vector<float> operand) {
  if (!std::ranges::all_of(operand, [](float value) { return std::isfinite(value); }))
    fail(Code::BadData, "the data's numbers cannot be scaled in float32; give them in other units");
  const Shape same = shape();
  const int constant =
      add_tensor(std::string(scaling_constant_prefix) + name, TensorType::Float32, size, Bytes(std::move(operand)));
  add_operator(type, name, {constant},
               {type == "SUB"   ? "SubOptions"
                : type == "MUL" ? "MulOptions"
                                : "DivOptions"},
               same);
}

void NetworkBuilder::pool(std::string_view type, const std::string& name, RowsByColumns window) {
  if (window.rows == 1 && window.columns == 1) return;
  Options options = window_options("Pool2DOptions", window, LayerEnd::Linear);
  options.fields.emplace_back("filter_width", window.columns);
  options.fields.emplace_back("filter_height", window.rows);
  add_operator(type, name, {}, std::move(options), strided_shape(window, shape()[3]));
}

Shape NetworkBuilder::strided_shape(RowsByColumns stride, Index channels) const {
  return {1, (shape()[1] - 1) / stride.rows + 1, (shape()[2] - 1) / stride.columns + 1, channels};
}

}  // namespace circlet
