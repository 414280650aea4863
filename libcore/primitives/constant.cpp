#include "primitives/constant.h"

#include <bit>

#include "primitives/movement.h"
#include "primitives/nest.h"

namespace circlet {
namespace {

class Variable : public Primitive {
 public:
  explicit Variable(Index count)
      : Primitive({.name = "variable", .overwrites = {0}, .is_variable = true}), count_(count) {}

  void run(const Call& call) const override {
    const auto [begin, end] = call.part.of(count_);
    if (call.inputs.empty()) {
      std::fill(call.out() + begin, call.out() + end, 0.0F);
    } else if (call.in(0) != call.out()) {
      std::copy(call.in(0) + begin, call.in(0) + end, call.out() + begin);
    }
  }

 private:
  Index count_;
};

TensorType native_type(Element element) { return element == Element::Real ? TensorType::Float32 : TensorType::Int64; }

// Apart from the keys of views, which start with a node.
constexpr Index scalar_key = -1;

Value scalar_of(Graph& graph, Element element, double value) {
  const Bytes bytes = element == Element::Real ? Bytes(std::vector{static_cast<float>(value)})
                                               : Bytes(std::vector{static_cast<std::int64_t>(value)});
  return graph.add_shared(
      {scalar_key, static_cast<Index>(element), std::bit_cast<Index>(value)},
      {.primitive = std::make_shared<Constant>(bytes, native_type(element), element, 1), .element = element});
}

}  // namespace

Constant::Constant(Bytes bytes, TensorType stored_as, Element element, Index count)
    : Primitive({.name = "constant"}),
      bytes_(std::move(bytes)),
      stored_as_(stored_as),
      element_(element),
      count_(count) {}

void Constant::run(const Call& call) const {
  const kernels::Range range = call.part.of(count_, 16);
  if (range.size() == 0) return;
  const std::byte* from = bytes_.data() + range.begin * bits_per_element(stored_as_) / 8;
  with_type(element_,
            [&]<class T>(T) { decode(stored_as_, from, std::span(call.out<T>() + range.begin, range.size())); });
}

const std::byte* Constant::usable_in_place() const {
  const bool aligned = reinterpret_cast<std::uintptr_t>(bytes_.data()) % bytes_of(element_) == 0;
  return aligned && stored_as_ == native_type(element_) ? bytes_.data() : nullptr;
}

Value constant(Graph& graph, Bytes bytes, TensorType stored_as, const Shape& shape, Element element) {
  auto primitive = std::make_shared<Constant>(std::move(bytes), stored_as, element, element_count(shape));
  return graph.add({.primitive = std::move(primitive), .shape = shape, .element = element});
}

Value constant(Graph& graph, std::vector<float> values, const Shape& shape) {
  return constant(graph, Bytes(std::move(values)), TensorType::Float32, shape, Element::Real);
}

Value constant(Graph& graph, std::vector<std::int64_t> values, const Shape& shape) {
  return constant(graph, Bytes(std::move(values)), TensorType::Int64, shape, Element::Integer);
}

Value scalar(Value like, double value) { return scalar_of(*like.graph, like.node().element, value); }

Value zeros(Graph& graph, const Shape& shape, Element element) {
  return broadcast_to(scalar_of(graph, element, 0), shape);
}

Value variable(Value initial) {
  return initial.graph->add({.primitive = std::make_shared<Variable>(initial.count()),
                             .inputs = {initial.id},
                             .shape = initial.shape(),
                             .phase = Phase::Step});
}

Value zero_variable(Graph& graph, const Shape& shape) {
  return graph.add(
      {.primitive = std::make_shared<Variable>(element_count(shape)), .shape = shape, .phase = Phase::Step});
}

}  // namespace circlet
