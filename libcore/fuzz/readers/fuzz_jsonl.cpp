// An input is a JSONL file of texts and chats.
#include "data/text/token_rows.h"
#include "harness.h"

namespace circlet::fuzz {
namespace {

class ByteTokenizer final : public Tokenizer {
 public:
  std::vector<Token> encode(std::string_view text, bool /*frames*/) const override {
    return {text.begin(), text.end()};
  }
  std::string decode(std::span<const Token> tokens) const override { return {tokens.begin(), tokens.end()}; }
};

}  // namespace

void read_input(const Bytes& input) {
  TextCodec codec;
  codec.tokenizer = std::make_shared<ByteTokenizer>();
  codec.chat_template =
      "{{ tools or '' }}{% for m in messages %}{{ m.role }}: {{ m.content | trim }}"
      "{{ m | tojson if loop.last and m.tool_calls }};{% endfor %}{{ 'assistant:' if add_generation_prompt else '.' }}";
  codec.end_tokens = {0};
  read_token_rows(*in_memory(input), "rows.jsonl", codec, {.context = 100, .vocabulary = 256}, 1, ignore_warning,
                  [](const TokenRow&) {});
}

}  // namespace circlet::fuzz
