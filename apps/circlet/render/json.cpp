#include "render/json.h"

#include <nlohmann/json.hpp>

namespace circlet::app {

Json::Json(double value) : text_(nlohmann::json(value).dump()) {}

Json::Json(std::string_view value)
    : text_(nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)) {}

Json Json::object(std::initializer_list<Member> members) {
  Json json;
  json.text_ = "{}";
  for (const Member& member : members) json.add(member.key, member.value);
  return json;
}

void Json::add(std::string_view key, const Json& value) {
  if (value.text_.empty()) return;
  text_.pop_back();
  // With room for a document's line break, which would otherwise copy it all.
  text_.reserve(text_.size() + key.size() + value.text_.size() + std::string_view(",\"\":}\n").size());
  text_.append(text_.size() == 1 ? "\"" : ",\"").append(key).append("\":").append(value.text_).append("}");
}

Json document_object(std::initializer_list<Json::Member> members) {
  Json json = Json::object({{"schema_version", 1}});
  for (const Json::Member& member : members) json.add(member.key, member.value);
  return json;
}

std::string document(std::initializer_list<Json::Member> members) { return document_object(members).text_ + "\n"; }

}  // namespace circlet::app
