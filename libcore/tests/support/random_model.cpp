#include "support/random_model.h"

#include <array>
#include <cmath>
#include <set>

#include "support/case_trial.h"
#include "support/layer_oracles.h"

namespace circlet::test {
namespace {

// Each layer reads images [1, height, width, channels] and gives one. Draws are never arguments of the same call,
// whose order the compiler would choose.
class Generator {
 public:
  Generator(unsigned seed, Variety variety) : random_(seed), variety_(variety) {}

  RandomModel generate(int layers, int samples) && {
    const Shape input{1, between(3, 6), between(3, 6), between(1, 4)};
    images_.push_back(net_.input(input));
    images_.push_back(convolution(images_[0]));
    for (int layer = 1; layer < layers; ++layer) add_layer();
    const std::vector<int> outputs = unread_images();
    for (const int output : outputs) net_.output(output);
    for (int sample = 0; sample < samples; ++sample) {
      result_.inputs.push_back({draw(input, -1, 1, random_)});
      NdArrays& targets = result_.targets.emplace_back();
      for (const int output : outputs) targets.push_back(draw(shape_of(output), -1, 1, random_));
    }
    result_.model = net_.model();
    return std::move(result_);
  }

 private:
  void add_layer() {
    static constexpr std::array kinds{&Generator::convolution, &Generator::depthwise,  &Generator::transposed,
                                      &Generator::dense,       &Generator::pool,       &Generator::scale,
                                      &Generator::combine,     &Generator::residual,   &Generator::excite,
                                      &Generator::activation,  &Generator::activation, &Generator::concatenation,
                                      &Generator::rearrange,   &Generator::recurrent};
    static constexpr std::array more_kinds{&Generator::permutation, &Generator::slice, &Generator::lookup,
                                           &Generator::reduction,   &Generator::curve, &Generator::choice};
    const int x = between(0, 2) == 0 ? pick(images_) : images_.back();
    const bool takes_more = variety_ == Variety::Wide && between(0, 2) == 0;
    images_.push_back((this->*(takes_more ? pick(more_kinds) : pick(kinds)))(x));
  }

  std::vector<int> unread_images() {
    std::set<int> unread(images_.begin(), images_.end());
    for (const Operator& op : net_.subgraph().operators) {
      for (const int input : op.inputs) unread.erase(input);
    }
    return {unread.begin(), unread.end()};
  }

  int convolution(int x) {
    const Shape filter{between(1, 5), between(1, 3), between(1, 3), shape_of(x)[3]};
    return layer("CONV_2D", {x, weights(filter, element_count(filter) / filter[0]), bias(filter[0])}, "Conv2DOptions");
  }

  int depthwise(int x) {
    const Index channels = shape_of(x)[3];
    const Shape filter{1, between(1, 3), between(1, 3), channels * between(1, channels < 4 ? 2 : 1)};
    return layer("DEPTHWISE_CONV_2D", {x, weights(filter, filter[1] * filter[2]), bias(filter[3])},
                 "DepthwiseConv2DOptions");
  }

  int transposed(int x) {
    const Shape in = shape_of(x);
    const Extent stride{in[1] < 4 ? 2 : 1, in[2] < 4 ? 2 : 1};
    const Shape filter{between(1, 4), between(2, 3), between(2, 3), in[3]};
    const int size = net_.indexes({1, in[1] * stride.height, in[2] * stride.width, filter[0]});
    const std::vector operands{size, weights(filter, 4 * in[3]), x, bias(filter[0])};
    return net_.op("TRANSPOSE_CONV", operands,
                   window_options("TransposeConvOptions", same, stride, {}, any_activation()), {TensorType::Float32});
  }

  int dense(int x) {
    const Index inputs = shape_of(x)[3], units = between(1, 5);
    const std::vector operands{x, weights({units, inputs}, inputs), bias(units)};
    return net_.op("FULLY_CONNECTED", operands,
                   {"FullyConnectedOptions", {fused(any_activation()), {"keep_num_dims", true}}});
  }

