// What a .litertlm file holds about text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace circlet {

// Given by its numbers, or else as text.
struct BundleToken {
  std::vector<std::int32_t> ids;
  std::string text;
};

// What stands around each message of a role.
struct TurnAffixes {
  std::string role;  // "user", "assistant" or "system"
  std::string prefix, suffix;
};

struct BundleText {
  Bytes tokenizer_json, sentencepiece;  // empty if absent; unpacked
  std::optional<BundleToken> start;
  std::vector<BundleToken> stops;
  std::optional<std::string> chat_template;
  std::vector<TurnAffixes> turns;  // for a file without a template
};

// Throws at a damaged section.
BundleText read_bundle_text(const Bytes& bundle);

}  // namespace circlet
