#include "primitives/tabulate.h"

#include "primitives/movement.h"

namespace circlet {
namespace {

template <class T>
class Table : public Primitive {
 public:
  Table(Index count, std::function<T(Index)> element)
      : Primitive({.name = "table"}), count_(count), element_(std::move(element)) {}

  void run(const Call& call) const override {
    const auto [begin, end] = call.part.of(count_);
    for (Index i = begin; i < end; ++i) call.out<T>()[i] = element_(i);
  }

 private:
  Index count_;
  std::function<T(Index)> element_;
};

}  // namespace

Value tabulate_integers(Graph& graph, Index count, std::function<Index(Index)> element) {
  return graph.add({.primitive = std::make_shared<Table<Index>>(count, std::move(element)),
                    .shape = {count},
                    .element = Element::Integer});
}

Value tabulate_reals(Graph& graph, Index count, std::function<float(Index)> element) {
  return graph.add({.primitive = std::make_shared<Table<float>>(count, std::move(element)), .shape = {count}});
}

Value iota(Graph& graph, Index count) { return tabulate_integers(graph, count, std::identity{}); }

Value along_axis(Value vector, int axis, int rank) {
  Shape shape(rank - axis, 1);
  shape[0] = vector.count();
  return reshape(vector, shape);
}

}  // namespace circlet
