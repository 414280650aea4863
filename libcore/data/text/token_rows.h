// Texts and chats as tokens: the rows of a JSONL file, and a prompt.
#pragma once

#include <functional>

#include "base/diagnostic.h"
#include "data/text/tokenizer.h"
#include "io/byte_source.h"

namespace circlet {

struct TokenRow {
  Index line = 0;  // in its file, from 1
  std::vector<Token> tokens;
  std::vector<bool> counts;  // for each token, whether it is to be learned; never the first
};

struct TokenLimits {
  Index context = 0;     // longer rows are cut, with one warning for the file
  Index vocabulary = 0;  // the model's: a token beyond it is an error
};

// Hands over the rows in the file's order, on the caller's thread. Each has a token that counts, and there is at least
// one. Errors name the file and the line. `warn` may be null.
void read_token_rows(const ByteSource& file, const std::string& path, const TextCodec& codec, const TokenLimits& limits,
                     int threads, const Warn& warn, const std::function<void(TokenRow)>& take);

// As a user's message that awaits its answer, if the codec has a template and the prompt is not raw. Not cut.
std::vector<Token> prompt_tokens(const TextCodec& codec, const std::string& prompt, bool is_raw, Index vocabulary);

}  // namespace circlet
