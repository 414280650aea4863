#include "jobs/generate/token_feed.h"

#include <algorithm>
#include <cmath>

#include "base/diagnostic.h"

namespace circlet {

// A mask.
void TokenFeed::read_input(int input, Index run, std::span<float> out) const {
  // Finite, since a model may multiply its mask by zero.
  constexpr float closed_score = -1e30F;
  const bool is_added = decoder_.entry.inputs[input].type != TensorType::Bool;
  const Index places = decoder_.caches.empty() ? decoder_.context : std::ssize(out);
  for (Index row = 0; row * places < std::ssize(out); ++row) {
    const std::span<float> mask = out.subspan(row * places, places);
    std::ranges::fill(mask, is_added ? closed_score : 0.0F);
    std::ranges::fill(mask.first(std::min(places, first_ + run + row + 1)), is_added ? 0.0F : 1.0F);
  }
}

void TokenFeed::read_input(int input, Index run, std::span<std::int64_t> out) const {
  for (Index i = 0; i < std::ssize(out); ++i) {
    const Index at = run + i;
    out[i] = input != decoder_.tokens_input ? first_ + at : at < std::ssize(tokens_) ? tokens_[at] : 0;
  }
}

void TokenFeed::read_target(const TargetName& /*target*/, Index /*run*/, std::span<float> /*out*/) const {
  fail(Code::Internal, "a prompt has no target");
}

void BestToken::write(int /*output*/, Index /*run*/, std::span<const float> logits) const {
  const std::span<const float> row = logits.subspan(row_ * vocabulary_, vocabulary_);
  if (std::ranges::any_of(row, [](float logit) { return std::isnan(logit); })) return;
  best_ = static_cast<Token>(std::ranges::max_element(row) - row.begin());
}

void BestToken::write(int /*output*/, Index /*run*/, std::span<const std::int64_t> /*logits*/) const {
  fail(Code::Internal, "logits were given as integers");
}

Token BestToken::token() const {
  if (!best_) fail(Code::NonFiniteWeights, "the model gave logits that are not numbers");
  return *best_;
}

}  // namespace circlet
