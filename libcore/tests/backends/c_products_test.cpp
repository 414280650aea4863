// The C forms of products and windows against the CPU's, at sizes that leave remainders of tiles and panels. All nodes
// of a test go into one program, which $CC or cc builds.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "backends/c/emitters.h"
#include "backends/c/routines.h"
#include "backends/c/spelling.h"
#include "backends/cpu/cpu_backend.h"
#include "catch.h"

namespace circlet::test {
namespace {

using Numbers = std::vector<float>;

// One program: it reads its operands from its input, each into a block of its own, and writes each node's result.
class NodeTrials {
 public:
  Index between(Index least, Index most) { return least + static_cast<Index>(random_() % (most - least + 1)); }
  Index one_of(std::initializer_list<Index> choices) { return choices.begin()[between(0, std::ssize(choices) - 1)]; }

  // Whole ones, so that sums are exact in any order.
  Numbers numbers(Index count, Index least = -4, Index most = 4) {
    Numbers drawn(count);
    for (float& number : drawn) number = static_cast<float>(between(least, most));
    return drawn;
  }

  NodeId floats(const Numbers& values) { return operand(std::as_bytes(std::span(values)), TensorType::Float32); }
  NodeId bytes(const Numbers& codes) {
    std::vector<std::byte> stored;
    for (const float code : codes) stored.push_back(static_cast<std::byte>(static_cast<int>(code) & 255));
    return operand(stored, TensorType::UInt8);
  }

  template <class P>
  static Node node_of(const P& primitive, const std::vector<NodeId>& inputs, const Shape& shape) {
    return {.primitive = make_primitive(primitive), .inputs = inputs, .shape = shape};
  }

  Numbers on_cpu(const Node& node) const {
    std::vector<const std::byte*> inputs;
    inputs.reserve(node.inputs.size());
    for (const NodeId id : node.inputs) inputs.push_back(contents_[id].data());
    Numbers result(node.count());
    cpu::backend().compute(graph_, node, inputs, reinterpret_cast<std::byte*>(result.data()));
    return result;
  }

  // Gives the node a random epilogue if it takes one, or else perhaps an earlier sum.
  template <class P>
  void expect(Node node, Numbers result) {
    const Numbers before = numbers(node.count());
    const bool fuses = node.primitive->traits.fuses == Fuses::Everything;
    const bool adds = !fuses && !std::is_same_v<P, prim::Pool> && between(0, 1) == 1;
    if (adds) std::ranges::transform(result, before, result.begin(), std::plus{});
    if (fuses) add_epilogue(node, result);
    TrialSite site(*this, node, floats(before), adds);
    statements_ += "  {\n";
    c::emit(*node.as<P>(), site);
    statements_ += fmt::format("  fwrite({}, 4, {}, stdout);\n  }}\n", site.out(), node.count());
    expected_.push_back(std::move(result));
  }

  void run() const {
    const std::filesystem::path folder = std::filesystem::temp_directory_path() / fmt::format("c_products{}", getpid());
    std::filesystem::create_directories(folder);
    std::ofstream data(folder / "in", std::ios::binary);
    std::string sizes;
    for (const std::vector<std::byte>& content : contents_) {
      data.write(reinterpret_cast<const char*>(content.data()), std::ssize(content));
      sizes += fmt::format("{},", content.size());
    }
    data.close();
    std::ofstream(folder / "main.c") << fmt::format(
        "#include <math.h>\n#include <stddef.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
        "#include <string.h>\n{0}static const size_t sizes[] = {{{1}}};\nstatic void* v[{2}];\nint main(void) {{\n"
        "  for (int i = 0; i < {2}; ++i) if (fread(v[i] = malloc(sizes[i]), 1, sizes[i], stdin) != sizes[i]) return "
        "1;\n"
        "{3}}}\n",
        routines_.text(), sizes, contents_.size(), statements_);
    const std::string command = fmt::format(
        "cd '{}' && ${{CC:-cc}} -std=c99 -pedantic -Wall -Wextra -Werror main.c -lm -o main && ./main <in >out",
        folder.string());
    REQUIRE(std::system(command.c_str()) == 0);
    std::ifstream results(folder / "out", std::ios::binary);
    for (std::size_t trial = 0; trial < expected_.size(); ++trial) {
      Numbers got(expected_[trial].size());
      results.read(reinterpret_cast<char*>(got.data()), std::ssize(got) * 4);
      INFO("node " << trial << " in " << folder);
      REQUIRE(std::ranges::equal(got, expected_[trial], [](float a, float b) { return std::abs(a - b) < 0.01F; }));
    }
    std::filesystem::remove_all(folder);
  }

