#include "jobs/train/pruner.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "primitives/update.h"

namespace circlet {
namespace {

// Each reads the weights five times.
constexpr Index most_pruning_rounds = 100;
constexpr std::string_view pruning_state_name = "pruning";

Index pruning_steps(Index steps) { return std::max<Index>(1, steps / 2); }

// Ordered as the magnitudes are.
std::uint32_t magnitude_bits(float weight) { return std::bit_cast<std::uint32_t>(std::abs(weight)); }

// The smallest weights are those under `bits`, and the first `ties` of those at it.
struct MagnitudeCut {
  std::uint32_t bits = 0;
  Index ties = 0;
};

// A byte at a time from the top, which needs no copy of the weights.
MagnitudeCut cut_of_smallest(std::span<const float> weights, Index count) {
  MagnitudeCut cut{.ties = count};
  std::uint32_t known = 0;
  for (int shift = 24; shift >= 0; shift -= 8) {
    std::array<Index, 256> counts{};
    for (const float weight : weights) {
      const std::uint32_t bits = magnitude_bits(weight);
      if ((bits & known) == cut.bits) ++counts[bits >> shift & 0xFFU];
    }
    std::uint32_t byte = 0;
    while (counts[byte] < cut.ties) cut.ties -= counts[byte++];
    cut.bits |= byte << shift;
    known |= 0xFFU << shift;
  }
  return cut;
}

void zero_smallest(Session& session, NodeId variable, std::span<const NodeId> moments, Index count) {
  const std::span<float> weights = session.write(variable);
  MagnitudeCut cut = cut_of_smallest(weights, count);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const std::uint32_t bits = magnitude_bits(weights[i]);
    if (bits > cut.bits || (bits == cut.bits && cut.ties-- <= 0)) continue;
    weights[i] = 0;
    for (const NodeId moment : moments) session.write(moment)[i] = 0;
  }
}

Index share_rounded_up(double share, Index count) {
  return static_cast<Index>(std::ceil(share * static_cast<double>(count)));
}

// Zeros if there is none.
std::array<float, 2> stored_pruning_state(const Checkpoint& checkpoint) {
  std::array<float, 2> values{};
  const auto state = std::ranges::find(checkpoint.state, pruning_state_name, &Checkpoint::State::name);
  if (state != checkpoint.state.end() && state->count == std::ssize(values))
    decode(TensorType::Float32, state->values().data(), std::span<float>(values));
  return values;
}

}  // namespace

Pruner::Pruner(const Training& training, const Pruning& pruning)
    : training_(training), held_(find_held_parameters(training, training.forward, pruning)) {
  if (!pruning.share) return;
  const std::set<TensorRef> large = find_large_weights(training);
  if (large.empty()) {
    fail(Code::Usage, "@prune needs a convolution or a dense layer of 1,024 weights or more, and the model has none");
  }
  const std::map<NodeId, std::vector<NodeId>> moments = moments_by_parameter(training.compiled.program.graph);
  for (const Parameter& parameter : held_) {
    if (!large.contains(parameter.tensor)) continue;
    const std::vector<float> values = first_values(training.model, parameter);
    layers_.push_back(
        {parameter.variable, moments.at(parameter.variable), std::ssize(values), std::ranges::count(values, 0.0F)});
  }
  share_out(*pruning.share, count_zero_weights(training.model, large));
}

// Finds the one share for the layers that train at which all the large layers come to `share`. Frozen ones count with
// the zeros that they have, and so does one that has more already.
void Pruner::share_out(double share, ZeroCount all) {
  const auto zeros_at = [&](double each) {
    Index zeros = all.zeros;
    for (Layer& layer : layers_) {
      layer.last_zeros = std::max(layer.first_zeros, share_rounded_up(each, layer.weights));
      zeros += layer.last_zeros - layer.first_zeros;
    }
    return zeros;
  };
  const Index wanted = share_rounded_up(share, all.weights);
  // To make up for frozen layers, the others give at most half of the weights that they would have kept.
  double low = 0, high = all.zeros < wanted ? (1 + share) / 2 : 0;
  if (zeros_at(high) < wanted) {
    Index trained = 0;
    for (const Layer& layer : layers_) trained += layer.weights;
    fail(Code::Usage,
         "@prune {} is of all the large layers' {} weights, but only {} of them train, which is too few to give that "
         "many zeros; train more layers, or ask for a smaller share",
         share, all.weights, trained);
  }
  for (int halving = 0; halving < 48; ++halving) {
    const double middle = (low + high) / 2;
    (zeros_at(middle) < wanted ? low : high) = middle;
  }
  zeros_at(high);
}

void Pruner::start(Session& session) const {
  for (const Parameter& parameter : held_) restore_stored_zeros(training_.model, parameter, session);
}

void Pruner::prune(Session& session, Index step, Index steps) const {
  const Index last = pruning_steps(steps);
  if (step > last) return;
  const Index round = step * most_pruning_rounds / last;
  if (round == (step - 1) * most_pruning_rounds / last) return;
  const double left = std::pow(1 - static_cast<double>(round) / most_pruning_rounds, 3);
  for (const Layer& layer : layers_) {
    const Index zeros = layer.first_zeros + share_rounded_up(1 - left, layer.last_zeros - layer.first_zeros);
    if (zeros > layer.first_zeros) zero_smallest(session, layer.variable, layer.moments, zeros);
  }
}

int Pruner::first_pruned_epoch(int epochs, Index steps_per_epoch) const {
  if (layers_.empty()) return 1;
  const Index unfinished_steps = pruning_steps(epochs * steps_per_epoch) - 1;
  return std::min(epochs, static_cast<int>((unfinished_steps + steps_per_epoch - 1) / steps_per_epoch) + 1);
}

Checkpoint::State pruning_state(int epochs, Index steps_per_epoch, Index step) {
  const std::vector<float> values{static_cast<float>(epochs),
                                  step < pruning_steps(epochs * steps_per_epoch) ? 1.0F : 0};
  return {std::string(pruning_state_name), std::ssize(values), [values] { return Bytes(std::vector(values)); }};
}

int stored_pruning_epochs(const Checkpoint& checkpoint, int most_epochs, const std::string& path) {
  const float epochs = stored_pruning_state(checkpoint)[0];
  if (std::isnan(epochs) || epochs < 1)
    fail(Code::BadCheckpoint, "the checkpoint '{}' is damaged: it does not say how long its pruning takes", path);
  return static_cast<int>(std::min<double>(epochs, most_epochs));
}

bool is_partly_pruned(const Checkpoint& checkpoint) { return stored_pruning_state(checkpoint)[1] != 0; }

}  // namespace circlet
