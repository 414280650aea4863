#include "backends/c/spelling.h"

#include <fmt/format.h>

namespace circlet::c {

std::string_view type_name(TensorType type) {
  switch (type) {
    case TensorType::Float32: return "float";
    case TensorType::Float64: return "double";
    case TensorType::Int8: return "int8_t";
    case TensorType::Int16: return "int16_t";
    case TensorType::Int32: return "int32_t";
    case TensorType::Int64: return "int64_t";
    case TensorType::Float16:
    case TensorType::BFloat16:
    case TensorType::UInt16: return "uint16_t";
    case TensorType::UInt32: return "uint32_t";
    case TensorType::UInt64: return "uint64_t";
    default: return "uint8_t";
  }
}

std::string comment_text(std::string_view text) {
  std::string safe;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at], before = at > 0 ? text[at - 1] : ' ',
               after = at + 1 < text.size() ? text[at + 1] : ' ';
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_harmful = byte < ' ' || byte > '~' || letter == '\\' || (letter == '?' && before == '?') ||
                            (letter == '*' && (before == '/' || after == '/'));
    safe += is_harmful ? fmt::format("%{:02X}", byte) : std::string(1, letter);
  }
  return safe;
}

std::string identifier_from(std::string_view stem) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  std::string name;
  for (const char letter : stem) {
    if (is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z')) {
      name += letter;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  if (name.empty()) return "model";
  return is_digit(name[0]) ? "model_" + name : name;
}

std::string in_capitals(std::string identifier) {
  for (char& letter : identifier) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return identifier;
}

}  // namespace circlet::c
