// Scores are dense, and reshapes between the nodes may group their rows in any way. So each operand is described by a
// walk that follows those rows, and the axes of the heads are whatever the walks have in common.
#include "passes/fuse_attention.h"

#include <algorithm>
#include <cmath>

#include "graph/primitive.h"
#include "passes/readers.h"
#include "passes/walk.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

// A tile has a query in each lane. Fewer would leave most lanes idle, and their scores take little room anyway.
constexpr Index least_queries = 12;
// Computing the scores again adds a fifth to attention's time in training. Fewer than these, for one sample, fit a
// core's cache, and saving them measures faster.
constexpr Index least_scores_in_training = Index{1} << 17;
// A slice is read where it lies, unless that keeps this many times its size in memory.
constexpr Index most_unread = 3;

// How attention reads q, k, v or a mask, or writes its result.
struct AttentionOperand {
  Value source;
  Walk rows;  // of the scores
  WalkAxis keys, depth;
  Index offset = 0;

  // The same elements, in what the source is this window on.
  std::optional<AttentionOperand> behind(const Strided& window, Value other) const {
    const std::optional<Walk> new_rows = through(window, rows);
    const std::optional<Walk> new_keys = through(window, {keys});
    const std::optional<Walk> new_depth = through(window, {depth});
    if (!new_rows || !new_keys || !new_depth || new_keys->size() > 1 || new_depth->size() > 1) return std::nullopt;
    return AttentionOperand{other, *new_rows, new_keys->empty() ? keys : new_keys->front(),
                            new_depth->empty() ? depth : new_depth->front(), window.offset};
  }
};

Walk product_rows(const prim::MatMul& product, prim::MatMul::Role role) {
  Walk rows;
  for (const auto& axis : product.batch) rows.push_back({axis.extent, axis.stride[role]});
  rows.push_back({product.m.extent, product.m.stride[role]});
  return merged(rows);
}

WalkAxis axis_in(const prim::MatMul::Axis& axis, prim::MatMul::Role role) { return {axis.extent, axis.stride[role]}; }

std::optional<float> constant_scalar(Value value) {
  while (value.node().primitive->traits.is_alias || value.as<prim::View>() != nullptr) value = value.input(0);
  const auto* constant = value.as<prim::Constant>();
  if (constant == nullptr || value.count() != 1 || value.node().stored_as) return std::nullopt;
  float number = 0;
  decode(constant->type, constant->bytes.data(), std::span(&number, 1));
  return number;
}

// The nodes that a gradient may be wanted for.
std::vector<bool> find_trainable(const Graph& graph) {
  std::vector<bool> trains(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    trains[id] = node.as<prim::Variable>() != nullptr;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (trains[node.inputs[i]] && node.primitive->traits.differentiable.contains(i)) trains[id] = true;
    }
  }
  return trains;
}

// Reads the pattern backward from its last node.
class AttentionMatch {
 public:
  AttentionMatch(const std::vector<int>& readers, const std::vector<bool>& trains)
      : readers_(readers), trains_(trains) {}

