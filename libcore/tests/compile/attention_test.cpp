// Fused attention against its plain nodes, which a product with 1 after the softmax keeps apart.
#include <algorithm>
#include <cmath>
#include <limits>

#include "catch.h"
#include "passes/node_listing.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

NdArray jitter(const Shape& shape, double phase) {
  return tabulate(shape, [&](const Shape&) { return std::sin(phase += 1.7 + std::sin(phase)); });
}

struct AttentionNet {
  enum class Mask { None, Causal, Padding, Selected, Trained };
  enum class Sharing { None, Repeated, Broadcast };
  struct Form {
    Mask mask = Mask::None;
    Sharing sharing = Sharing::None;
    bool slices_one_tensor = false;
    bool stacks_heads = false;  // reshapes the scores, as exports from PyTorch do
    bool trains_keys = true;
    Index tokens = 182;  // enough to be fused in training
  };
  static constexpr Index heads = 4, depth = 3;

  Index tokens;
  ModelBuilder net;
  std::vector<TensorRef> trained;

  AttentionNet(const Form& form, bool is_plain) : tokens(form.tokens) {
    const Index groups = form.sharing == Sharing::None ? heads : form.sharing == Sharing::Repeated ? 2 : 1;
    const int x = net.input({tokens, 5});
    const int padding = net.input({1, 1, 1, tokens});
    const int all = form.slices_one_tensor ? project(x, 3 * heads * depth, true) : -1;
    const auto heads_of = [&](Index which, Index count) {
      const int flat =
          all < 0
              ? project(x, count * depth, which != 1 || form.trains_keys)
              : net.op("SLICE", {all, net.indexes({0, which * heads * depth}), net.indexes({tokens, heads * depth})});
      const int split = net.op("TRANSPOSE", {reshaped(flat, {1, tokens, count, depth}), net.indexes({0, 2, 1, 3})});
      if (count != 2) return split;
      const int repeated =
          net.op("BROADCAST_TO", {reshaped(split, {2, 1, tokens, depth}), net.indexes({2, 2, tokens, depth})});
      return reshaped(repeated, {1, heads, tokens, depth});
    };
    const int q = heads_of(0, heads), k = heads_of(1, groups);
    int v = heads_of(2, groups);
    int scores = net.op("BATCH_MATMUL", {q, net.op("TRANSPOSE", {k, net.indexes({0, 1, 3, 2})})});
    scores = masked(net.op(form.stacks_heads ? "DIV" : "MUL", {scores, net.constant({{}, {0.7}})}), form.mask, padding);
    if (form.stacks_heads) {
      scores = reshaped(scores, {groups, heads / groups * tokens, tokens});
      v = reshaped(v, {groups, tokens, depth});
    }
    int weights = net.op("SOFTMAX", {scores}, {"SoftmaxOptions", {{"beta", form.mask == Mask::None ? 1.5 : 1.0}}});
    if (is_plain) weights = net.op("MUL", {weights, net.constant({{}, {1}})});
    const int mixed = reshaped(net.op("BATCH_MATMUL", {weights, v}), {1, heads, tokens, depth});
    net.output(reshaped(net.op("TRANSPOSE", {mixed, net.indexes({0, 2, 1, 3})}), {tokens, heads * depth}));
  }

  int reshaped(int x, const Shape& shape) { return net.op("RESHAPE", {x, net.indexes(shape)}); }

  int project(int x, Index units, bool trains) {
    const int weights = net.constant(jitter({units, 5}, static_cast<double>(net.subgraph().tensors.size())));
    if (trains) trained.push_back({0, weights});
    return net.op("FULLY_CONNECTED", {x, weights});
  }

  int masked(int scores, Mask mask, int padding) {
    const double closed = -std::numeric_limits<double>::infinity();
    // The first query sees nothing.
    const NdArray is_open = tabulate({tokens, tokens}, [](const Shape& at) { return at[1] < at[0]; });
    switch (mask) {
      case Mask::None: return scores;
      case Mask::Causal:
        return net.op("ADD", {net.constant(map(is_open, [&](double x) { return x > 0 ? 0 : closed; })), scores});
      case Mask::Padding: return net.op("ADD", {scores, padding});
      case Mask::Selected:
        return net.op("SELECT_V2", {net.constant(is_open, TensorType::Bool), scores, net.constant({{}, {-1e9}})}, {},
                      {.type = TensorType::Float32});
      default:
        trained.push_back({0, net.constant(jitter({heads, 1, tokens}, 3))});
        return net.op("ADD", {scores, trained.back().tensor});
    }
  }
};

