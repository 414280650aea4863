#include "format/metadata/packed_settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <optional>

#include "format/zip/zip_files.h"

namespace circlet {
namespace {

// Takes the string at the start of `rest`, which either kind of quote encloses.
std::optional<std::string> take_quoted(std::string_view& rest, bool is_json) {
  std::string plain;
  std::size_t end = 1;
  for (; end < rest.size() && rest[end] != rest[0]; ++end) {
    if (rest[end] == '\\' && end + 1 < rest.size()) ++end;
    plain += rest[end];
  }
  if (end >= rest.size()) return std::nullopt;
  const std::string_view literal = rest.substr(0, end + 1);
  rest.remove_prefix(literal.size());
  if (!is_json) return plain;
  const nlohmann::json decoded = nlohmann::json::parse(literal, nullptr, /*allow_exceptions=*/false);
  return decoded.is_string() ? std::optional(decoded.get<std::string>()) : std::nullopt;
}

void skip_any_of(std::string_view& rest, std::string_view characters) {
  rest.remove_prefix(std::min(rest.find_first_not_of(characters), rest.size()));
}

std::optional<PackedSettings> parse_settings(const std::string& file, std::string_view text) {
  constexpr std::string_view json_key = "\"names\":", dict_key = "'names':", spaces = " \t\r\n";
  const std::size_t key = std::min(text.find(json_key), text.find(dict_key));
  if (!text.starts_with('{') || key == std::string_view::npos) return std::nullopt;
  std::string_view rest = text.substr(key + json_key.size());
  skip_any_of(rest, spaces);
  if (!rest.starts_with('{') && !rest.starts_with('[')) return std::nullopt;
  PackedSettings settings{.file = file,
                          .before_names = std::string(text.substr(0, text.size() - rest.size())),
                          .is_json = text[key] == '"',
                          .is_numbered = rest[0] == '{'};
  rest.remove_prefix(1);
  std::vector<std::pair<std::size_t, std::string>> by_number;
  for (skip_any_of(rest, spaces); !rest.starts_with(settings.is_numbered ? '}' : ']'); skip_any_of(rest, ", \t\r\n")) {
    std::size_t number = by_number.size();
    if (settings.is_numbered) {
      skip_any_of(rest, "\"'");
      if (std::from_chars(rest.data(), rest.data() + rest.size(), number).ec != std::errc{}) return std::nullopt;
      skip_any_of(rest, "0123456789");
      skip_any_of(rest, "\"'");
      skip_any_of(rest, ": \t\r\n");
    }
    auto name = rest.starts_with('"') || rest.starts_with('\'') ? take_quoted(rest, settings.is_json) : std::nullopt;
    if (!name) return std::nullopt;
    by_number.emplace_back(number, std::move(*name));
  }
  std::ranges::sort(by_number);
  for (auto& [number, name] : by_number) settings.class_names.push_back(std::move(name));
  settings.after_names = rest.substr(1);
  return settings;
}

std::string quoted_name(const std::string& name, bool is_json) {
  if (is_json) return nlohmann::json(name).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  std::string literal = "'";
  for (const char c : name) {
    if (c == '\'' || c == '\\') literal += '\\';
    literal += c;
  }
  return literal + "'";
}

}  // namespace

std::vector<PackedSettings> find_packed_settings(const Bytes& zip) {
  constexpr std::size_t most_files = 16, most_bytes = std::size_t{2} << 20;
  std::vector<PackedSettings> found;
  std::size_t files = 0;
  for (const ZipListing::File& file : list_zip(zip).files) {
    const bool is_text = file.name.ends_with(".json") || file.name.ends_with(".txt");
    if (!is_text || file.bytes > most_bytes || ++files > most_files) continue;
    const ZipLines text = std::move(read_zip_lines(zip, {file.name}, most_bytes)[0]);
    if (!text.complete) continue;
    auto settings = parse_settings(file.name, fmt::format("{}", fmt::join(text.lines, "\n")));
    if (settings) found.push_back(std::move(*settings));
  }
  return found;
}

ZipMember with_class_names(const PackedSettings& settings, const std::vector<std::string>& names) {
  std::string text = settings.before_names + (settings.is_numbered ? '{' : '[');
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0) text += ", ";
    if (settings.is_numbered) text += settings.is_json ? fmt::format("\"{}\": ", i) : fmt::format("{}: ", i);
    text += quoted_name(names[i], settings.is_json);
  }
  text += (settings.is_numbered ? '}' : ']') + settings.after_names;
  return {settings.file, {Bytes(std::vector(text.begin(), text.end()))}};
}

}  // namespace circlet
