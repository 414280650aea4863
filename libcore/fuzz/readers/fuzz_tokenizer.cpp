// An input is a tokenizer.json or a SentencePiece model, and also a text for it.
#include "data/text/tokenizers/file_tokenizer.h"
#include "harness.h"

namespace circlet::fuzz {

void read_input(const Bytes& input) {
  const std::string_view content(reinterpret_cast<const char*>(input.data()), input.size());
  const auto tokenizer =
      (content.starts_with('{') ? tokenizers::read_json_tokenizer : tokenizers::read_sentencepiece)(content, {});
  attempt([&] { tokenizer->decode(std::vector<Token>{-1, 0, 7, 6, 3, 1 << 30}); });
  for (const std::string_view text : {std::string_view("<s> ab  <l> cc <r>\n\te\u0301 11 한'B<end>"), content})
    attempt([&] { tokenizer->decode(tokenizer->encode(text, true)); });
}

}  // namespace circlet::fuzz
