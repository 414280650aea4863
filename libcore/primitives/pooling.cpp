#include "primitives/pooling.h"

#include "graph/primitive.h"
#include "kernels/pool.h"

namespace circlet {
namespace {

struct Pooling {
  kernels::Pool pool;
  Index batch = 1;
  bool takes_maximum = false;
};

// Inputs: the output's gradient and, for a maximum, the pool's input.
class PoolGradient : public Primitive {
 public:
  explicit PoolGradient(const Pooling& pooling) : Primitive({.name = "pool gradient"}), pooling_(pooling) {}

  void run(const Call& call) const override {
    const Index images = call.samples * pooling_.batch;
    if (pooling_.takes_maximum) {
      max_pool_gradient(pooling_.pool, images, call.in(1), call.in(0), call.out(), call.part);
    } else {
      average_pool_gradient(pooling_.pool, images, call.in(0), call.out(), call.part);
    }
  }

 private:
  Pooling pooling_;
};

class Pool : public Primitive {
 public:
  explicit Pool(const Pooling& pooling) : Primitive({.name = "pool", .differentiable = {0}}), pooling_(pooling) {}

  void run(const Call& call) const override {
    const auto kernel = pooling_.takes_maximum ? kernels::max_pool : kernels::average_pool;
    kernel(pooling_.pool, call.samples * pooling_.batch, call.in(0), call.out(), call.part);
  }

  void gradient(Backward& b) const override {
    const Value x = b.input(0);
    Node node{.primitive = std::make_shared<PoolGradient>(pooling_), .inputs = {b.gradient.id}, .shape = x.shape()};
    if (pooling_.takes_maximum) node.inputs.push_back(x.id);
    b.give(0, x.graph->add(std::move(node)));
  }

 private:
  Pooling pooling_;
};

Value pool(Value x, const kernels::Window& window, bool takes_maximum) {
  const Shape& shape = x.shape();
  return x.graph->add({.primitive = std::make_shared<Pool>(Pooling{{window, shape[3]}, shape[0], takes_maximum}),
                       .inputs = {x.id},
                       .shape = {shape[0], window.out_h, window.out_w, shape[3]}});
}

}  // namespace

Value max_pool(Value x, const kernels::Window& window) { return pool(x, window, true); }
Value average_pool(Value x, const kernels::Window& window) { return pool(x, window, false); }

}  // namespace circlet
