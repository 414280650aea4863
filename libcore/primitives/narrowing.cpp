#include "primitives/narrowing.h"

#include <array>

#include "primitives/nest.h"

namespace circlet {
namespace {

class Narrow : public Primitive {
 public:
  Narrow(Value x, TensorType type, InputSet differentiable)
      : Primitive({.name = "narrow", .differentiable = differentiable, .overwrites = {0}}),
        type_(type),
        count_(x.count()),
        element_(x.node().element) {}

  void run(const Call& call) const override {
    constexpr Index chunk = 256;
    std::array<std::byte, chunk * sizeof(Index)> stored{};
    const kernels::Range range = call.part.of(call.samples * count_, chunk);
    with_type(element_, [&]<class T>(T) {
      for (Index first = range.begin; first < range.end; first += chunk) {
        const auto size = static_cast<std::size_t>(std::min(chunk, range.end - first));
        encode(type_, std::span(call.in<T>(0) + first, size), stored.data());
        decode(type_, stored.data(), std::span(call.out<T>() + first, size));
      }
    });
  }

  void gradient(Backward& b) const override { b.give(0, b.gradient); }

 private:
  TensorType type_;
  Index count_;
  Element element_;
};

Value add_narrow(Value x, TensorType type, InputSet differentiable) {
  return x.graph->add({std::make_shared<Narrow>(x, type, differentiable), {x.id}, x.shape(), x.node().element});
}

}  // namespace

Value narrowed(Value x, TensorType type) {
  if (bits_per_element(type) >= 8 * bytes_of(x.node().element)) return x;
  return add_narrow(x, type, x.is_real() ? InputSet{0} : InputSet{});
}

Value detached(Value x) { return add_narrow(x, TensorType::Float32, {}); }

}  // namespace circlet
