// Fused formulas and chains against the plain nodes that they stand for.
#include <cmath>
#include <numbers>

#include "backends/cpu/cpu_backend.h"
#include "catch.h"
#include "compile/training_graph.h"
#include "memory/planner.h"
#include "passes/fuse_formulas.h"
#include "passes/node_listing.h"
#include "primitives/update.h"
#include "runtime/executor.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

// A model of x = input * weights, so that x's gradient shows in that of the weights, and then a formula of x.
class Spelling {
 public:
  explicit Spelling(const Shape& shape) : shape_(shape) {
    const int input = net.input(shape);
    x = mul(input, learned(shape));
  }

  int learned(const Shape& shape) {
    trained_.push_back({0, net.constant(ripple(shape))});
    return trained_.back().tensor;
  }
  int number(double value) { return net.constant({{}, {value}}); }
  int of(const std::string& type, int a) { return net.op(type, {a}); }
  int add(int a, int b) { return net.op("ADD", {a, b}); }
  int sub(int a, int b) { return net.op("SUB", {a, b}); }
  int mul(int a, int b) { return net.op("MUL", {a, b}); }
  int reduced(const std::string& type, int a, const Shape& axes, bool keeps = true) {
    return net.op(type, {a, net.indexes(axes)}, {"ReducerOptions", {{"keep_dims", keeps}}});
  }
  int mean(int a) { return reduced("MEAN", a, {-1}); }
  int inverse_root(int variance) { return of("RSQRT", add(variance, number(0.01))); }

  // Checks the loss and the gradients against those of the plain nodes, and returns the fused program's text.
  std::string checked(int y, double tolerance = 2e-5) {
    net.output(y);
    Samples inputs, targets;
    for (int sample = 0; sample < 3; ++sample) {
      inputs.push_back({ripple(shape_)});
      targets.push_back({ripple(net.tensor(y).shape)});
    }
    std::string plain, fused;
    for (const Strategy& strategy :
         {Strategy{.micro_batch = 2}, Strategy{.threads = 2, .micro_batch = 3, .share_operators = true}}) {
      const std::vector<double> wanted = step(false, strategy, inputs, targets, plain);
      const std::vector<double> found = step(true, strategy, inputs, targets, fused);
      REQUIRE(found.size() == wanted.size());
      for (std::size_t i = 0; i < found.size(); ++i) {
        if (std::abs(found[i] - wanted[i]) <= tolerance * (0.1 + std::abs(wanted[i]))) continue;
        FAIL("number " << i << " is " << found[i] << ", expected " << wanted[i]);
      }
    }
    for (const char* name : {"normalize", "chain", "swish", "gelu"}) CHECK(plain.find(name) == std::string::npos);
    return fused;
  }

  ModelBuilder net;
  int x = -1;

 private:
  NdArray ripple(const Shape& shape) {
    return tabulate(shape, [&](const Shape&) { return 0.5 + 1.7 * std::sin(phase_ += 1.7); });
  }

  // The loss, and then every gradient.
  std::vector<double> step(bool fuses, Strategy strategy, const Samples& inputs, const Samples& targets,
                           std::string& text) {
    PlanTarget target = cpu::plan_target();
    target.fuses_nodes = fuses;
    const Entry entry = main_entry(net.model());
    Forward forward = lower(net.model(), entry, trained_);
    const std::vector kinds{TargetKind::Values};
    const Losses losses = add_losses(forward, entry.outputs, kinds, {kernels::Loss::MeanSquaredError});
    fuse_formulas(forward.graph, target);
    const auto gradients = add_backward(net.model(), forward, losses.objective, ignore_warning);
    std::vector<NodeId> kept;
    kept.reserve(forward.parameters.size());
    for (const Parameter& p : forward.parameters) kept.push_back(keep(forward.graph.value(gradients[p.variable])).id);
    const Program program = make_program(std::move(forward.graph), target);
    text = print_nodes(list_nodes(program));
    strategy.runs_per_batch = std::ssize(inputs);
    const Layout layout = lay_out(program, strategy, target);
    Executor executor(net.model(), program, layout);
    std::vector<double> numbers{executor.train(*batch_of(inputs, targets), 1, {})[metric::loss]};
    for (const NodeId id : kept) std::ranges::copy(executor.read(id), std::back_inserter(numbers));
    return numbers;
  }

  double phase_ = 0;
  std::vector<TensorRef> trained_;
  Shape shape_;
};

bool has_text(const std::string& text, std::string_view piece) { return text.find(piece) != std::string::npos; }

