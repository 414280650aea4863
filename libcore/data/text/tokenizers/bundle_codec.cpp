// The tokenizer, the template and the tokens that a .litertlm file holds.
#include <algorithm>

#include "base/as_characters.h"
#include "base/byte_order_mark.h"
#include "data/text/tokenizers/codec_sources.h"
#include "data/text/tokenizers/file_tokenizer.h"

namespace circlet::tokenizers {
namespace {

std::string jinja_string(std::string_view text) {
  std::string literal = "'";
  for (const char c : text) {
    if (c == '\\' || c == '\'' || c == '\n' || c == '\r') literal += '\\';
    literal += c == '\n' ? 'n' : c == '\r' ? 'r' : c;
  }
  return literal + "'";
}

// LiteRT-LM feeds the start token ahead of the turns. Here it is left out where they begin with it themselves.
std::string template_of(std::span<const TurnAffixes> turns, std::string_view start_text) {
  const bool spells_start =
      std::ranges::any_of(turns, [&](const TurnAffixes& turn) { return turn.prefix.starts_with(start_text); });
  std::string text = spells_start ? "" : "{{ bos_token }}";
  std::string answer_prefix;
  text += "{% for message in messages %}";
  for (const TurnAffixes& turn : turns) {
    text += fmt::format("{{% {} message['role'] == {} %}}{{{{ {} + message['content'] + {} }}}}",
                        &turn == turns.data() ? "if" : "elif", jinja_string(turn.role), jinja_string(turn.prefix),
                        jinja_string(turn.suffix));
    if (turn.role == "assistant") answer_prefix = turn.prefix;
  }
  return text + "{% else %}{{ raise_exception('the model has no turn for the role ' + message['role']) }}{% endif %}" +
         "{% endfor %}{% if add_generation_prompt %}{{ " + jinja_string(answer_prefix) + " }}{% endif %}";
}

// The stops come in no fixed order, so they are sorted. Those given as text count only if none has a number.
std::vector<Token> end_tokens_of(std::span<const BundleToken> stops, const FileTokenizer& tokenizer) {
  std::vector<Token> numbered, spelled;
  for (const BundleToken& stop : stops) {
    if (stop.ids.size() == 1 && stop.ids[0] >= 0) numbered.push_back(stop.ids[0]);
    if (const std::optional<Token> token = stop.ids.empty() ? tokenizer.find(stop.text) : std::nullopt)
      spelled.push_back(*token);
  }
  std::vector<Token> ends = numbered.empty() ? std::move(spelled) : std::move(numbered);
  std::ranges::sort(ends);
  ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
  if (const std::optional<Token> own = tokenizer.end_token(); own && ends.empty()) ends.push_back(*own);
  return ends;
}

std::string start_text_of(const std::optional<BundleToken>& start, const FileTokenizer& tokenizer) {
  if (start && start->ids.empty()) return start->text;
  std::string text;
  if (start) {
    for (const Token token : start->ids) text += tokenizer.text_of(token).value_or("");
  } else if (const std::optional<Token> own = tokenizer.start_token()) {
    text = tokenizer.text_of(*own).value_or("");
  }
  return text;
}

}  // namespace

TextCodec codec_of_bundle(const BundleText& bundle) {
  if (bundle.tokenizer_json.empty() && bundle.sentencepiece.empty())
    fail(Code::BadTokenizer, "the .litertlm file holds no tokenizer; name one with @tokenizer");
  TokenizerOptions options;
  options.source = "the tokenizer in the .litertlm file";
  const std::shared_ptr<const FileTokenizer> tokenizer = naming(options.source, [&] {
    if (std::max(bundle.tokenizer_json.size(), bundle.sentencepiece.size()) > most_file_bytes)
      fail(Code::LimitExceeded, "it has more than {} MiB", most_file_bytes >> 20);
    if (bundle.tokenizer_json.empty()) return read_sentencepiece(as_characters(bundle.sentencepiece), options);
    return read_json_tokenizer(without_byte_order_mark(as_characters(bundle.tokenizer_json)), options);
  });
  TextCodec codec{.tokenizer = tokenizer,
                  .source = options.source,
                  .chat_template = bundle.chat_template,
                  .start_text = start_text_of(bundle.start, *tokenizer),
                  .end_text = {},
                  .end_tokens = end_tokens_of(bundle.stops, *tokenizer)};
  if (codec.end_tokens.empty())
    fail(Code::BadTokenizer, "the .litertlm file names no end token; give @tokenizer the model's folder");
  codec.end_text = tokenizer->text_of(codec.end_tokens[0]).value_or("");
  if (!codec.chat_template && !bundle.turns.empty()) codec.chat_template = template_of(bundle.turns, codec.start_text);
  return codec;
}

}  // namespace circlet::tokenizers
