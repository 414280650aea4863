// Fields that the steps of several stages have.
#pragma once

#include "data/text/tokenizers/json_file.h"
#include "data/text/tokenizers/pattern.h"
#include "data/text/tokenizers/tokenizer_limits.h"

namespace circlet::tokenizers {

[[noreturn]] inline void refuse_step(const char* stage, const Json& step) {
  fail(Code::BadTokenizer, "circlet lacks the {} '{}'", stage, text_field(step, "type"));
}

inline Pattern pattern_field(const Json& step) {
  const Json& pattern = field(step, "pattern");
  return pattern.contains("Regex") ? regular_pattern(text_field(pattern, "Regex"))
                                   : literal_pattern(text_field(pattern, "String"));
}

// What a step puts into texts.
inline std::string inserted_field(const Json& step, const char* key) {
  std::string text = text_field(step, key);
  if (text.size() > most_inserted_bytes)
    fail(Code::LimitExceeded, "a step's '{}' has more than {} bytes", key, most_inserted_bytes);
  return text;
}

// Where Metaspace puts a mark ahead of a piece.
enum class Prepending { Always, First, Never };

inline Prepending prepending_field(const Json& step) {
  const std::string scheme = text_field(step, "prepend_scheme", "always");
  if (scheme == "never" || !flag_field(step, "add_prefix_space", true)) return Prepending::Never;
  if (scheme == "first") return Prepending::First;
  if (scheme != "always") fail(Code::BadTokenizer, "circlet lacks the prepend_scheme '{}'", scheme);
  return Prepending::Always;
}

}  // namespace circlet::tokenizers
