#include "data/text/token_places.h"

#include <algorithm>

namespace circlet {

TokenPlaces::Place TokenPlaces::find_from_start(std::size_t offset) const {
  const std::vector<Token> alone = tokenizer_.encode(text_.substr(0, offset), false);
  return {offset, static_cast<std::size_t>(std::ranges::mismatch(alone, tokens_).in1 - alone.begin()), alone.size()};
}

// A tokenizer treats a text's start specially, so the stretch that is tokenized starts one place further back, and its
// tokens are lined up with the whole text's at the last place.
std::optional<TokenPlaces::Place> TokenPlaces::find_from_last(std::size_t offset) const {
  constexpr std::size_t most_cut_tokens =
      8;  // that a place within a word changes; more mean that the two are out of line
  const auto stretch_to = [&](std::size_t end) {
    return tokenizer_.encode(text_.substr(earlier_.offset, end - earlier_.offset), false);
  };
  const std::vector<Token> stretch = stretch_to(offset);
  const std::size_t known = stretch_to(last_.offset).size(), unsettled = last_.alone - last_.shared;
  if (known < unsettled || known - unsettled > stretch.size()) return std::nullopt;
  const auto fresh = std::span(stretch).subspan(known - unsettled);
  const auto shared =
      static_cast<std::size_t>(std::ranges::mismatch(fresh, tokens_.subspan(last_.shared)).in1 - fresh.begin());
  if (shared == 0 || fresh.size() - shared > most_cut_tokens) return std::nullopt;
  return Place{offset, last_.shared + shared, last_.shared + fresh.size()};
}

std::size_t TokenPlaces::tokens_before(std::size_t offset) {
  if (offset == text_.size()) return tokens_.size();
  if (offset == last_.offset) return last_.shared;
  const bool goes_on = offset > last_.offset;
  const std::optional<Place> near = goes_on && earlier_.offset > 0 ? find_from_last(offset) : std::nullopt;
  earlier_ = goes_on ? last_ : Place{};
  last_ = near ? *near : find_from_start(offset);
  return last_.shared;
}

}  // namespace circlet
