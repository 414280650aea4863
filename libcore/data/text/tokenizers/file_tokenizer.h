// The tokenizers that files describe: tokenizer.json, and SentencePiece's model.
#pragma once

#include "data/text/tokenizers/added_tokens.h"
#include "data/text/tokenizers/tokenizer_limits.h"

namespace circlet::tokenizers {

// Puts `source` ahead of any error's message.
template <class Work>
auto naming(const std::string& source, const Work& work) try {
  return work();
} catch (const Error& error) {
  throw Error(error.code(), compose("{}: {}", source, error.message()));
}

class FileTokenizer : public Tokenizer {
 public:
  // Before any decoder.
  virtual std::optional<std::string> text_of(Token token) const = 0;
  virtual std::optional<Token> find(std::string_view text) const = 0;
  // Only SentencePiece's files say which they are.
  virtual std::optional<Token> start_token() const { return std::nullopt; }
  virtual std::optional<Token> end_token() const { return std::nullopt; }
};

// What the files around a tokenizer add to it.
struct TokenizerOptions {
  std::string source;              // what the errors of encode() and decode() call it
  std::vector<AddedToken> listed;  // only add to those of its own file
  std::vector<AddedToken> added;   // also replace them, if they have a number
  bool adds_start = true;          // for SentencePiece; a tokenizer.json says so itself
};

std::shared_ptr<const FileTokenizer> read_json_tokenizer(std::string_view text, const TokenizerOptions& options);
std::shared_ptr<const FileTokenizer> read_sentencepiece(std::string_view model, const TokenizerOptions& options);

}  // namespace circlet::tokenizers