  // `last` is the second product, or a transpose of it.
  bool match(Value last) {
    using enum prim::MatMul::Role;
    const auto* transposed = last.as<prim::View>();
    const Value result = transposed != nullptr ? sole_source(last.input(0), readers_) : last;
    const auto* second = result ? result.as<prim::MatMul>() : nullptr;
    if (second == nullptr || result.count() != last.count() || result.count() == 0) return false;
    const Value weights = sole_source(result.input(0), readers_);
    const auto* softmax = weights ? weights.as<prim::Softmax>() : nullptr;
    if (softmax == nullptr || weights.count() == 0 || weights.shape().back() < 2) return false;
    if (trains_[result.id] && weights.count() < least_scores_in_training) return false;
    keys_ = weights.shape().back();
    score_rows_ = {{weights.count() / keys_, keys_}};
    if (!takes_dense_scores(*second, Left, second->k)) return false;

    const Value scores = behind_scale(behind_mask(sole_source(weights.input(0), readers_)));
    const auto* first = scores ? scores.as<prim::MatMul>() : nullptr;
    if (first == nullptr || first->k.extent < 2 || !takes_dense_scores(*first, Out, first->n)) return false;
    if (softmax->beta != 1 && (softmax->beta <= 0 || attention_.masking != Masking::None)) return false;
    attention_.scale *= softmax->beta;

    operands_[Attention::Query] = {scores.input(0), product_rows(*first, Left), {keys_, 0}, axis_in(first->k, Left)};
    operands_[Attention::Key] = {scores.input(1), product_rows(*first, Right), axis_in(first->n, Right),
                                 axis_in(first->k, Right)};
    operands_[Attention::Val] = {result.input(1), product_rows(*second, Right), axis_in(second->k, Right),
                                 axis_in(second->n, Right)};
    operands_[Attention::Out] = {result, product_rows(*second, Out), {keys_, 0}, axis_in(second->n, Out)};
    if (transposed != nullptr) {
      const std::optional<Strided> back = inverse(transposed->window);
      const auto out = back ? operands_[Attention::Out].behind(*back, last) : std::nullopt;
      if (!out) return false;
      operands_[Attention::Out] = *out;
    }
    if (!find_axes(operands_)) return false;
    // Heads share k and v together or not at all.
    while (skip_views({Attention::Query}) || skip_views({Attention::Key}) || skip_views({Attention::Val}) ||
           skip_views({Attention::Key, Attention::Val}) || skip_views({Attention::Mask})) {
    }
    place_ = weights.node().place;
    return true;
  }

  void rewrite(Node& last) const {
    last.primitive = make_primitive(attention_);
    last.inputs.clear();
    for (const auto role : {Attention::Query, Attention::Key, Attention::Val, Attention::Mask}) {
      if (operands_[role].source) last.inputs.push_back(operands_[role].source.id);
    }
    if (last.place.subgraph == place_.subgraph) last.place.op = place_.op;
  }

 private:
  using Attention = prim::Attention;
  using Masking = Attention::Masking;
  using Operands = std::array<AttentionOperand, Attention::Roles>;

  bool takes_dense_scores(const prim::MatMul& product, prim::MatMul::Role role, const prim::MatMul::Axis& keys) const {
    return !product.packed && product_rows(product, role) == score_rows_ && axis_in(keys, role) == WalkAxis{keys_, 1};
  }

  // An input of an elementwise node, if it may be the scores.
  Value scores_in(Value node, int position) const {
    return node.input(position).count() == node.count() ? sole_source(node.input(position), readers_) : Value{};
  }

  // These two return their argument if it is no such node.
  Value behind_mask(Value node) {
    if (!node) return node;
    if (const auto* sum = node.as<prim::Binary>(); sum != nullptr && sum->function == kernels::Binary::Add) {
      for (const int position : {0, 1}) {
        const Value scores = scores_in(node, position);
        const Value product = behind_scale(scores);
        if (product && product.as<prim::MatMul>() != nullptr && !trains_[node.input(1 - position).id] &&
            take_mask(node, 1 - position, Masking::Adds)) {
          return scores;
        }
      }
    } else if (node.as<prim::Select>() != nullptr) {
      for (const int position : {1, 2}) {
        const std::optional<float> fill = constant_scalar(node.input(3 - position));
        if (fill && take_mask(node, 0, position == 1 ? Masking::KeepsWhereSet : Masking::KeepsWhereClear)) {
          attention_.fill = *fill;
          return scores_in(node, position);
        }
      }
    }
    return node;
  }

  Value behind_scale(Value node) {
    attention_.scale = 1;
    if (!node) return node;
    const auto scaled = [&](int position, float scale) {
      attention_.scale = scale;
      return std::isnormal(scale) ? scores_in(node, position) : Value{};
    };
    if (const auto* unary = node.as<prim::Unary>()) {
      if (unary->function.function == kernels::Unary::Affine && unary->function.b == 0)
        return scaled(0, unary->function.a);
    } else if (const auto* binary = node.as<prim::Binary>()) {
      const std::optional<float> left = constant_scalar(node.input(0)), right = constant_scalar(node.input(1));
      if (binary->function == kernels::Binary::Multiply && right) return scaled(0, *right);
      if (binary->function == kernels::Binary::Multiply && left) return scaled(1, *left);
      if (binary->function == kernels::Binary::Divide && right && *right != 0) return scaled(0, 1 / *right);
    }
    return node;
  }

