// An input is a chat template. It renders a chat, and the answers must lie within the text.
#include <cstdlib>

#include "data/text/jsonl_row.h"
#include "harness.h"

namespace circlet::fuzz {

void read_input(const Bytes& input) {
  static const Chat chat =
      std::get<Chat>(parse_jsonl_row(R"({"tools": [{"name": "add", "least": -1.5, "all": [true, null]}],
      "messages": [{"role": "system", "content": " Be brief.\n"}, {"role": "user", "content": "Café 😀?"},
                   {"role": "assistant", "content": "<think>Hm</think> Yes"}, {"role": "user", "content": ""},
                   {"role": "assistant", "content": "No"}]})"));
  TextCodec codec;
  codec.chat_template = std::string(reinterpret_cast<const char*>(input.data()), input.size());
  codec.start_text = "<s>";
  codec.end_text = "</s>";
  const ChatTemplate form(codec, std::tm{});
  jinja::Budget budget;
  budget.step(jinja::most_steps - 200'000);  // endless templates would take all the fuzzer's time
  const std::string text = form.render(chat, false, budget);
  for (const std::size_t index : {2, 4}) {
    const TextRange answer = form.find_answer(chat, index, text, budget);
    if (answer.begin > answer.end || answer.end > text.size()) std::abort();
  }
}

}  // namespace circlet::fuzz
