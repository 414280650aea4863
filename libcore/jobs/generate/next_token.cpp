#include "jobs/generate/next_token.h"

#include <algorithm>

#include "compile/lower_sequence.h"
#include "jobs/generate/decode_step.h"
#include "jobs/generate/token_feed.h"
#include "jobs/session/session.h"
#include "primitives/exchange.h"

namespace circlet {
namespace {

// Enough rows for products to run at full speed.
constexpr Index most_prompt_runs = 128;

class CachedDecoder {
 public:
  CachedDecoder(const Model& model, const Decoder& decoder, const RunSettings& settings, CachePlaces places)
      : model_(model), decoder_(decoder), settings_(settings), limits_(places) {}

  Token next(std::span<const Token> sequence) {
    const Index last = std::ssize(sequence) - 1;
    while (used_ < last) {
      if (used_ == stage_.places || stage_.gives_logits) enter_stage(last, false);
      const Index count = std::min({last - used_, stage_.places - used_, stage_.most_runs});
      stage_.session->infer(TokenFeed(decoder_, sequence.subspan(used_, count), used_));
      used_ += count;
    }
    if (used_ == stage_.places || !stage_.gives_logits) enter_stage(limits_.most, true);
    const BestToken best(decoder_.vocabulary, 0);
    stage_.session->infer(TokenFeed(decoder_, sequence.last(1), used_++), &best);
    return best.token();
  }

 private:
  // A plan for one length of the caches. One without logits takes a prompt, and stops at the last layer's caches.
  struct Stage {
    std::unique_ptr<Session> session;
    std::vector<NodeId> caches;
    Index places = 0, most_runs = 1;
    bool gives_logits = false;
  };

  Index places_toward(Index end) const {
    Index places = limits_.first;
    while (places <= used_) places *= 2;
    // A short last stage would not repay its planning. Products take whole vectors fastest.
    if (end <= places + places / 2) places = (end + 15) / 16 * 16;
    return std::min(places, decoder_.context);
  }

  void enter_stage(Index end, bool gives_logits) {
    DecodeStep step = lower_decode_step(model_, decoder_, places_toward(end));
    Prepared prepared{{.model = model_, .entry = decoder_.entry}, std::move(step.forward)};
    if (gives_logits) emit_output(prepared.output(decoder_.logits_output), 0);
    const Index runs = gives_logits ? 1 : std::min(end - used_, most_prompt_runs);
    Stage next{std::make_unique<Session>(compile(std::move(prepared), settings_, runs)), std::move(step.caches),
               step.places, runs, gives_logits};
    for (std::size_t cache = 0; used_ > 0 && cache < next.caches.size(); ++cache) hand_over(cache, next);
    stage_ = std::move(next);
  }

  // A cache is [outer, places, inner].
  void hand_over(std::size_t cache, const Stage& next) const {
    const Decoder::Cache& ports = decoder_.caches[cache];
    const std::span<const Index> shape = decoder_.entry.inputs[ports.input].shape;
    const Index outer = element_count(shape.first(ports.axis)), inner = element_count(shape.subspan(ports.axis + 1));
    const std::span<const float> from = stage_.session->read(stage_.caches[cache]);
    const std::span<float> to = next.session->write(next.caches[cache]);
    for (Index i = 0; i < outer; ++i) {
      std::copy_n(from.begin() + i * (std::ssize(from) / outer), used_ * inner,
                  to.begin() + i * (std::ssize(to) / outer));
    }
  }

  const Model& model_;
  const Decoder& decoder_;
  const RunSettings& settings_;
  CachePlaces limits_;
  Stage stage_;
  Index used_ = 0;  // places that are written
};

}  // namespace

NextToken next_token_of_plain(const Model& model, const Decoder& decoder, const RunSettings& settings) {
  Prepared prepared = prepare({.model = model, .entry = sequence_entry(decoder, decoder.context)});
  emit_output(prepared.output(0), 0);
  const auto session = std::make_shared<Session>(compile(std::move(prepared), settings, 1));
  return [&decoder, session](std::span<const Token> sequence) {
    const BestToken best(decoder.vocabulary, std::ssize(sequence) - 1);
    session->infer(TokenFeed(decoder, sequence), &best);
    return best.token();
  };
}

NextToken next_token_with_caches(const Model& model, const Decoder& decoder, const RunSettings& settings,
                                 CachePlaces places) {
  require_causal_mask(model, decoder);
  const auto cached = std::make_shared<CachedDecoder>(model, decoder, settings, places);
  return [cached](std::span<const Token> sequence) { return cached->next(sequence); };
}

}  // namespace circlet
