#include "backends/c/routines.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/diagnostic.h"
#include "embedded/portable_routines.h"

namespace circlet::c {
namespace {

std::string_view leading_word(std::string_view text) {
  return text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"));
}

// Empty unless the line opens a definition.
std::string_view name_opened_by(std::string_view line) {
  if (!line.starts_with("/* ")) return {};
  const std::string_view name = leading_word(line.substr(3)), rest = line.substr(3 + name.size());
  return rest.starts_with(": ") || rest.starts_with(":\n") ? name : std::string_view{};
}

// Those outside comments, but for the members of structs.
std::vector<std::string_view> words_of_code(std::string_view code) {
  std::vector<std::string_view> words;
  for (std::size_t at = 0; at < code.size();) {
    const std::string_view before = code.substr(0, at), rest = code.substr(at), word = leading_word(rest);
    if (rest.starts_with("/*") || rest.starts_with("//")) {
      at = code.find(rest[1] == '*' ? "*/" : "\n", at + 2);
      continue;
    }
    if (!word.empty() && !before.ends_with('.') && !before.ends_with("->")) words.push_back(word);
    at += std::max<std::size_t>(word.size(), 1);
  }
  return words;
}

using RoutineLibrary = std::map<std::string_view, std::string_view>;  // by name

// A form feed ends each file. Throws at a name that is defined twice.
RoutineLibrary parse_routines(std::string_view text) {
  RoutineLibrary library;
  std::string_view* open = nullptr;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find_first_of("\n\f"), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    if (const std::string_view name = name_opened_by(line); !name.empty()) {
      const auto [entry, is_new] = library.try_emplace(name, line.substr(0, 0));
      if (!is_new) fail(Code::Internal, "the C routine {} is defined twice", name);
      open = &entry->second;
    }
    const bool ends_file = line.ends_with('\f');
    if (open != nullptr) *open = {open->data(), open->size() + line.size() - (ends_file ? 1 : 0)};
    if (ends_file) open = nullptr;
  }
  return library;
}

const RoutineLibrary& portable_routines() {
  static const RoutineLibrary library = parse_routines(embedded::portable_routines);
  return library;
}

}  // namespace

void UsedRoutines::add(std::string_view name) {
  const RoutineLibrary& library = portable_routines();
  const auto found = library.find(name);
  if (found == library.end()) fail(Code::Internal, "there is no C routine {}", name);
  if (!added_.insert(found->first).second) return;
  const std::string_view definition = found->second;
  for (const std::string_view word : words_of_code(definition)) {
    if (library.contains(word)) add(word);
  }
  text_ += definition.substr(0, definition.find_last_not_of('\n') + 1);
  text_ += "\n\n";
}

}  // namespace circlet::c
