#include "data/text/tokenizers/vocabulary.h"

#include <bit>

namespace circlet::tokenizers {

Vocabulary::Vocabulary(StringList texts, std::vector<Token> tokens)
    : texts_(std::move(texts)), tokens_(std::move(tokens)), by_hash_(std::bit_ceil(2 * tokens_.size() + 1), -1) {
  for (std::int32_t i = 0; i < std::ssize(tokens_); ++i) {
    by_hash_[slot_of(texts_[i])] = i;
    if (tokens_[i] >= std::ssize(by_token_)) by_token_.resize(tokens_[i] + 1, -1);
    by_token_[tokens_[i]] = i;
  }
}

std::size_t Vocabulary::slot_of(std::string_view text) const {
  const std::size_t mask = by_hash_.size() - 1;
  std::size_t slot = std::hash<std::string_view>()(text) & mask;
  while (by_hash_[slot] >= 0 && texts_[by_hash_[slot]] != text) slot = (slot + 1) & mask;
  return slot;
}

std::optional<Token> Vocabulary::find(std::string_view text) const {
  const std::int32_t index = by_hash_[slot_of(text)];
  if (index < 0) return std::nullopt;
  return tokens_[index];
}

std::optional<std::string_view> Vocabulary::text_of(Token token) const {
  if (token < 0 || token >= std::ssize(by_token_) || by_token_[token] < 0) return std::nullopt;
  return texts_[by_token_[token]];
}

}  // namespace circlet::tokenizers