  bool take_mask(Value node, int position, Masking masking) {
    const Value mask = node.input(position);
    const AttentionOperand spread{{}, score_rows_, {keys_, 1}};
    const auto operand = spread.behind(Strided::whole(mask.shape()).broadcast(node.shape()), mask);
    if (!operand) return false;
    operands_[Attention::Mask] = *operand;
    attention_.masking = masking;
    return true;
  }

  // Reads what these operands are views of, if the kernels can: heads that were transposed, sliced or repeated.
  bool skip_views(std::initializer_list<Attention::Role> roles) {
    Operands direct = operands_;
    for (const Attention::Role role : roles) {
      if (!direct[role].source || direct[role].offset != 0) return false;
      const Value copy = behind_reshapes(direct[role].source);
      const auto* view = copy.as<prim::View>();
      if (view == nullptr || copy.input(0).count() > most_unread * copy.count()) return false;
      std::optional<AttentionOperand> operand = direct[role].behind(view->window, copy.input(0));
      if (!operand) return false;
      direct[role] = std::move(*operand);
    }
    if (!find_axes(direct)) return false;
    operands_ = std::move(direct);
    return true;
  }

  bool suits_kernels(const Operands& operands) const {
    const auto is_matrix = [](const AttentionOperand& x) {
      return x.source.per_sample() && std::min(x.keys.stride, x.depth.stride) == 1;
    };
    const auto has_rows = [](const AttentionOperand& x) { return x.source.per_sample() && x.depth.stride == 1; };
    return has_rows(operands[Attention::Query]) && has_rows(operands[Attention::Out]) &&
           is_matrix(operands[Attention::Key]) && is_matrix(operands[Attention::Val]) &&
           (attention_.masking == Masking::None || operands[Attention::Mask].keys.stride == 1);
  }

  // Changes nothing if the kernels cannot take these operands.
  bool find_axes(const Operands& operands) {
    using enum Attention::Role;
    std::vector<Walk> walks;
    for (const AttentionOperand& operand : operands) {
      walks.push_back(operand.source ? operand.rows : Walk{{score_rows_[0].extent, 0}});
    }
    if (!suits_kernels(operands) || !align(walks) || walks[0].empty()) return false;
    std::vector<Attention::Axis> axes(walks[0].size());
    for (std::size_t i = 0; i < axes.size(); ++i) {
      axes[i].extent = walks[0][i].extent;
      for (int role = 0; role < Roles; ++role) axes[i].stride[role] = walks[role][i].stride;
      if (axes[i].stride[Query] == 0 || (axes[i].stride[Key] == 0) != (axes[i].stride[Val] == 0)) return false;
    }
    if (axes.back().stride[Key] != 0 || axes.back().extent < least_queries) return false;

    attention_.queries = axes.back();
    axes.pop_back();
    std::ranges::stable_partition(axes, [](const Attention::Axis& axis) { return axis.stride[Key] != 0; });
    attention_.heads = std::move(axes);
    attention_.keys.extent = keys_;
    attention_.depth.extent = operands[Query].depth.extent;
    attention_.value_depth.extent = operands[Val].depth.extent;
    for (int role = 0; role < Roles; ++role) {
      attention_.keys.stride[role] = operands[role].keys.stride;
      (role == Query || role == Key ? attention_.depth : attention_.value_depth).stride[role] =
          operands[role].depth.stride;
      attention_.offset[role] = operands[role].offset;
    }
    return true;
  }

  const std::vector<int>& readers_;
  const std::vector<bool>& trains_;
  Index keys_ = 0;
  Walk score_rows_;
  Operands operands_;
  Attention attention_;
  Place place_;  // of the softmax
};

}  // namespace

void fuse_attention(Graph& graph) {
  const std::vector<int> readers = count_readers(graph);
  const std::vector<bool> trains = find_trainable(graph);
  // From the end, so that a transpose of the result is met before the product.
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (readers[id] == 0) continue;
    if (AttentionMatch match(readers, trains); match.match(graph.value(id))) match.rewrite(graph[id]);
  }
}

}  // namespace circlet
