#include "compile/lift_node.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "graph/primitive.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

// The one axis along which two operands have their places; -1 stands for none.
int common_axis(int known, int other) {
  if (known >= 0 && other >= 0 && known != other) fail(Code::NoDecoder, "it sets a cache's places against each other");
  return std::max(known, other);
}

std::optional<Places> places_along(const Strided& window, int axis) {
  if (axis < 0 || window.strides[axis] == 0) return std::nullopt;
  return Places{window.shape[axis], window.strides[axis]};
}

class NodeLifter {
 public:
  NodeLifter(Value step, std::span<const Lifted> inputs, RowCutter& cutter)
      : step_(step), inputs_(inputs), cutter_(cutter), positions_(inputs[0].lifting.positions) {
    result_.lifting.positions = positions_;
    for (const Lifted& input : inputs) {
      result_.lifting.by_position = result_.lifting.by_position || input.lifting.by_position;
      result_.mask = std::max(result_.mask, input.mask);
    }
  }

  Lifted run() && {
    result_.value = std::visit([&](const auto& attributes) { return lift(attributes); }, primitive().attributes);
    return result_;
  }

 private:
  using MatMul = prim::MatMul;

  const Primitive& primitive() const { return *step_.node().primitive; }
  Shape result_shape() const { return result_.lifting.shape(step_.shape()); }
  Strided whole_input(int input) const { return Strided::whole(step_.input(input).shape()); }
  int place_axis(int input, const Strided& window) const { return inputs_[input].lifting.place_axis(window); }

  Strided input_window(int input, const Strided& window, int axis) const {
    return inputs_[input].lifting.window(window, step_.input(input).count(), axis);
  }

  // The window's elements, with an axis of positions that is as long as the result's.
  Value input_view(int input, const Strided& window, int axis) const {
    Strided lifted = input_window(input, window, axis);
    if (!result_.lifting.by_position) lifted.shape[std::max(axis, 0)] = 1;
    return view(inputs_[input].value, lifted);
  }

  // The step's node, on other inputs.
  Value copy(const std::vector<Value>& inputs, const Shape& shape, std::optional<prim::Attributes> other = {}) const {
    Node node{.primitive = other ? make_primitive(std::move(*other)) : step_.node().primitive,
              .shape = shape,
              .element = step_.node().element};
    for (const Value input : inputs) node.inputs.push_back(input.id);
    return step_.graph->add(std::move(node));
  }

  // Without a mask, a position would see those after it.
  void require_mask() const {
    if (result_.mask == Lifted::Mask::Closes) return;
    const char* cause =
        result_.mask == Lifted::Mask::Bools ? "; its BOOL mask is added as 0 or 1, so export it with a float one" : "";
    throw OpenMask(Code::NoDecoder,
                   compose("it combines a cache's places, and no mask closes the later ones{}", cause));
  }

  template <class P>
  Value lift(const P& /*attributes*/) {
    refuse();
  }

  [[noreturn]] void refuse() const {
    fail(Code::NoDecoder, "circlet cannot apply its '{}' to all positions at once", primitive().traits.name);
  }

  Value lift(const prim::Reshape& /*reshape*/) {
    result_.lifting = inputs_[0].lifting;
    return reshape(inputs_[0].value, result_shape());
  }

  // Any further inputs are settings, which all positions share.
  Value lift_first_input() {
    result_.lifting = inputs_[0].lifting;
    std::vector<Value> values{reshape(inputs_[0].value, result_.lifting.shape(step_.input(0).shape()))};
    for (const Lifted& other : inputs_.subspan(1)) {
      if (other.lifting.by_position || other.lifting.places) refuse();
      values.push_back(other.value);
    }
    return copy(values, result_shape());
  }

  Value lift(const prim::Unary& /*unary*/) { return lift_first_input(); }
  Value lift(const prim::Convert& /*convert*/) { return lift_first_input(); }
  Value lift(const prim::Narrow& /*narrow*/) { return lift_first_input(); }
  Value lift(const prim::Round& /*round*/) { return lift_first_input(); }

  Value lift(const prim::Ranking& /*ranking*/) {
    if (inputs_[0].lifting.places) refuse();
    return lift_first_input();
  }

  Value lift(const prim::Softmax& /*softmax*/) {
    if (inputs_[0].lifting.places && place_axis(0, whole_input(0)) == step_.rank() - 1) require_mask();
    return lift_first_input();
  }

