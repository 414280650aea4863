#include "data/text/jinja/printing.h"

#include <algorithm>
#include <cmath>

#include "data/text/jinja/characters.h"

namespace circlet::jinja {
namespace {

std::string float_text(double number) {
  std::string text = fmt::format("{}", number);
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

// Writes Python's repr(), or JSON if it has a style.
class LiteralWriter {
 public:
  LiteralWriter(std::string& out, const JsonStyle* json, Budget& budget) : out_(out), json_(json), budget_(budget) {}

  void write(const Value& value) {
    const List* list = value.list();
    if (value.as<None>()) {
      add(json_ ? "null" : "None");
    } else if (const bool* truth = value.as<bool>()) {
      add(json_ ? (*truth ? "true" : "false") : (*truth ? "True" : "False"));
    } else if (const Integer* whole = value.as<Integer>()) {
      add(std::to_string(*whole));
    } else if (const double* real = value.as<double>()) {
      if (!std::isfinite(*real)) refuse("printing a float that is not finite is not supported");
      add(float_text(*real));
    } else if (value.string()) {
      write_string(*value.string());
    } else if (list && (list->kind == ListKind::List || list->kind == ListKind::Tuple)) {
      write_list(*list);
    } else if (value.dict()) {
      write_dict(*value.dict());
    } else {
      value.require_defined();
      refuse("printing {} is not supported", value.type_name());
    }
  }

 private:
  void add(std::string_view text) {
    budget_.step();
    budget_.make(text.size());
    out_ += text;
  }

  std::string escaped(std::string_view character, std::string_view quote) const {
    const std::int32_t code = code_point(character);
    if (character == quote || code == '\\') return fmt::format("\\{}", character);
    const std::string_view named = json_ ? "\n\r\t\b\f" : "\n\r\t";
    if (const std::size_t at = named.find(character); at != std::string_view::npos) return {'\\', "nrtbf"[at]};
    const bool is_plain = json_ ? code >= 0x20 && (code < 0x7f || !json_->is_ascii) : is_printable(character);
    if (is_plain) return std::string(character);
    if (!json_ && code < 0x100) return fmt::format("\\x{:02x}", code);
    if (code < 0x10000) return fmt::format("\\u{:04x}", code);
    if (!json_) return fmt::format("\\U{:08x}", code);
    return fmt::format("\\u{:04x}\\u{:04x}", 0xd800 + ((code - 0x10000) >> 10), 0xdc00 + (code & 0x3ff));
  }

  void write_string(std::string_view text) {
    const auto has = [&](char mark) { return text.find(mark) != std::string_view::npos; };
    const std::string_view quote = json_ || (has('\'') && !has('"')) ? "\"" : "'";
    add(quote);
    while (!text.empty()) add(escaped(take_character(text), quote));
    add(quote);
  }

  void break_line() {
    if (!json_ || !json_->indent) return;
    add("\n");
    for (int i = 0; i < level_; ++i) add(*json_->indent);
  }

  void write_each(std::size_t count, const auto& write_one) {
    ++level_;
    for (std::size_t i = 0; i < count; ++i) {
      if (i > 0) add(json_ ? std::string_view(json_->comma) : ", ");
      break_line();
      write_one(i);
    }
    --level_;
    if (count > 0) break_line();
  }

  void write_list(const List& list) {
    const bool is_tuple = !json_ && list.kind == ListKind::Tuple;
    add(is_tuple ? "(" : "[");
    write_each(list.items.size(), [&](std::size_t i) { write(list.items[i]); });
    add(!is_tuple ? "]" : list.items.size() == 1 ? ",)" : ")");
  }

  void write_dict(const Dict& dict) {
    std::vector<const std::pair<std::string, Value>*> entries;
    entries.reserve(dict.entries().size());
    for (const auto& entry : dict.entries()) entries.push_back(&entry);
    if (json_ && json_->sorts_keys) std::ranges::sort(entries, [](auto* a, auto* b) { return a->first < b->first; });
    add("{");
    write_each(entries.size(), [&](std::size_t i) {
      write_string(entries[i]->first);
      add(json_ ? std::string_view(json_->colon) : ": ");
      write(entries[i]->second);
    });
    add("}");
  }

  std::string& out_;
  const JsonStyle* json_;
  Budget& budget_;
  int level_ = 0;
};

}  // namespace

void print(const Value& value, std::string& out, Budget& budget) {
  if (const std::string* text = value.string()) {
    budget.make(text->size());
    out += *text;
  } else if (!value.as<Undefined>()) {
    LiteralWriter(out, nullptr, budget).write(value);
  }
}

std::string printed(const Value& value, Budget& budget) {
  std::string text;
  print(value, text, budget);
  return text;
}

std::string json_text(const Value& value, const JsonStyle& style, Budget& budget) {
  std::string text;
  LiteralWriter(text, &style, budget).write(value);
  return text;
}

}  // namespace circlet::jinja
