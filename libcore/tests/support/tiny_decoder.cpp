#include "support/tiny_decoder.h"

#include <cmath>

#include "support/model_builder.h"

namespace circlet::test {
namespace {

class DecoderBuilder : TinyDecoder {
 public:
  explicit DecoderBuilder(const TinyDecoder& form) : TinyDecoder(form) {}

  Model run() && {
    const int token = net_.input({1, 1}, TensorType::Int32);
    position_ = net_.input({1}, TensorType::Int32);
    add_mask();
    if (writes_in_composite) hints_ = net_.input({7}, TensorType::Int32);
    const int angle = mul(reshape(net_.op("CAST", {position_}, {}, {.type = TensorType::Float32}), {1, 1, 1}),
                          net_.constant({{head_size}, {1, 0.1, 1, 0.1}}));
    cosine_ = net_.op("COS", {angle});
    sine_ = net_.op("SIN", {angle});

    const int table = weights({vocabulary, width});
    const int row = net_.op("EMBEDDING_LOOKUP", {reshape(token, {1}), table}, {}, {.type = TensorType::Float32});
    int x = reshape(row, {1, 1, width});
    for (int layer = 0; layer < layers; ++layer) {
      x = add(x, dense(attend(normalize(x)), width));
      const int hidden = dense(normalize(x), 2 * width);
      x = add(x, dense(mul(hidden, net_.op("LOGISTIC", {hidden})), width));
    }
    net_.output(product(normalize(x), table));
    net_.model().signatures.push_back({.key = "decode"});
    return std::move(net_.model());
  }

 private:
  static constexpr Index group = heads / key_heads;

  int weights(const Shape& shape) {
    return net_.constant(tabulate(shape, [&](const Shape&) {
      ++drawn_;
      return 0.4 * std::sin(drawn_ * drawn_);
    }));
  }

  int number(double value, TensorType type = TensorType::Float32) { return net_.constant(filled({}, value), type); }
  int add(int a, int b) { return net_.op("ADD", {a, b}); }
  int mul(int a, int b) { return net_.op("MUL", {a, b}); }
  int reshape(int x, const Shape& shape) { return net_.op("RESHAPE", {x, net_.indexes(shape)}); }
  Shape shape_of(int x) { return net_.tensor(x).shape; }

  int join(const std::vector<int>& parts, std::int64_t axis) {
    return net_.op("CONCATENATION", parts, {"ConcatenationOptions", {{"axis", axis}}});
  }
  int over_rows(const std::string& type, int x) {
    return net_.op(type, {x, net_.indexes({-1})}, {"ReducerOptions", {{"keep_dims", 1}}});
  }
  int product(int x, int matrix) {
    return net_.op("FULLY_CONNECTED", {x, matrix, -1}, {"FullyConnectedOptions", {{"keep_num_dims", 1}}});
  }
  int dense(int x, Index units) { return product(x, weights({units, shape_of(x).back()})); }
  int matrices(int a, int b, bool transposes_b) {
    return net_.op("BATCH_MATMUL", {a, b}, {"BatchMatMulOptions", {{"adjoint_rhs", transposes_b ? 1 : 0}}});
  }

  std::vector<int> composite(const std::vector<int>& operands, const std::function<int(std::vector<int>)>& body) {
    std::vector<Tensor> forms;
    forms.reserve(operands.size());
    for (const int operand : operands) forms.push_back(net_.tensor(operand));
    const int called = net_.add_subgraph([&] {
      for (const Tensor& form : forms) net_.input(form.shape, form.type);
      net_.output(body(net_.subgraph().inputs));
    });
    return net_.op_with_outputs("STABLEHLO_COMPOSITE", operands,
                                {"StableHLOCompositeOptions", {{"decomposition_subgraph_index", called}}},
                                {{.shape = forms[0].shape}});
  }

  int normalize(int x) {
    return composite({x, weights({width})}, [&](const std::vector<int>& in) {
      const int inverse_root = net_.op("RSQRT", {add(over_rows("MEAN", mul(in[0], in[0])), number(1e-5))});
      return mul(mul(in[0], inverse_root), in[1]);
    })[0];
  }

  // 0 at the places that pass the comparison with the position, less `back`.
  int mask_by(const std::string& comparison, Index back) {
    const int numbers =
        net_.constant(tabulate({1, 1, 1, places}, [&](const Shape& at) { return static_cast<double>(at[3] + back); }),
                      TensorType::Int32);
    const int is_open = net_.op(comparison, {numbers, position_}, {}, {.type = TensorType::Bool});
    return net_.op("SELECT_V2", {is_open, number(0), number(-1e30)}, {}, {.type = TensorType::Float32});
  }

