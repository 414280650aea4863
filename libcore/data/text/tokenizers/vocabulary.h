// Tokens and their texts, in a few flat arrays: a quarter of a million take some megabytes.
#pragma once

#include "data/text/tokenizer.h"

namespace circlet::tokenizers {

// Many short strings in one.
class StringList {
 public:
  void add(std::string_view text) {
    bytes_ += text;
    bounds_.push_back(static_cast<std::uint32_t>(bytes_.size()));
  }
  std::size_t size() const { return bounds_.size() - 1; }
  std::string_view operator[](std::size_t i) const {
    return std::string_view(bytes_).substr(bounds_[i], bounds_[i + 1] - bounds_[i]);
  }

 private:
  std::string bytes_;
  std::vector<std::uint32_t> bounds_{0};
};

class Vocabulary {
 public:
  // A token for each text.
  Vocabulary(StringList texts, std::vector<Token> tokens);

  std::optional<Token> find(std::string_view text) const;
  std::optional<std::string_view> text_of(Token token) const;

 private:
  // The one that holds the text, or the free one where it would go.
  std::size_t slot_of(std::string_view text) const;

  StringList texts_;
  std::vector<Token> tokens_;
  std::vector<std::int32_t> by_hash_, by_token_;  // indexes of the two above; -1 for none
};

}  // namespace circlet::tokenizers