 private:
  class TrialSite : public c::Site {
   public:
    TrialSite(NodeTrials& trials, const Node& written, NodeId result, bool adds)
        : Site(trials.graph_, written), trials_(trials), result_(result), adds_(adds) {}

    std::string read(NodeId id) override {
      return id == no_node ? "NULL" : fmt::format("(({}*)v[{}])", c::type_name(graph[id].storage()), id);
    }
    std::string out() override { return read(result_); }
    std::string scratch() override {
      return read(trials_.floats(Numbers(c::scratch_for(*node.as<prim::MatMul>(), graph, node, 0))));
    }
    bool accumulates() const override { return adds_; }
    std::string record(std::string_view type, const std::string& initializer) override {
      return fmt::format("&({}){}", routine(type), initializer);
    }
    std::string routine(std::string_view name) override {
      trials_.routines_.add(name);
      return std::string(name);
    }
    void line(std::string statement) override { trials_.statements_ += "  " + statement + "\n"; }
    std::optional<std::span<const std::byte>> known(NodeId /*id*/) override { return std::nullopt; }

    std::string table(std::string_view, TensorType, std::span<const std::byte>) override { unexpected(); }
    std::string model_input(int) override { unexpected(); }
    std::string model_output(int) override { unexpected(); }
    std::string model_target(int) override { unexpected(); }
    const c::TrainingRule& training() const override { unexpected(); }
    std::string train_call() override { unexpected(); }

   private:
    [[noreturn]] static void unexpected() { throw std::logic_error("a product needs only its operands"); }

    NodeTrials& trials_;
    NodeId result_;
    bool adds_;
  };

  NodeId operand(std::span<const std::byte> content, TensorType type) {
    contents_.emplace_back(content.begin(), content.end());
    Node node = node_of(prim::Constant{}, {}, {std::ssize(content) * 8 / bits_per_element(type)});
    node.stored_as = type;
    return graph_.add(std::move(node)).id;
  }

  void add_epilogue(Node& node, Numbers& result) {
    const Numbers bias = numbers(node.primitive->traits.channels), addend = numbers(node.count());
    const Numbers gate = numbers(node.count());
    Fused& fused = node.fused;
    if (between(0, 1) == 0) fused.bias = floats(bias);
    if (between(0, 2) == 0) fused.addend = floats(addend);
    if (between(0, 4) == 0) fused.clamp = {-20, 30};
    if (between(0, 4) == 0) fused.gate = floats(gate);
    fused.open = {-3, 3};
    for (std::size_t i = 0; i < result.size(); ++i) {
      if (fused.bias != no_node) result[i] += bias[i % bias.size()];
      if (fused.addend != no_node) result[i] += addend[i];
      result[i] = std::clamp(result[i], fused.clamp.low, fused.clamp.high);
      if (fused.gate != no_node && std::abs(gate[i]) >= 3) result[i] = 0;
    }
  }

