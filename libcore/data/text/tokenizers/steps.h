// The stages of a tokenizer.json around its model. Each reader throws at a step that circlet lacks, and names it.
#pragma once

#include <functional>

#include "data/text/tokenizers/json_file.h"

namespace circlet::tokenizers {

using Normalizer = std::function<std::string(std::string_view text)>;
Normalizer read_normalizer(const Json& root);

// Never empty.
struct Piece {
  std::string text;
  bool is_at_start;  // of the whole text
};
using PreTokenizer = std::function<std::vector<Piece>(std::string_view text, bool is_at_start)>;
PreTokenizer read_pre_tokenizer(const Json& root);

// What the post-processor puts around a text.
struct Frame {
  std::vector<Token> before, after;
};
Frame read_frame(const Json& root);

// From the tokens' texts to bytes.
using Detokenizer = std::function<std::string(std::vector<std::string> texts)>;
Detokenizer read_decoder(const Json& root);

}  // namespace circlet::tokenizers
