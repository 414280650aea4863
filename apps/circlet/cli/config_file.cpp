#include "cli/config_file.h"

#include <toml++/toml.h>

#include <algorithm>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include "cli/spelling.h"
#include "io/mapped_file.h"
#include "term/text.h"

namespace circlet::app {
namespace {

// toml++ limits the nesting of values but not of keys, and overflows the stack on a long dotted one.
constexpr int most_key_parts = 8;

// The offset after the string that opens at `start`.
std::size_t end_of_string(std::string_view toml, std::size_t start) {
  const char quote = toml[start];
  const std::string triple(3, quote);
  const std::string mark = toml.substr(start).starts_with(triple) ? triple : std::string(1, quote);
  for (std::size_t at = start + mark.size(); at < toml.size(); ++at) {
    if (toml[at] == '\\' && quote == '"') {
      ++at;
    } else if (toml.substr(at).starts_with(mark)) {
      // A multi-line string's content may end in quotes.
      return mark == triple ? toml.find_first_not_of(quote, at) : at + 1;
    }
  }
  return std::string_view::npos;
}

// Where a key or a table's heading passes that many parts, as an offset into the text.
std::optional<std::size_t> find_deep_key(std::string_view toml) {
  int parts = 1;
  for (std::size_t at = 0; at < toml.size();) {
    const char letter = toml[at];
    if (letter == '.' && ++parts > most_key_parts) return at;
    if (letter == '=' || letter == ',' || letter == '\n') parts = 1;
    if (letter == '"' || letter == '\'') {
      at = end_of_string(toml, at);
    } else {
      at = letter == '#' ? toml.find('\n', at) : at + 1;
    }
  }
  return std::nullopt;
}

struct ConfigEntry {
  std::string key;
  const toml::node* value = nullptr;
  std::string place;
};

std::string place_of(const toml::source_region& source) {
  return fmt::format("{}:{}", *source.path, source.begin.line);
}

std::string_view numbered_line(std::string_view text, std::size_t number) {
  for (; number > 1 && text.find('\n') != std::string_view::npos; --number) text.remove_prefix(text.find('\n') + 1);
  return text.substr(0, text.find_first_of("\r\n"));
}

toml::table parse_toml(const std::string& path) {
  const Bytes bytes = map_file(path);
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (const auto at = find_deep_key(text)) {
    fail(Code::Usage, "{}:{}: expected a key such as lr or train.lr, found more than {} parts with dots between them",
         path, std::ranges::count(text.substr(0, *at), '\n') + 1, most_key_parts);
  }
  try {
    return toml::parse(text, path);
  } catch (const toml::parse_error& error) {
    const auto [line, column] = error.source().begin;
    const std::string lines[] = {fmt::format("{}:{}:{}: {}", path, line, column, error.description()),
                                 shorten(printable(numbered_line(text, line)), 100),
                                 R"(Expected TOML in UTF-8, with text in quotes: lr = 0.01, rescale = "1/255")"};
    fail_with_lines(Code::Usage, lines);
  }
}

// toml++ sorts a table by its keys.
std::vector<ConfigEntry> in_file_order(const toml::table& table) {
  std::vector<ConfigEntry> entries;
  for (const auto& [key, value] : table) entries.push_back({std::string(key.str()), &value, place_of(key.source())});
  std::ranges::stable_sort(entries, {}, [](const ConfigEntry& entry) { return entry.value->source().begin.line; });
  return entries;
}

// "batch-size", from "--batch-size" or "batch_size".
std::string plain_key(std::string word) {
  word.erase(0, word.find_first_not_of('-'));
  std::ranges::replace(word, '_', '-');
  return word;
}

[[noreturn]] void reject_key(const ConfigEntry& entry, std::span<const Command> commands, const Command& command) {
  const std::string key = plain_key(entry.key);
  if (key == "model") fail(Code::Usage, "{}: 'model' is no flag: give MODEL on the command line", entry.place);
  std::vector<std::string> known;
  if (entry.value->is_table()) {
    for (const Command& other : commands) known.push_back(other.name);
    fail(Code::Usage, "{}: the table [{}] is not named after a command ({}); other keys go above the first table",
         entry.place, entry.key, alternatives(known));
  }
  for (const FlagGroup& group : command.groups) {
    for (const Flag& flag : group.flags) {
      if (flag.set) known.push_back(plain_key(flag.name));
    }
  }
  const auto nearest = std::ranges::count(known, "no-" + key) > 0 ? "no-" + key : nearest_word(key, known);
  fail(Code::Usage, "{}: the key '{}' is no flag of {}{}", entry.place, entry.key, command.name,
       nearest ? fmt::format("; did you mean {}?", *nearest) : "");
}

[[noreturn]] void reject_type(const ConfigEntry& entry, const toml::node& found, std::string_view expected) {
  const char* kind = found.is_string()    ? "text"
                     : found.is_number()  ? "a number"
                     : found.is_boolean() ? "true or false"
                     : found.is_array()   ? "an array"
                     : found.is_table()   ? "a table"
                                          : "a date or time";
  fail(Code::Usage, "{}: {} expects {}, found {}", entry.place, entry.key, expected, kind);
}

std::string scalar_text(const ConfigEntry& entry, const Flag& flag, const toml::node& node) {
  if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (!node.is_string()) reject_type(entry, node, fmt::format("{} as a number or as text in quotes", flag.value_name));
  const std::string& text = node.as_string()->get();
  // The system would cut a path there, and so use another file.
  if (text.find('\0') != std::string::npos) fail(Code::Usage, "{}: {} holds a NUL character", entry.place, entry.key);
  return text;
}

// What the command line would give for one occurrence.
std::string occurrence_text(const ConfigEntry& entry, const Flag& flag, const toml::node& node) {
  if (!node.is_array() || !flag.takes_list()) return scalar_text(entry, flag, node);
  std::vector<std::string> items;
  for (const toml::node& item : *node.as_array()) items.push_back(scalar_text(entry, flag, item));
  return join(items, ",");
}

std::vector<std::string> occurrences_of(const ConfigEntry& entry, const Flag& flag) {
  const toml::node& node = *entry.value;
  if (flag.is_switch()) {
    if (!node.is_boolean()) reject_type(entry, node, "true or false, without quotes");
    return std::vector<std::string>(node.as_boolean()->get() ? 1 : 0);
  }
  std::vector<std::string> values;
  const toml::array* array = node.as_array();
  if (node.is_table() && flag.takes_name()) {
    for (const ConfigEntry& named : in_file_order(*node.as_table())) {
      values.push_back(named.key + "=" + occurrence_text(entry, flag, *named.value));
    }
  } else if (array && (array->empty() || (flag.repeats() && !(flag.takes_list() && array->front().is_number())))) {
    for (const toml::node& item : *array) values.push_back(occurrence_text(entry, flag, item));
  } else {
    values.push_back(occurrence_text(entry, flag, node));
  }
  return values;
}

// Adds one table's entries, which replace those of an earlier table.
void add_entries(const std::vector<ConfigEntry>& entries, const Command& command, Config& config) {
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    const Flag* flag = flag_for_key({&command, 1}, entry->key);
    if (flag->name == "--config") fail(Code::Usage, "{}: a config file cannot name another", entry->place);
    const auto is_same = [&](const ConfigEntry& other) { return plain_key(other.key) == plain_key(entry->key); };
    if (const auto twin = std::find_if(entries.begin(), entry, is_same); twin != entry) {
      fail(Code::Usage, "{}: '{}' repeats '{}' of {}", entry->place, entry->key, twin->key, twin->place);
    }
    std::erase_if(config.assignments, [&](const Assignment& earlier) { return earlier.flag == flag; });
    for (const std::string& value : occurrences_of(*entry, *flag)) {
      config.assignments.push_back({flag, flag->canonical(value), entry->place, entry->key});
    }
  }
}

}  // namespace