  std::mt19937 random_{19};
  Graph graph_;
  std::vector<std::vector<std::byte>> contents_;  // by node
  c::UsedRoutines routines_;
  std::string statements_;
  std::vector<Numbers> expected_;
};

kernels::Window random_window(NodeTrials& trials, bool dilates) {
  kernels::Window w;
  const auto draw = [&](Index& in, Index& out, Index& taps, Index& stride, Index& dilation, Index& pad) {
    taps = trials.one_of({1, 2, 3, 3, 6});
    stride = trials.one_of({1, 1, 2, 3});
    dilation = dilates ? trials.one_of({1, 1, 2}) : 1;
    const Index span = (taps - 1) * dilation + 1, padding = trials.between(0, 1) * (span - 1);
    in = span - padding + trials.between(0, 8);
    out = (in + padding - span) / stride + 1;
    pad = padding / 2;
  };
  draw(w.in_h, w.out_h, w.kernel_h, w.stride_h, w.dilation_h, w.pad_top);
  draw(w.in_w, w.out_w, w.kernel_w, w.stride_w, w.dilation_w, w.pad_left);
  return w;
}

prim::Convolution random_convolution(NodeTrials& trials, Index groups) {
  const bool depthwise = trials.between(0, 2) == 0;
  const Index in = groups * trials.one_of({1, 3, 8, 13, 37}), out = depthwise ? in : groups * trials.one_of({1, 4, 11});
  return {.conv = {random_window(trials, true), in, out, depthwise ? in : groups},
          .batch = trials.one_of({1, 1, 2}),
          .depthwise = depthwise};
}

// From [outer, middle, inner] to [middle, outer, inner].
Numbers outer_and_middle_exchanged(const Numbers& values, Index outer, Index middle) {
  const Index inner = std::ssize(values) / outer / middle;
  Numbers exchanged(values.size());
  for (Index i = 0; i < std::ssize(values); ++i) {
    exchanged[(i / inner % middle * outer + i / inner / middle) * inner + i % inner] = values[i];
  }
  return exchanged;
}

TEST_CASE("C: convolutions in all three directions", "[c]") {
  using enum prim::Convolution::Gives;
  NodeTrials trials;
  for (int trial = 0; trial < 60; ++trial) {
    prim::Convolution p = random_convolution(trials, trials.one_of({1, 1, 2}));
    const auto draw = [&](auto tensor) { return trials.floats(trials.numbers(element_count(p.shape_of(tensor)))); };
    const NodeId x = draw(InputGradient), dy = draw(Output), filter = draw(FilterGradient);
    for (const auto gives : {Output, InputGradient, FilterGradient}) {
      p.gives = gives;
      const Node node = NodeTrials::node_of(p, {gives == InputGradient ? dy : x, gives == FilterGradient ? dy : filter},
                                            p.shape_of(gives));
      trials.expect<prim::Convolution>(node, trials.on_cpu(node));
    }
  }
  trials.run();
}

TEST_CASE("C: convolutions' gradients read bytes", "[c]") {
  using enum prim::Convolution::Gives;
  NodeTrials trials;
  for (int trial = 0; trial < 40; ++trial) {
    prim::Convolution plain = random_convolution(trials, 1), coded = plain;
    coded.in_file_order = !plain.depthwise;
    const Index units = plain.conv.out_channels, weights = element_count(plain.shape_of(FilterGradient));
    const NodeId dy = trials.floats(trials.numbers(element_count(plain.shape_of(Output))));

    plain.gives = coded.gives = InputGradient;
    const bool is_signed = trials.between(0, 2) > 0, has_channel_scales = trials.between(0, 1) == 1;
    const int zero = is_signed ? static_cast<int>(trials.one_of({0, 0, -3})) : 130;
    coded.coded = {.zero = zero, .is_signed = is_signed, .has_channel_scales = has_channel_scales};
    const Numbers codes = trials.numbers(weights, zero - 4, zero + 4);
    const Numbers scales = trials.numbers(has_channel_scales ? units : 1, 1, 3);
    Numbers filter(weights);
    for (Index i = 0; i < weights; ++i) {
      const Index unit = plain.depthwise ? i % units : i / (weights / units);
      filter[i] = (codes[i] - static_cast<float>(zero)) * scales[has_channel_scales ? unit : 0];
    }
    const Index taps = plain.conv.window.kernel_h * plain.conv.window.kernel_w;
    if (!plain.depthwise) filter = outer_and_middle_exchanged(filter, units, taps);
    const Shape image = plain.shape_of(InputGradient);
    trials.expect<prim::Convolution>(
        NodeTrials::node_of(coded, {dy, trials.bytes(codes), trials.floats(scales)}, image),
        trials.on_cpu(NodeTrials::node_of(plain, {dy, trials.floats(filter)}, image)));

    plain.gives = coded.gives = FilterGradient;
    coded.coded = {.zero = 127, .scale = 0.5F};
    const Numbers pixels = trials.numbers(element_count(image), 120, 135);
    Numbers x = pixels;
    for (float& value : x) value = (value - 127) / 2;
    Numbers gradient = trials.on_cpu(NodeTrials::node_of(plain, {trials.floats(x), dy}, {weights}));
    if (!plain.depthwise) gradient = outer_and_middle_exchanged(gradient, weights / units, units);
    trials.expect<prim::Convolution>(NodeTrials::node_of(coded, {trials.bytes(pixels), dy}, {weights}), gradient);
  }
  trials.run();
}

// Each operand is transposed or not, and has the batch axis or not.
prim::MatMul random_product(NodeTrials& trials, bool right_moves) {
  const Index m = trials.one_of({1, 1, 3, 4, 9}), n = trials.one_of({2, 4, 15, 38}), k = trials.one_of({2, 7, 32, 70});
  const bool left_turned = trials.between(0, 2) == 0, right_turned = trials.between(0, 1) == 0;
  const bool sums = right_moves && trials.between(0, 1) == 0;
  return {.batch = {{trials.one_of({1, 3}), {sums ? 0 : m * n, m * k, right_moves ? k * n : 0}}},
          .m = {m, {n, left_turned ? 1 : k, 0}},
          .n = {n, {1, 0, right_turned ? k : 1}},
          .k = {k, {0, left_turned ? m : 1, right_turned ? 1 : n}},
          .writes_once = !sums};
}

TEST_CASE("C: matrix products, of floats and of packed weights", "[c]") {
  using kernels::Packing;
  NodeTrials trials;
  for (int trial = 0; trial < 120; ++trial) {
    const bool is_packed = trial % 2 == 1;
    prim::MatMul p = random_product(trials, !is_packed && trials.between(0, 1) == 1);
    const Index batch = p.batch[0].extent, weights = p.k.extent * p.n.extent;
    std::vector inputs{trials.floats(trials.numbers(batch * p.m.extent * p.k.extent))};
    if (is_packed) {
      const Index columns = p.n.stride[prim::MatMul::Right] == 1 ? p.n.extent : p.k.extent, rows = weights / columns;
      const Index block = trials.one_of({columns, columns, columns % 2 == 0 ? 2 : 1});
      const Index scale_stride = trials.between(0, 1) * (columns / block);
      const Packing type = std::array{Packing::Int8, Packing::UInt8, Packing::Int4}[trials.between(0, 2)];
      p.packed = {{type, rows, columns, scale_stride, block},
                  (rows - 1) * scale_stride + columns / block,
                  trials.between(0, 1) == 1};
      inputs.push_back(trials.bytes(trials.numbers(p.packed->bytes(), 0, 255)));
      inputs.push_back(trials.floats(trials.numbers(2 * p.packed->groups, 1, 3)));
    } else {
      inputs.push_back(trials.floats(trials.numbers(batch * weights)));
    }
    const Node node = NodeTrials::node_of(p, inputs, {p.writes_once ? batch : 1, p.m.extent, p.n.extent});
    trials.expect<prim::MatMul>(node, trials.on_cpu(node));
  }
  trials.run();
}

TEST_CASE("C: pools and their gradients", "[c]") {
  NodeTrials trials;
  for (int trial = 0; trial < 40; ++trial) {
    const prim::Pool p{{random_window(trials, false), trials.one_of({1, 5})}, trial % 2 == 0};
    const kernels::Window& w = p.pool.window;
    const Shape in{2, w.in_h, w.in_w, p.pool.channels}, out{2, w.out_h, w.out_w, p.pool.channels};
    const NodeId x = trials.floats(trials.numbers(element_count(in)));
    const NodeId dy = trials.floats(trials.numbers(element_count(out)));
    const Node pool = NodeTrials::node_of(p, {x}, out),
               gradient = NodeTrials::node_of(prim::PoolGradient{p}, {dy, x}, in);
    trials.expect<prim::Pool>(pool, trials.on_cpu(pool));
    trials.expect<prim::PoolGradient>(gradient, trials.on_cpu(gradient));
  }
  trials.run();
}

}  // namespace
}  // namespace circlet::test
