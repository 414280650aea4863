#include "passes/expansion.h"

#include <set>

#include "graph/primitive.h"
#include "primitives/fold.h"

namespace circlet {
namespace {

enum class Varies { ByRow, ByColumn };

// Whether `operand`, broadcast to `shape`, has just one value for each row of `width` elements, or for each column.
bool varies_only(Varies varies, const Shape& operand, const Shape& shape, Index width) {
  Index inner = 1;
  for (std::size_t back = 1; back <= shape.size(); ++back) {
    const Index size = shape[shape.size() - back];
    const bool is_in_row = inner < width;
    inner *= size;
    if (is_in_row && inner > width) return false;
    const Index own = back <= operand.size() ? operand[operand.size() - back] : 1;
    if (own != (is_in_row == (varies == Varies::ByColumn) ? size : 1)) return false;
  }
  return true;
}

class Expander {
 public:
  using Result = std::optional<Polynomial>;

  Expander(const ExpansionRequest& request, const Backend& backend) : request_(request), backend_(backend) {}

  std::map<NodeId, Polynomial> run(const ReaderLists& readers) && {
    constexpr int most_nodes = 96;  // several times the longest spelling; it keeps the whole pass linear
    std::set<NodeId> waiting;
    const auto learn = [&](NodeId id, const Polynomial& polynomial) {
      known_.emplace(id, polynomial);
      const std::vector<NodeId>& next = readers[id];
      waiting.insert(next.begin(), next.begin() + std::min<Index>(std::ssize(next), most_nodes));
    };
    learn(request_.x.id, {{Monomial{.x = 1}, 1}});
    for (int visited = 0; visited < most_nodes && !waiting.empty(); ++visited) {
      const Value value = request_.x.graph->value(waiting.extract(waiting.begin()).value());
      if (!value.is_real()) continue;
      if (const Result result = of_node(value)) learn(value.id, *result);
    }
    return std::move(known_);
  }

 private:
  bool is_whole(Value value) const { return value.count() == request_.x.count(); }

  Result lookup(Value value) const {
    const auto found = known_.find(value.id);
    return found == known_.end() ? Result{} : found->second;
  }

  Result of_node(Value value) const {
    if (const auto* binary = value.as<prim::Binary>(); binary != nullptr && value.id != request_.core) {
      const Result a = of_operand(value, 0), b = of_operand(value, 1);
      return a && b ? of_binary(binary->function, *a, *b) : std::nullopt;
    }
    const Value input = value.input(0);
    Result a = lookup(input);
    if (!a || value.node().primitive->traits.is_alias) return a;
    if (value.id == request_.core) return value.count() == input.count() ? request_.core_of(*a) : std::nullopt;
    if (const auto* unary = value.as<prim::Unary>()) return of_unary(unary->function, *a);
    if (is_whole(input) && summed_width(value) == request_.width) {
      const Result mean = a->row_mean();
      return mean ? *mean * static_cast<double>(request_.width) : Result{};
    }
    const auto* view = value.as<prim::View>();
    return view != nullptr && is_whole(value) && !is_whole(input) && repeats_along_rows(view->window) ? a
                                                                                                      : std::nullopt;
  }

  bool repeats_along_rows(const Strided& window) const {
    Index inner = 1;
    for (std::size_t axis = window.shape.size(); axis-- > 0;) {
      const Index size = window.shape[axis];
      const bool is_in_row = inner < request_.width;
      if (size > 1 && window.strides[axis] != (is_in_row ? 0 : inner / request_.width)) return false;
      inner *= size;
      if (is_in_row && inner > request_.width) return false;
    }
    return window.offset == 0;
  }

  Result of_operand(Value value, int position) const {
    const Value operand = value.input(position);
    const auto varies = [&](Varies how) {
      return is_whole(value) && varies_only(how, operand.shape(), value.shape(), request_.width);
    };
    if (operand.node().phase >= Phase::Pass) {
      return operand.count() == value.count() || varies(Varies::ByRow) ? lookup(operand) : std::nullopt;
    }
    if (const auto number = stored_number(operand, backend_)) return Polynomial::constant(*number);
    if (request_.width > 1 && varies(Varies::ByColumn)) return Polynomial{{Monomial{.row = operand.id}, 1}};
    return std::nullopt;
  }

  // Code that takes a variance as a difference of means often guards it against going below 0.
  static bool is_variance(const Polynomial& a) {
    const double scale = a[{.mean_square = 1}];
    return scale > 0 && a.matches({{Monomial{.mean_square = 1}, scale}, {Monomial{.mean = 2}, -scale}});
  }

  static Result of_unary(const kernels::Unary& unary, const Polynomial& a) {
    if (unary.function == kernels::Unary::Affine) return a * unary.a + Polynomial::constant(unary.b);
    if (unary.function == kernels::Unary::Square) return a.times(a);
    const bool is_relu =
        unary.function == kernels::Unary::Clamp && kernels::Clamp{unary.a, unary.b} == kernels::Clamp{0};
    return is_relu && is_variance(a) ? a : Result{};
  }

  static Result of_binary(kernels::Binary function, const Polynomial& a, const Polynomial& b) {
    switch (function) {
      case kernels::Binary::Add: return a + b;
      case kernels::Binary::Subtract: return a + b * -1;
      case kernels::Binary::Multiply: return a.times(b);
      case kernels::Binary::SquaredDifference: return (a + b * -1).times(a + b * -1);
      case kernels::Binary::Divide: {
        const Result inverse = b.inverse();
        return inverse ? a.times(*inverse) : std::nullopt;
      }
      case kernels::Binary::Maximum:
        return (a.terms().empty() || b.terms().empty()) && is_variance(a + b) ? a + b : Result{};
      default: return std::nullopt;
    }
  }

  const ExpansionRequest& request_;
  const Backend& backend_;
  std::map<NodeId, Polynomial> known_;
};

}  // namespace

std::optional<Index> summed_width(Value value) {
  const auto* reduce = value.as<prim::Reduce>();
  if (reduce == nullptr || reduce->reduction != kernels::Reduction::Sum) return std::nullopt;
  if (value.node().inputs.size() != 1 || !value.per_sample() || value.count() == 0) return std::nullopt;
  const Index width = value.input(0).count() / value.count();
  if (width < 2 || !varies_only(Varies::ByRow, value.shape(), value.input(0).shape(), width)) return std::nullopt;
  return width;
}

std::map<NodeId, Polynomial> expand(const ExpansionRequest& request, const ReaderLists& readers,
                                    const Backend& backend) {
  return Expander(request, backend).run(readers);
}

// Folding a single line of single numbers, such as a float16 constant and its conversion, reads no weights.
std::optional<double> stored_number(Value value, const Backend& backend) {
  if (!value.is_constant() || !value.is_real() || value.count() != 1) return std::nullopt;
  for (Value source = value; source.as<prim::Constant>() == nullptr; source = source.input(0)) {
    if (source.node().inputs.size() != 1 || source.input(0).node().bytes() > bytes_of(Element::Integer)) {
      return std::nullopt;
    }
  }
  return fold_reals(value, backend)[0];
}

}  // namespace circlet
