// Generation with caches, against the logits of the whole sequence.
#include <algorithm>

#include "backends/cpu/cpu_backend.h"
#include "catch.h"
#include "graph/primitive.h"
#include "jobs/generate/decode_step.h"
#include "jobs/generate/next_token.h"
#include "jobs/generate/token_feed.h"
#include "passes/program.h"
#include "primitives/exchange.h"
#include "support/run_model.h"
#include "support/tiny_decoder.h"

namespace circlet::test {
namespace {

// The tokens are given and not generated, so that they vary.
void check_next_tokens(const TinyDecoder& form, Index prompt) {
  const Model model = form.build();
  const Decoder decoder = find_decoder(model).value();
  std::vector<Token> tokens(form.places);
  for (Index i = 0; i < form.places; ++i) tokens[i] = static_cast<Token>((i * i + i / 2) % TinyDecoder::vocabulary);
  const NdArray row{{1, form.places}, {tokens.begin(), tokens.end()}};
  const std::vector<double> logits = run_forward(model, {{row}})[0][0].values;

  const RunSettings settings{.threads = 2};
  const NextToken next = next_token_with_caches(model, decoder, settings, {.most = form.places, .first = 4});
  for (Index length = prompt; length <= form.places; ++length) {
    CAPTURE(prompt, length);
    const auto expected = std::span(logits).subspan((length - 1) * TinyDecoder::vocabulary, TinyDecoder::vocabulary);
    CHECK(expected[next(std::span(tokens).first(length))] > std::ranges::max(expected) - 1e-4);
  }
}

}  // namespace

TEST_CASE("caches that grow give the whole sequence's best tokens, in every form of decoder") {
  using Mask = TinyDecoder::Mask;
  using Sharing = TinyDecoder::Sharing;
  check_next_tokens({}, 1);
  check_next_tokens({}, 24);
  check_next_tokens({.places = 40}, 6);
  check_next_tokens({.mask = Mask::Bool, .writes_in_composite = true}, 5);
  check_next_tokens({.has_places_first = true, .spells_softmax_out = true}, 10);
  check_next_tokens({.mask = Mask::FromPosition, .has_places_first = true}, 7);
  check_next_tokens({.sharing = Sharing::BroadcastsKeys, .window = 3}, 7);
  check_next_tokens({.sharing = Sharing::GathersKeys}, 7);
}

TEST_CASE("a decoder whose mask closes nothing gives no answer") {
  const Model model = TinyDecoder{.mask = GENERATE(TinyDecoder::Mask::AddedBool, TinyDecoder::Mask::None)}.build();
  const Decoder decoder = find_decoder(model).value();
  const RunSettings settings;
  CHECK_THROWS_WITH(next_token_with_caches(model, decoder, settings, {.most = 8}), Catch::Contains("no mask closes"));
}

TEST_CASE("a step neither copies its caches nor pays for places that it does not need") {
  const Model model = TinyDecoder{.places = 4096}.build();
  const Decoder decoder = find_decoder(model).value();
  DecodeStep step = lower_decode_step(model, decoder, 128);
  CHECK(step.places == 128);
  emit_output(step.forward.graph.value(step.forward.outputs[decoder.logits_output]), 0);
  const Program program = make_program(std::move(step.forward.graph), {.backend = cpu::backend()});
  const Index cache = program.graph[step.caches[0]].count();
  CHECK(cache == 128 * TinyDecoder::key_heads * TinyDecoder::head_size);
  for (const NodeId id : program.sections().forward) CHECK(program.graph[id].count() < cache);
}

TEST_CASE("the best token is the first of equals, and none is picked from logits that are not numbers") {
  const std::vector<float> logits{0, std::numeric_limits<float>::quiet_NaN(), 1, -2, 5, 5};
  const BestToken first(3, 0), second(3, 1);
  first.write(0, 0, logits);
  second.write(0, 0, logits);
  CHECK_THROWS_AS(first.token(), Error);
  CHECK(second.token() == 1);
}

}  // namespace circlet::test