  Value lift_elementwise(std::optional<prim::Binary> binary) {
    std::vector<Strided> windows;
    int axis = -1;
    for (int input = 0; input < std::ssize(inputs_); ++input) {
      windows.push_back(whole_input(input).broadcast(step_.shape()));
      axis = common_axis(axis, place_axis(input, windows.back()));
    }
    result_.lifting.places = places_along(Strided::whole(step_.shape()), axis);
    if (result_.mask == Lifted::Mask::Bools && (!binary || binary->function == kernels::Binary::Multiply)) {
      result_.mask = Lifted::Mask::Closes;
    }
    std::vector<Value> values;
    for (int input = 0; input < std::ssize(inputs_); ++input) {
      const Lifted& operand = inputs_[input];
      if (!operand.lifting.by_position && (axis < 0 || step_.input(input).count() == 1)) {
        values.push_back(operand.value);
        continue;
      }
      // A model without a mask input computes one from the position.
      if (operand.lifting.by_position && !operand.lifting.places && operand.value.is_constant() &&
          places_along(windows[input], axis)) {
        result_.mask = Lifted::Mask::Closes;
      }
      Strided window = input_window(input, windows[input], axis);
      for (std::size_t i = 0; i < window.shape.size(); ++i) {
        if (window.strides[i] == 0) window.shape[i] = 1;
      }
      values.push_back(axis < 0 ? view(operand.value, window) : cutter_.view_of(operand.value, window));
    }
    if (!binary) return copy(values, result_shape());
    binary->shape = result_shape();
    return copy(values, result_shape(), std::move(*binary));
  }

  Value lift(const prim::Binary& binary) { return lift_elementwise(binary); }
  Value lift(const prim::Select& /*select*/) { return lift_elementwise(std::nullopt); }

  Value lift_window(const Strided& window) {
    const int axis = place_axis(0, window);
    result_.lifting.places = places_along(Strided::whole(window.shape), axis);
    return input_view(0, window, axis);
  }

  Value lift(const prim::View& view) { return lift_window(view.window); }

  // A mask is repeated for the heads that share their keys. Attention reads through a broadcast, but not a copy.
  bool repeats_one_value() const {
    const std::vector<NodeId>& parts = step_.node().inputs;
    if (std::ranges::count(parts, parts[0]) != std::ssize(parts)) return false;
    for (int axis = 0; axis < step_.rank(); ++axis) {
      if (!concatenated_parts(step_, axis).empty() && step_.input(0).shape()[axis] == 1) return true;
    }
    return false;
  }

  Value lift(const prim::Assembly& assembly) {
    if (repeats_one_value()) return lift_window(whole_input(0).broadcast(step_.shape()));
    for (int input = 0; input < std::ssize(inputs_); ++input) {
      const Strided& where = assembly.places[input];
      if (const auto places = places_along(where, place_axis(input, Strided::whole(where.shape)))) {
        result_.lifting.places = places;
      }
    }
    std::vector<Piece> pieces;
    for (int input = 0; input < std::ssize(inputs_); ++input) {
      const Strided& where = assembly.places[input];
      const int axis = result_.lifting.place_axis(where);
      const Value value = input_view(input, Strided::whole(where.shape), axis);
      pieces.push_back({value, result_.lifting.window(where, step_.count(), axis)});
      pieces.back().where.shape = value.shape();
    }
    return assembly.adds ? sum_pieces(result_shape(), pieces) : assemble(result_shape(), pieces, assembly.fill);
  }

  Value lift(const prim::Reduce& /*reduce*/) {
    if (inputs_.size() > 1) refuse();
    const int axis = place_axis(0, whole_input(0)), at = std::max(axis, 0);
    const Value x = input_view(0, whole_input(0), axis);
    Shape kept = step_.shape();
    kept.insert(kept.begin(), step_.input(0).shape().size() - kept.size(), 1);
    result_.lifting.places = places_along(Strided::whole(kept).broadcast(step_.input(0).shape()), axis);
    if (result_.lifting.places) return copy({x}, result_.lifting.shape(kept));
    if (axis >= 0) require_mask();
    kept.insert(kept.begin() + at, x.shape()[at]);
    Shape positions_first(kept.size());
    std::iota(positions_first.begin(), positions_first.end(), 0);
    std::rotate(positions_first.begin(), positions_first.begin() + at, positions_first.begin() + at + 1);
    return reshape(transpose(copy({x}, kept), positions_first), result_shape());
  }

  Value lift(const prim::CumulativeSum& sum) {
    if (inputs_[0].lifting.places) refuse();
    return copy({input_view(0, whole_input(0), -1)}, result_shape(),
                prim::CumulativeSum{sum.axis + 1, sum.exclusive, sum.reverse});
  }