  int pool(int x) {
    Options options = window_options("Pool2DOptions", same, {between(1, 2), between(1, 2)});
    options.fields.insert(options.fields.end(), {{"filter_height", between(1, 3)}, {"filter_width", between(2, 3)}});
    return net_.op(pick(std::array{"MAX_POOL_2D", "AVERAGE_POOL_2D"}), {x}, options);
  }

  // With a constant that broadcasts along some axes.
  int scale(int x) {
    Shape shape = shape_of(x);
    for (Index& size : shape) size = between(0, 1) == 0 ? 1 : size;
    shape.erase(shape.begin(), shape.begin() + between(0, 4));
    return arithmetic(x, weights(shape, 1));
  }

  // With an earlier image of its shape, perhaps itself.
  int combine(int x) { return arithmetic(x, partner(x, -1)); }

  int residual(int x) {
    const Index channels = shape_of(x)[3];
    const std::vector operands{x, weights({channels, 3, 3, channels}, 9 * channels), bias(channels)};
    const int branch = net_.op("CONV_2D", operands, window_options("Conv2DOptions", same, {}, {}, any_activation()));
    return net_.op("ADD", {branch, x}, {"AddOptions", {fused(any_activation())}});
  }

  int excite(int x) {
    const int means = net_.op("MEAN", {x, net_.indexes({1, 2})}, {"ReducerOptions", {{"keep_dims", true}}});
    return arithmetic(x, net_.op("LOGISTIC", {means}));
  }

  int activation(int x) {
    if (between(0, 7) == 0) return net_.op("SOFTMAX", {x}, {"SoftmaxOptions", {{"beta", 1.5}}});
    return net_.op(pick(std::array{"TANH", "LOGISTIC", "RELU", "RELU6", "RELU_N1_TO_1"}), {x});
  }

  int concatenation(int x) {
    const Index axis = between(1, 3);
    if (shape_of(x)[axis] > 6) return pool(x);
    return net_.op("CONCATENATION", {x, partner(x, axis)}, {"ConcatenationOptions", {{"axis", axis}}});
  }

  int rearrange(int x) {
    const Shape in = shape_of(x);
    if (between(0, 1) == 0) return reshaped(x, {1, in[3], in[1], in[2]});
    return net_.op("PAD", {x, net_.constant({{4, 2}, {0, 0, 1, 0, 0, 1, 0, 0}}, TensorType::Int32)});
  }

  // Along each row.
  int recurrent(int x) {
    const Shape in = shape_of(x);
    const Index units = between(1, 4);
    const std::vector operands{reshaped(x, {in[1], in[2], in[3]}), weights({units, in[3]}, in[3]),
                               weights({units, units}, 2 * units), weights({units}, 4), net_.variable({in[1], units})};
    const int y = net_.op("UNIDIRECTIONAL_SEQUENCE_RNN", operands, {"SequenceRNNOptions", {fused(fused_tanh)}});
    return reshaped(y, {1, in[1], in[2], units});
  }

  int permutation(int x) {
    if (between(0, 2) == 0) return net_.op("REVERSE_V2", {x, net_.indexes({between(1, 3)})});
    return net_.op("TRANSPOSE",
                   {x, net_.indexes(pick(std::array<Shape, 3>{{{0, 2, 1, 3}, {0, 3, 1, 2}, {0, 2, 3, 1}}}))});
  }

  int slice(int x) {
    const Shape in = shape_of(x);
    const Shape first{0, between(0, in[1] / 2), 0, between(0, in[3] / 2)}, steps{1, 1, between(1, 2), 1};
    const std::vector operands{x, net_.indexes(first), net_.indexes(in), net_.indexes(steps)};
    return net_.op("STRIDED_SLICE", operands, {"StridedSliceOptions", {}});
  }