void require_alike(const NdArray& fused, const NdArray& plain) {
  REQUIRE(fused.values.size() == plain.values.size());
  REQUIRE(!plain.values.empty());
  const double largest = std::abs(std::ranges::max(plain.values, {}, [](double x) { return std::abs(x); }));
  for (std::size_t i = 0; i < plain.values.size(); ++i) {
    if (!(std::abs(fused.values[i] - plain.values[i]) < 1e-4 * largest))
      FAIL(i << ": " << fused.values[i] << " for " << plain.values[i]);
  }
}

// Returns the listing of the fused training step.
std::string compare_with_plain_nodes(const AttentionNet::Form& form) {
  AttentionNet fused(form, false), plain(form, true);
  Samples inputs, targets;
  for (const double sample : {0, 1, 2}) {
    const auto padding = [&](const Shape& at) { return static_cast<double>(at[3]) < 182 - 50 * sample ? 0 : -1e4; };
    inputs.push_back({jitter({form.tokens, 5}, sample), tabulate({1, 1, 1, form.tokens}, padding)});
    targets.push_back({jitter({form.tokens, AttentionNet::heads * AttentionNet::depth}, sample + 5)});
  }
  const Samples outputs = run_forward(plain.net.model(), inputs);
  const Gradients gradients = run_backward(plain.net.model(), plain.trained, inputs, targets);
  for (const Strategy& strategy :
       {Strategy{.micro_batch = 2}, Strategy{.threads = 3, .share_operators = true, .scratch_goal = 1}}) {
    const Samples fused_outputs = run_forward(fused.net.model(), inputs, strategy);
    for (std::size_t i = 0; i < outputs.size(); ++i) require_alike(fused_outputs[i][0], outputs[i][0]);
    const Gradients found = run_backward(fused.net.model(), fused.trained, inputs, targets, strategy);
    for (std::size_t i = 0; i < found.of_tensor.size(); ++i) require_alike(found.of_tensor[i], gradients.of_tensor[i]);
  }
  const auto listing = [&](AttentionNet& one) {
    return print_nodes(list_nodes(training_graph(one.net.model(), one.trained, inputs, targets, {}).program));
  };
  CHECK(listing(plain).find("attention") == std::string::npos);
  return listing(fused);
}

TEST_CASE("attention: the fused node and its gradient give what the plain nodes give") {
  using Mask = AttentionNet::Mask;
  using Sharing = AttentionNet::Sharing;
  const std::vector<std::pair<AttentionNet::Form, std::string>> forms{
      {{}, "heads=4 sharing=1 queries=182 keys=182 depth=3"},
      {{.mask = Mask::Causal, .slices_one_tensor = true}, "mask=added"},
      {{.mask = Mask::Padding, .stacks_heads = true, .trains_keys = false}, "mask=added"},
      {{.mask = Mask::Selected}, "mask=keeps"},
      {{.mask = Mask::Causal, .sharing = Sharing::Repeated}, "heads=4 sharing=2"},
      {{.mask = Mask::Selected, .sharing = Sharing::Broadcast, .stacks_heads = true}, "heads=4 sharing=4"}};
  for (const auto& [form, fields] : forms) {
    INFO(fields);
    const std::string listing = compare_with_plain_nodes(form);
    INFO(listing);
    CHECK(listing.find(fields) != std::string::npos);
    CHECK(listing.find("softmax") == std::string::npos);
    // No head is copied on the way forward.
    for (std::size_t at = listing.find("= view("); at != std::string::npos; at = listing.find("= view(", at + 1)) {
      CHECK(listing.substr(at, listing.find('\n', at) - at).find("| forward") == std::string::npos);
    }
  }
}

TEST_CASE("attention: training keeps the plain nodes if the mask trains, or the scores are few") {
  CHECK(compare_with_plain_nodes({.tokens = 18}).find("attention") == std::string::npos);
  CHECK(compare_with_plain_nodes({.mask = AttentionNet::Mask::Trained}).find("attention") == std::string::npos);
}

}  // namespace
}  // namespace circlet::test