  // Of a cache, this is how heads are repeated. Its places then lie all within a row, or all outside the rows.
  Value gather_from_places(prim::Gather gather) {
    const Lifting& table = inputs_[0].lifting;
    if (inputs_[1].lifting.by_position || gather.batch > 1) refuse();
    Places places = *table.places;
    const bool is_within = gather.inner % (places.count * places.stride) == 0;
    if (!is_within && places.stride % (gather.rows * gather.inner) != 0) refuse();
    Index& widened = is_within ? gather.inner : gather.outer;
    widened = widened / places.count * positions_ * (table.by_position ? positions_ : 1);
    if (!is_within) places.stride = places.stride / gather.rows * gather.picks;
    result_.lifting.places = places;
    return copy({inputs_[0].value, inputs_[1].value}, result_shape(), gather);
  }

  Value lift(prim::Gather gather) {
    if (inputs_[1].lifting.places || (gather.scatters && inputs_[0].lifting.places)) refuse();
    if (inputs_[0].lifting.places) return gather_from_places(gather);
    if (inputs_[0].lifting.by_position || gather.batch > 1 || gather.scatters) {
      gather.batch *= positions_;
      return copy({input_view(0, whole_input(0), -1), input_view(1, whole_input(1), -1)}, result_shape(), gather);
    }
    // One lookup in the table as it is, which can then stay packed.
    const Shape picked{gather.outer, positions_, gather.picks * gather.inner};
    gather.picks *= positions_;
    const std::vector<Value> values{inputs_[0].value, inputs_[1].value};
    if (gather.outer == 1) return copy(values, result_shape(), gather);
    return reshape(transpose(copy(values, picked, gather), {1, 0, 2}), result_shape());
  }

  // The product's axes in the lifted operands: those of its batch, m, n, k, and then that of the positions.
  std::vector<MatMul::Axis> lifted_axes(const MatMul& product) {
    using enum MatMul::Role;
    std::vector<MatMul::Axis> axes = product.batch;
    axes.insert(axes.end(), {product.m, product.n, product.k});
    std::array<Strided, 3> windows;
    for (const MatMul::Axis& axis : axes) {
      for (const MatMul::Role role : {Out, Left, Right}) {
        windows[role].shape.push_back(axis.extent);
        windows[role].strides.push_back(axis.stride[role]);
      }
    }
    const int axis = common_axis(place_axis(0, windows[Left]), place_axis(1, windows[Right]));
    result_.lifting.places = places_along(windows[Out], axis);
    if (axis >= 0 && !result_.lifting.places) require_mask();
    windows = {result_.lifting.window(windows[Out], step_.count(), axis), input_window(0, windows[Left], axis),
               input_window(1, windows[Right], axis)};
    axes.clear();
    for (std::size_t i = 0; i < windows[Out].shape.size(); ++i) {
      axes.push_back(
          {windows[Out].shape[i], {windows[Out].strides[i], windows[Left].strides[i], windows[Right].strides[i]}});
    }
    const auto of_positions = axes.begin() + std::max(axis, 0);
    if (!result_.lifting.by_position) of_positions->extent = 1;
    std::rotate(of_positions, of_positions + 1, axes.end());
    return axes;
  }

  // The positions become the rows of one product wherever they share its right operand: weights, keys or values.
  Value lift(const MatMul& step_product) {
    using enum MatMul::Role;
    std::vector<MatMul::Axis> axes = lifted_axes(step_product);
    const auto last = axes.end();
    Value left = inputs_[0].value, right = inputs_[1].value;
    if (last[-1].stride[Left] == 0 && last[-3].extent == 1 && MatMul::is_unit(last[-4], Out)) {
      std::swap(left, right);
      std::swap(last[-4], last[-3]);
      for (MatMul::Axis& axis : axes) std::swap(axis.stride[Left], axis.stride[Right]);
    }
    MatMul product{.batch = {axes.begin(), last - 4}, .m = last[-4], .n = last[-3], .k = last[-2]};
    const MatMul::Axis positions = last[-1];
    const auto continues_rows = [&](MatMul::Role role) {
      return positions.stride[role] == product.m.extent * product.m.stride[role];
    };
    if (positions.extent == 1 || positions.stride[Right] != 0 || !MatMul::is_unit(product.k, Left)) {
      product.batch.push_back(positions);
    } else if (product.m.extent > 1 && continues_rows(Out) && continues_rows(Left)) {
      product.m.extent *= positions.extent;
    } else {
      if (product.m.extent > 1) product.batch.push_back(product.m);
      product.m = positions;
    }
    return copy({left, right}, result_shape(), std::move(product));
  }

  Value step_;
  std::span<const Lifted> inputs_;
  RowCutter& cutter_;
  Index positions_;
  Lifted result_;
};

}  // namespace

Lifted lift_node(Value step, std::span<const Lifted> inputs, RowCutter& cutter) {
  return NodeLifter(step, inputs, cutter).run();
}

}  // namespace circlet
