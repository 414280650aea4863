#include "render/json.h"

#include <limits>
#include <nlohmann/json.hpp>

namespace circlet::app {

Json::Json(double value) : text_(nlohmann::json(value).dump()) {}

Json::Json(std::string_view value)
    : text_(nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)) {}

Json Json::or_null(std::optional<double> value) { return value.value_or(std::numeric_limits<double>::quiet_NaN()); }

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

void Json::add_escaped(std::string_view key, const Json& value) {
  const Json quoted(key);
  add(std::string_view(quoted.text_).substr(1, quoted.text_.size() - 2), value);
}

std::string Json::text_up_to(std::string_view key) const {
  return text_.substr(0, text_.size() - 1).append(text_ == "{}" ? "\"" : ",\"").append(key).append("\":");
}

Json document_object(std::initializer_list<Json::Member> members) {
  Json json = Json::object({{"schema_version", 1}});
  for (const Json::Member& member : members) json.add(member.key, member.value);
  return json;
}

std::string document(std::initializer_list<Json::Member> members) { return document_object(members).text_ + "\n"; }

}  // namespace circlet::app