TEST_CASE("fusion: a normalization is one node, however it is spelled") {
  Spelling s({1, 5, 37});
  const int x = s.x;
  std::string text, wanted;
  SECTION("Keras, within a residual block") {
    const int mean = s.mean(x);
    const int factor = s.mul(s.inverse_root(s.mean(s.net.op("SQUARED_DIFFERENCE", {x, mean}))), s.learned({1, 1, 37}));
    const int shift = s.add(s.mul(s.of("NEG", mean), factor), s.learned({1, 1, 37}));
    text = s.checked(s.add(s.add(s.mul(x, factor), shift), x));
    wanted = "centers=yes epsilon=0.01 gain=1 scale=yes offset=yes | fused addend";
  }
  SECTION("sums, a root and a quotient, with an unbiased variance") {
    const int d = s.sub(x, s.net.op("DIV", {s.reduced("SUM", x, {2}), s.number(37)}));
    const int squares = s.net.op("RESHAPE", {s.reduced("SUM", s.mul(d, d), {2}, false), s.net.indexes({1, 5, 1})});
    const int root = s.of("SQRT", s.add(s.mul(squares, s.number(1.0 / 36)), s.number(0.01)));
    text = s.checked(s.of("RELU", s.add(s.net.op("DIV", {d, root}), s.learned({37}))));
    wanted = "scale=no offset=yes | fused clamp";
  }
  SECTION("a guarded difference of means, over two axes") {
    const int mean = s.reduced("MEAN", x, {1, 2});
    const int variance = s.sub(s.reduced("MEAN", s.of("SQUARE", x), {1, 2}), s.of("SQUARE", mean));
    const int guarded = s.add(s.net.op("MAXIMUM", {s.number(0), variance}), s.number(0.01));
    text = s.checked(s.mul(s.sub(x, mean), s.net.op("POW", {guarded, s.number(-0.5)})));
    wanted = "width=185 centers=yes";
  }
  SECTION("RMS, with a scale that is computed") {
    const int normal = s.mul(x, s.inverse_root(s.mean(s.net.op("POW", {x, s.number(2)}))));
    text = s.checked(s.mul(normal, s.add(s.learned({37}), s.number(1))));
    wanted = "centers=no epsilon=0.01 gain=1 scale=yes offset=no";
  }
  SECTION("a normalized value that has two readers") {
    const int normal = s.mul(x, s.inverse_root(s.mean(s.of("SQUARE", x))));
    text = s.checked(s.add(s.mul(normal, s.learned({37})), s.of("TANH", normal)));
    wanted = "scale=no offset=no";
  }
  CAPTURE(text);
  CHECK(has_text(text, wanted));
  for (const char* name : {"sqrt", "square", "power"}) CHECK(!has_text(text, std::string("function=") + name));
}

TEST_CASE("fusion: what only resembles a normalization keeps its nodes") {
  Spelling s({1, 6, 6});
  const int x = s.x, squares = s.of("SQUARE", x);
  int y = -1;
  SECTION("over columns") { y = s.mul(x, s.inverse_root(s.reduced("MEAN", squares, {1}))); }
  SECTION("by another row's statistic") { y = s.mul(x, s.inverse_root(s.reduced("MEAN", squares, {2}, false))); }
  SECTION("centered only outside the root") { y = s.mul(s.sub(x, s.mean(x)), s.inverse_root(s.mean(squares))); }
  SECTION("with epsilon outside the root") {
    y = s.net.op("DIV", {x, s.add(s.of("SQRT", s.mean(squares)), s.number(0.01))});
  }
  CHECK(!has_text(s.checked(y, 0), "normalize"));
}

TEST_CASE("fusion: an activation that is spelled out is one node") {
  Spelling s({1, 50});
  const int x = s.x;
  const auto gelu = [&](double cubic) {
    const int inner = s.add(x, s.mul(s.net.op("POW", {x, s.number(3)}), s.number(cubic)));
    const int gate = s.of("TANH", s.mul(inner, s.number(std::sqrt(2 / std::numbers::pi))));
    return s.mul(s.mul(x, s.number(0.5)), s.add(gate, s.number(1)));
  };
  const auto hard_swish = [&](double shift) {
    return s.net.op("DIV", {s.mul(x, s.of("RELU6", s.add(x, s.number(shift)))), s.number(6)});
  };
  SECTION("swish") { CHECK(has_text(s.checked(s.mul(s.of("LOGISTIC", x), x)), "function=swish(1,0)")); }
  SECTION("swish with a slope") {
    CHECK(has_text(s.checked(s.mul(x, s.of("LOGISTIC", s.mul(x, s.number(1.702))))), "function=swish(1.702,0)"));
  }
  SECTION("GELU") { CHECK(has_text(s.checked(gelu(0.044715)), "function=gelu-tanh")); }
  SECTION("not GELU") { CHECK(!has_text(s.checked(gelu(0.0447), 0), "gelu")); }
  SECTION("hard swish") { CHECK(has_text(s.checked(hard_swish(3)), "function=hard-swish")); }
  SECTION("not hard swish") { CHECK(!has_text(s.checked(hard_swish(2), 0), "swish")); }
}

TEST_CASE("fusion: a chain gives the bits of its nodes") {
  // Rows that are shorter and longer than a block.
  for (const Shape& shape : {Shape{1, 150, 19}, Shape{1, 2, 4500}}) {
    Spelling s(shape);
    const int row = s.net.constant(tabulate({shape.back()}, [](const Shape& at) { return std::cos(at[0]); }));
    const int shifted = s.of("RELU", s.add(s.sub(s.number(2), s.x), row));
    const int soft = s.of("LOG", s.add(s.of("EXP", s.mul(s.x, s.number(0.5))), s.number(1)));
    const int mish = s.mul(s.x, s.of("TANH", soft));
    const int y = s.sub(s.add(s.sub(s.add(mish, row), s.add(shifted, s.number(3))), shifted), row);
    const std::string text = s.checked(y, 0);
    CAPTURE(text);
    CHECK(has_text(text, "steps=subtract,add:0..inf"));
    CHECK(has_text(text, "tanh-gradient,log-gradient"));
  }
}

}  // namespace
}  // namespace circlet::test
