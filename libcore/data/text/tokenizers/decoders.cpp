// The steps that turn tokens' texts back into the text.
#include <fmt/ranges.h>

#include "data/text/tokenizers/byte_spelling.h"
#include "data/text/tokenizers/step_fields.h"
#include "data/text/tokenizers/steps.h"

namespace circlet::tokenizers {
namespace {

using Texts = std::vector<std::string>;
using DecoderStep = std::function<void(Texts& texts)>;

std::string joined(const Texts& texts, std::string_view between = "") {
  return fmt::to_string(fmt::join(texts, between));
}

void fuse(Texts& texts) { texts = {joined(texts)}; }

void decode_byte_level(Texts& texts) {
  for (std::string& text : texts) text = bytes_behind_characters(text).value_or(text);
  fuse(texts);
}

void decode_fallback_bytes(Texts& texts) {
  for (std::string& text : texts)
    if (const std::optional<char> byte = byte_of_fallback_token(text)) text = *byte;
}

DecoderStep replacing(Pattern pattern, const std::string& in_first, const std::string& in_others) {
  return [pattern = std::move(pattern), in_first, in_others](Texts& texts) {
    for (std::size_t i = 0; i < texts.size(); ++i)
      texts[i] = with_replaced(texts[i], pattern, i == 0 ? in_first : in_others);
  };
}

DecoderStep stripping(const Json& step) {
  const Json& start = field(step, "start");
  if (!start.is_number_unsigned() || field(step, "stop") != 0)
    fail(Code::BadTokenizer, "circlet has the decoder 'Strip' only for a count of characters at the start");
  return [content = inserted_field(step, "content"), most = start.get<std::size_t>()](Texts& texts) {
    for (std::string& text : texts) {
      std::string_view rest = text;
      for (std::size_t i = 0; i < std::min(most, text.size()) && rest.starts_with(content); ++i)
        rest.remove_prefix(content.size());
      text.erase(0, text.size() - rest.size());
    }
  };
}

// Once bytes are decoded, a text may end inside a character, so no later step may read characters.
DecoderStep decoder_step(const Json& step, bool& has_bytes) {
  const std::string type = text_field(step, "type");
  if (has_bytes && (type == "ByteLevel" || (type == "Replace" && field(step, "pattern").contains("Regex"))))
    fail(Code::BadTokenizer, "circlet lacks the decoder '{}' after one that gives bytes", type);
  has_bytes = has_bytes || type == "ByteLevel" || type == "ByteFallback";
  if (type == "ByteLevel") return decode_byte_level;
  if (type == "ByteFallback") return decode_fallback_bytes;
  if (type == "Fuse") return fuse;
  if (type == "Strip") return stripping(step);
  if (type == "Replace") {
    const std::string content = inserted_field(step, "content");
    return replacing(pattern_field(step), content, content);
  }
  if (type == "Metaspace") {
    return replacing(literal_pattern(text_field(step, "replacement")),
                     prepending_field(step) == Prepending::Never ? " " : "", " ");
  }
  refuse_step("decoder", step);
}

std::size_t bytes_in(const Texts& texts) {
  std::size_t bytes = 0;
  for (const std::string& text : texts) bytes += text.size();
  return bytes;
}

}  // namespace

Detokenizer read_decoder(const Json& root) {
  if (find_field(root, "decoder") == nullptr) return [](const Texts& texts) { return joined(texts, " "); };
  std::vector<DecoderStep> steps;
  bool has_bytes = false;
  for (const Json* const step : steps_of(root, "decoder", "decoders")) steps.push_back(decoder_step(*step, has_bytes));
  return [steps = std::move(steps)](Texts texts) {
    const std::size_t bytes = bytes_in(texts);
    for (const DecoderStep& step : steps) {
      step(texts);
      check_growth(bytes, bytes_in(texts));
    }
    return joined(texts);
  };
}

}  // namespace circlet::tokenizers