const Flag* flag_for_key(std::span<const Command> commands, const std::string& key) {
  for (const Command& command : commands) {
    for (const FlagGroup& group : command.groups) {
      for (const Flag& flag : group.flags) {
        if (flag.set && plain_key(flag.name) == plain_key(key)) return &flag;
      }
    }
  }
  return nullptr;
}

Config read_config(const std::string& path, std::span<const Command> commands, const Command& command) {
  const toml::table file = parse_toml(path);
  Config config;
  std::vector<ConfigEntry> shared, own;
  for (const ConfigEntry& entry : in_file_order(file)) {
    const auto owner = std::ranges::find(commands, plain_key(entry.key), &Command::name);
    if (owner != commands.end() && entry.value->is_table()) {
      for (const ConfigEntry& inner : in_file_order(*entry.value->as_table())) {
        if (!flag_for_key({&*owner, 1}, inner.key)) reject_key(inner, commands, *owner);
        if (owner->name == command.name) own.push_back(inner);
      }
      if (owner->name != command.name) config.unused.push_back("[" + entry.key + "]");
      continue;
    }
    // A heading such as [data] or [optimizer] is no value of that flag.
    const Flag* flag = flag_for_key(commands, entry.key);
    if (!flag || (entry.value->is_table() && !flag->takes_name() && flag->name != "-o")) {
      reject_key(entry, commands, command);
    }
    if (flag_for_key({&command, 1}, entry.key)) {
      shared.push_back(entry);
    } else {
      config.unused.push_back(entry.key);
    }
  }
  add_entries(shared, command, config);
  add_entries(own, command, config);
  return config;
}

}  // namespace circlet::app