  // Some rows may come twice.
  int lookup(int x) {
    const Index axis = between(1, 3);
    Shape rows(between(2, 4));
    for (Index& row : rows) row = between(0, shape_of(x)[axis] - 1);
    return net_.op("GATHER", {x, net_.indexes(rows)}, {"GatherOptions", {{"axis", axis}}});
  }

  int reduction(int x) {
    const int axes = net_.indexes(pick(std::array<Shape, 4>{{{1}, {2}, {3}, {1, 3}}}));
    const char* type = pick(std::array{"MEAN", "MEAN", "REDUCE_MAX", "REDUCE_MIN"});
    return arithmetic(x, net_.op(type, {x, axes}, {"ReducerOptions", {{"keep_dims", true}}}));
  }

  int curve(int x) { return net_.op(pick(std::array{"HARD_SWISH", "GELU", "ELU", "SIN", "ABS"}), {x}); }

  int choice(int x) {
    const int bound = weights({shape_of(x)[3]}, 6);
    return net_.op(pick(std::array{"MAXIMUM", "MINIMUM", "PRELU"}), {x, bound});
  }

  int layer(const char* type, const std::vector<int>& operands, const char* table) {
    const Extent stride{between(1, 2), between(1, 2)}, dilation{between(1, 2), 1};
    return net_.op(type, operands, window_options(table, same, stride, dilation, any_activation()));
  }

  int arithmetic(int a, int b) {
    using Names = std::pair<const char*, const char*>;
    const auto [type, table] =
        pick(std::array<Names, 3>{{{"ADD", "AddOptions"}, {"SUB", "SubOptions"}, {"MUL", "MulOptions"}}});
    if (between(0, 1) == 0) std::swap(a, b);
    return net_.op(type, {a, b}, {table, {fused(any_activation())}});
  }

  int reshaped(int x, const Shape& shape) { return net_.op("RESHAPE", {x, net_.indexes(shape)}); }

  // An image with x's shape, except perhaps along one axis.
  int partner(int x, Index free_axis) {
    std::vector<int> fitting;
    for (const int image : images_) {
      Shape shape = shape_of(image);
      if (free_axis >= 0) shape[free_axis] = shape_of(x)[free_axis];
      if (shape == shape_of(x)) fitting.push_back(image);
    }
    return pick(fitting);
  }

  // Often an earlier constant, if one has this shape.
  int weights(const Shape& shape, Index fan_in) {
    for (std::size_t i = 0; i < result_.values.size(); ++i) {
      if (result_.values[i].shape == shape && between(0, 1) == 0) return result_.constants[i].tensor;
    }
    const double bound = std::sqrt(3.0 / static_cast<double>(fan_in));
    const int tensor = net_.constant(result_.values.emplace_back(draw(shape, -bound, bound, random_)));
    result_.constants.push_back({0, tensor});
    return tensor;
  }

  int bias(Index units) { return between(0, 3) == 0 ? -1 : weights({units}, 12); }
  Activation any_activation() { return pick(std::array{linear, linear, relu, relu6, relu_n1_to_1, fused_tanh}); }
  Shape shape_of(int tensor) { return net_.tensor(tensor).shape; }
  Index between(Index low, Index high) { return low + static_cast<Index>(random_()) % (high - low + 1); }

  template <class Choices>
  Choices::value_type pick(const Choices& choices) {
    return choices[between(0, std::ssize(choices) - 1)];
  }

  std::mt19937 random_;
  Variety variety_;
  ModelBuilder net_;
  std::vector<int> images_;
  RandomModel result_;
};

}  // namespace

Model RandomModel::with_constant(std::size_t index, const NdArray& replacement) const {
  ModelBuilder encoder;
  encoder.constant(replacement);
  Model changed = model;
  changed.buffers[model.subgraphs[0].tensors[constants[index].tensor].buffer] = encoder.model().buffers.back();
  return changed;
}

RandomModel random_model(unsigned seed, int layers, int samples, Variety variety) {
  return Generator(seed, variety).generate(layers, samples);
}

}  // namespace circlet::test
