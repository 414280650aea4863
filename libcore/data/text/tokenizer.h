// Text to tokens and back, as transformers does it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/shape.h"

namespace circlet {

using Token = std::int32_t;

// Safe to use from several threads at once.
class Tokenizer {
 public:
  virtual ~Tokenizer() = default;

  // The text is valid UTF-8. `frames` adds what the tokenizer puts around a text, such as its start token.
  virtual std::vector<Token> encode(std::string_view text, bool frames) const = 0;
  // Tokens may end inside a character, so this need not be valid UTF-8. Further tokens only ever add to it.
  virtual std::string decode(std::span<const Token> tokens) const = 0;
};

// All that turns a language model's texts and chats into tokens.
struct TextCodec {
  std::shared_ptr<const Tokenizer> tokenizer;
  std::string source;  // what messages call it
  std::optional<std::string> chat_template;
  std::string start_text, end_text;  // a template's bos_token and eos_token; empty if there is none
  std::vector<Token> end_tokens;     // any of them ends an answer, and the first is put after a text
};

// From the path if there is one, else from a model's .litertlm. Throws if there is neither.
TextCodec open_text_codec(const std::optional<std::string>& path, const Bytes& bundle);

}  // namespace circlet
