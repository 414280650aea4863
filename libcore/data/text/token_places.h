// Finds which of a text's tokens lie before a place in the text, from a tokenizer that tells no places.
#pragma once

#include "data/text/tokenizer.h"

namespace circlet {

class TokenPlaces {
 public:
  // `tokens` are those of `text`, without a frame. All three outlive this.
  TokenPlaces(const Tokenizer& tokenizer, std::string_view text, std::span<const Token> tokens)
      : tokenizer_(tokenizer), text_(text), tokens_(tokens) {}

  // How many tokens the text shares with its first `offset` bytes, so a token across that place comes after it.
  // Rising offsets take time in proportion to the text, however many they are.
  std::size_t tokens_before(std::size_t offset);

 private:
  struct Place {
    std::size_t offset = 0;
    std::size_t shared = 0;
    std::size_t alone = 0;  // the tokens of the text up to here, by itself
  };
  std::optional<Place> find_from_last(std::size_t offset) const;
  Place find_from_start(std::size_t offset) const;

  const Tokenizer& tokenizer_;
  std::string_view text_;
  std::span<const Token> tokens_;
  Place earlier_, last_;
};

}  // namespace circlet
