#include "backends/c/flash.h"

#include <fmt/format.h>

#include "backends/c/site.h"
#include "backends/c/spelling.h"

namespace circlet::c {
namespace {

constexpr std::size_t table_columns = 120;

// The type whose literals spell the elements.
TensorType spelled_as(TensorType type) {
  if (type == TensorType::Float32 || type == TensorType::Int64) return type;
  if (type == TensorType::Float16 || type == TensorType::BFloat16) return TensorType::UInt16;
  const int bits = bits_per_element(type);
  return is_integer(type) && bits >= 8 && bits <= 32 ? type : TensorType::UInt8;
}

template <class T>
void append_elements(std::string& text, TensorType type, const std::byte* elements, Index count) {
  std::vector<T> values(count);
  decode(type, elements, std::span(values));
  std::size_t column = table_columns;
  for (const T value : values) {
    const std::string number = literal(value);
    if (column + number.size() + 2 > table_columns) {
      text += "\n ";
      column = 1;
    }
    text.append(" ").append(number).append(",");
    column += number.size() + 2;
  }
}

}  // namespace

std::string Flash::next_name(std::string_view role) const { return fmt::format("{}_no{}", role, names_.size()); }

std::string Flash::table(std::string_view role, TensorType type, std::span<const std::byte> elements,
                         std::string_view about) {
  type = spelled_as(type);
  const std::string content(reinterpret_cast<const char*>(elements.data()), elements.size());
  const auto [entry, is_new] = names_.try_emplace({std::string(type_name(type)), content});
  if (!is_new) return entry->second;

  const std::string name = next_name(role);
  const Index size = bits_per_element(type) / 8, count = std::ssize(elements) / size;
  const Index length = std::max<Index>(count, 1);  // C has no empty array
  // C99 aligns an array only through its neighbour in a union.
  const bool is_narrow = size < 4;
  if (!about.empty()) text_ += fmt::format("/* {} */\n", comment_text(about));
  text_ += is_narrow ? fmt::format("static const union {{ {} at[{}]; uint32_t aligned; }} {} = {{{{", type_name(type),
                                   length, name)
                     : fmt::format("static const {} {}[{}] = {{", type_name(type), name, length);
  if (count == 0) {
    text_ += "0";
  } else if (type == TensorType::Float32) {
    append_elements<float>(text_, type, elements.data(), count);
  } else {
    append_elements<Index>(text_, type, elements.data(), count);
  }
  text_ += is_narrow ? "\n}};\n" : "\n};\n";
  table_bytes_ += (length * size + 3) / 4 * 4;
  return entry->second = is_narrow ? name + ".at" : name;
}

std::string Flash::record(std::string_view type, const std::string& initializer) {
  const auto [entry, is_new] = names_.try_emplace({std::string(type), initializer});
  if (!is_new) return entry->second;
  const std::string name = next_name(type);
  text_ += fmt::format("static const {} {} = {};\n", type, name, initializer);
  return entry->second = "(&" + name + ")";
}

}  // namespace circlet::c
