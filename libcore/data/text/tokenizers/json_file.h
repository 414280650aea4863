// The JSON files of a tokenizer, and their fields. A field that is null counts as absent.
#pragma once

#include <nlohmann/json.hpp>

#include "data/text/tokenizers/vocabulary.h"

namespace circlet::tokenizers {

using Json = nlohmann::json;

// As a tree, the vocabulary and the merges would take ten times the memory, so `root` has them empty.
struct JsonFile {
  Json root = Json::object();
  StringList texts;  // of model.vocab
  std::vector<Token> tokens;
  StringList merges;  // of model.merges, two strings each
};

JsonFile parse_json_file(std::string_view text);

const Json* find_field(const Json& object, const char* key);

// These throw if the field has another type, or is absent and has no default.
const Json& field(const Json& object, const char* key);
std::string text_field(const Json& object, const char* key, const char* absent = nullptr);
bool flag_field(const Json& object, const char* key, bool absent);
std::span<const Json> list_field(const Json& object, const char* key);  // empty if absent

Token as_token(const Json& number);

// The steps of a stage such as "normalizer", with each Sequence replaced by those in its `list`.
std::vector<const Json*> steps_of(const Json& root, const char* stage, const char* list);

}  // namespace circlet::tokenizers
