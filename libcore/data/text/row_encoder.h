// From a line of JSONL to its tokens and those of them that count.
#pragma once

#include <mutex>

#include "data/text/chat_template.h"
#include "data/text/token_rows.h"

namespace circlet {

struct EncodedRow {
  TokenRow row;            // may have no token that counts
  std::size_t length = 0;  // before it was cut
};

// Safe to use from several threads at once.
class RowEncoder {
 public:
  RowEncoder(const TextCodec& codec, const TokenLimits& limits) : codec_(codec), limits_(limits) {}

  // Throws Error, without the file and the line.
  EncodedRow encode(std::string_view line) const;

 private:
  TokenRow encode_text(const std::string& text) const;
  TokenRow encode_chat(const Chat& chat) const;
  const ChatTemplate& chat_template() const;

  const TextCodec& codec_;
  TokenLimits limits_;
  mutable std::mutex mutex_;
  mutable std::optional<ChatTemplate> template_;  // parsed for the first chat, since texts need none that works
};

void require_in_vocabulary(std::span<const Token> tokens, const TextCodec& codec, Index vocabulary);

}  // namespace circlet