  void add_mask() {
    if (mask == Mask::None) return;
    mask_ = mask == Mask::FromPosition
                ? mask_by("LESS_EQUAL", 0)
                : net_.input({1, 1, 1, places}, mask == Mask::Added ? TensorType::Float32 : TensorType::Bool);
    if (mask == Mask::AddedBool) mask_ = net_.op("CAST", {mask_}, {}, {.type = TensorType::Float32});
    if (window > 0) mask_ = add(mask_, mask_by("GREATER", window));
    if (sharing == Sharing::StacksQueries) mask_ = join(std::vector(group, mask_), 2);
  }

  int rotated(int x, Index count) {
    x = reshape(x, {1, count, 1, head_size});
    const auto half = [&](Index first) {
      return net_.op("SLICE", {x, net_.indexes({0, 0, 0, first}), net_.indexes({1, count, 1, head_size / 2})});
    };
    const int second = mul(half(head_size / 2), number(-1));
    const int turned = mul(join({second, half(0)}, 3), sine_);
    return add(mul(x, cosine_), turned);
  }

  // The cache with x written along this axis, as [1, heads, places, size] unless that is the last.
  int cached(int x, int axis) {
    Shape shape{1, key_heads, head_size};
    shape.insert(shape.begin() + axis, 1);
    const int update = reshape(x, shape);
    shape[axis] = places;
    const auto write = [&](const std::vector<int>& in) {
      std::vector<int> start(4, net_.indexes({0}));
      start[axis] = in[2];
      return net_.op("DYNAMIC_UPDATE_SLICE", {in[0], in[1], join(start, 0)});
    };
    std::vector<int> operands{net_.input(shape), update, position_};
    if (writes_in_composite) operands.push_back(hints_);
    int cache = writes_in_composite ? composite(operands, write)[0] : write(operands);
    net_.output(cache);
    if (has_places_first) cache = net_.op("TRANSPOSE", {cache, net_.indexes({0, 2, 1, 3})});
    return for_each_head(cache);
  }

  int for_each_head(int cache) {
    if (sharing == Sharing::StacksQueries) return cache;
    if (sharing == Sharing::GathersKeys) {
      return net_.op("GATHER", {cache, net_.indexes({0, 0, 1, 1})}, {"GatherOptions", {{"axis", 1}}});
    }
    const Index rows = shape_of(cache)[2], columns = shape_of(cache)[3];
    const int spread = reshape(cache, {1, key_heads, 1, rows, columns});
    return reshape(net_.op("BROADCAST_TO", {spread, net_.indexes({1, key_heads, group, rows, columns})}),
                   {1, heads, rows, columns});
  }

  int softmax(int scores) {
    if (!spells_softmax_out) return net_.op("SOFTMAX", {scores}, {"SoftmaxOptions", {{"beta", 1.0}}});
    const int powers = net_.op("EXP", {net_.op("SUB", {scores, over_rows("REDUCE_MAX", scores)})});
    return net_.op("DIV", {powers, over_rows("SUM", powers)});
  }

  int attend(int x) {
    int queries = rotated(dense(x, heads * head_size), heads);
    if (sharing == Sharing::StacksQueries) queries = reshape(queries, {1, key_heads, group, head_size});
    const int keys = cached(rotated(dense(x, key_heads * head_size), key_heads), has_places_first ? 1 : 2);
    const int values = cached(dense(x, key_heads * head_size), has_places_first ? 1 : 3);
    int scores = mul(matrices(queries, keys, true), number(0.5));
    if (mask == Mask::Bool) {
      scores = net_.op("SELECT_V2", {mask_, scores, number(-1e30)}, {}, {.type = TensorType::Float32});
    } else if (mask != Mask::None) {
      scores = add(scores, mask_);
    }
    return reshape(matrices(softmax(scores), values, !has_places_first), {1, 1, heads * head_size});
  }

  ModelBuilder net_;
  double drawn_ = 0;
  int position_ = -1, mask_ = -1, hints_ = -1, cosine_ = -1, sine_ = -1;
};

}  // namespace

Model TinyDecoder::build() const { return DecoderBuilder(*this).run(); }

}  // namespace circlet::test
