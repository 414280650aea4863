// Feeds tokens to a decoder, and picks the best next one from its logits.
#pragma once

#include "data/text/tokenizer.h"
#include "graph/batch.h"
#include "select/decoder.h"

namespace circlet {

// For a decoder with caches, a run for each token, of which the first is at position `first`. For a plain model, one
// run with all of them, padded.
class TokenFeed : public Batch {
 public:
  TokenFeed(const Decoder& decoder, std::span<const Token> tokens, Index first = 0)
      : decoder_(decoder), tokens_(tokens), first_(first) {}

  Index runs() const override { return decoder_.caches.empty() ? 1 : std::ssize(tokens_); }
  Index samples_per_run() const override { return 1; }
  Index samples_in(Index /*run*/) const override { return 1; }
  Index first_sample_of(Index run) const override { return first_ + run; }

  void read_input(int input, Index run, std::span<float> out) const override;
  void read_input(int input, Index run, std::span<std::int64_t> out) const override;
  void read_target(const TargetName& target, Index run, std::span<float> out) const override;

 private:
  const Decoder& decoder_;
  std::span<const Token> tokens_;
  Index first_;
};

// Looks at one row of a run's logits. Of equal ones, the first wins.
class BestToken : public OutputSink {
 public:
  BestToken(Index vocabulary, Index row) : vocabulary_(vocabulary), row_(row) {}

  void write(int output, Index run, std::span<const float> logits) const override;
  void write(int output, Index run, std::span<const std::int64_t> logits) const override;

  // Throws if a logit was not a number.
  Token token() const;

 private:
  Index vocabulary_, row_;
  mutable std::optional<Token> best_;
};

}  // namespace circlet
