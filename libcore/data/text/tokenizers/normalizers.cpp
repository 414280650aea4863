// The steps that rewrite a text before it is split.
#include "data/text/tokenizers/step_fields.h"
#include "data/text/tokenizers/steps.h"
#include "data/text/tokenizers/unicode.h"

namespace circlet::tokenizers {
namespace {

Normalizer normalizer_step(const Json& step) {
  const std::string type = text_field(step, "type");
  if (type == "NFC" || type == "NFD" || type == "NFKC" || type == "NFKD") {
    const NormalForm form{.composes = type.back() == 'C', .is_compatible = type[2] == 'K'};
    return [form](std::string_view text) { return in_normal_form(text, form); };
  }
  if (type == "Replace") {
    return [pattern = pattern_field(step), content = inserted_field(step, "content")](std::string_view text) {
      return with_replaced(text, pattern, content);
    };
  }
  if (type == "Prepend") {
    return [start = inserted_field(step, "prepend")](std::string_view text) {
      return text.empty() ? std::string() : start + std::string(text);
    };
  }
  refuse_step("normalizer", step);
}

}  // namespace

Normalizer read_normalizer(const Json& root) {
  std::vector<Normalizer> steps;
  for (const Json* const step : steps_of(root, "normalizer", "normalizers")) steps.push_back(normalizer_step(*step));
  return [steps = std::move(steps)](std::string_view text) {
    std::string normal(text);
    for (const Normalizer& step : steps) {
      normal = step(normal);
      check_growth(text.size(), normal.size());
    }
    return normal;
  };
}

}  // namespace circlet::tokenizers
