// Tokens such as <|im_end|>, which are cut out of a text before the rest is split.
#pragma once

#include <bitset>
#include <functional>
#include <map>

#include "data/text/tokenizer.h"

namespace circlet::tokenizers {

struct AddedToken {
  std::string text;
  std::optional<Token> token;  // a configuration may only name it
  bool is_single_word = false, strips_left = false, strips_right = false;
  bool is_normalized = false;  // looked for after the normalizer, and not before
};

// One for each text, and a later one wins unless it has no number. A number that `find` knows wins over all.
std::vector<AddedToken> settled(std::vector<AddedToken> tokens,
                                const std::function<std::optional<Token>(std::string_view)>& find);

// Of those that have a number.
std::map<Token, std::string> texts_by_token(std::span<const AddedToken> tokens);

class AddedTokenCutter {
 public:
  using EncodeBetween = std::function<void(std::string_view between, bool is_at_start)>;

  explicit AddedTokenCutter(std::vector<AddedToken> tokens = {});

  // Appends the added tokens, the leftmost and longest first, and leaves the text between them to `encode`.
  void cut(std::string_view text, std::vector<Token>& tokens, const EncodeBetween& encode) const;

 private:
  const AddedToken* longest_at_start(std::string_view text) const;

  std::vector<AddedToken> tokens_;  // by text
  std::bitset<256> first_bytes_;
};

}  // namespace circlet::tokenizers
