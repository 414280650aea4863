// The sentencepiece library, loaded when a model of its kind is opened.
#pragma once

#include "data/text/tokenizer.h"

namespace sentencepiece {
class SentencePieceProcessor;
}

namespace circlet::tokenizers {

class SentencePieceModel {
 public:
  // Throws if the bytes are no model.
  explicit SentencePieceModel(std::string_view bytes);

  Token size() const;
  const std::string& piece(Token token) const;
  // A control token or the unknown one, which the library does not look for in a text.
  bool is_special(Token token) const;
  std::optional<Token> find(std::string_view text) const;
  std::optional<Token> start_token() const;
  std::optional<Token> end_token() const;
  std::vector<Token> encode(std::string_view text) const;

 private:
  std::shared_ptr<sentencepiece::SentencePieceProcessor> processor_;
};

}  // namespace circlet::tokenizers
