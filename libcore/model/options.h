// Operators' options.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace circlet {

// An operator's options table, with the names that the schema gives it. One form serves every table.
struct Options {
  using Value = std::variant<bool, std::int64_t, double, std::string, std::vector<std::int64_t>, std::vector<double>>;

  struct Field {
    std::string_view name;  // names point at static storage
    Value value;
    std::string_view label;  // an enum value's name, "RELU"
  };

  std::string_view table;  // "Conv2DOptions"; empty if the operator has none
  // As read from a file: every scalar, with the schema's default where it is absent, and each vector that is there.
  std::vector<Field> fields;

  const Value* find(std::string_view name) const;

  // An absent field gives 0, false or nothing. Enums are integers.
  std::int64_t integer(std::string_view name, std::int64_t absent = 0) const;
  bool flag(std::string_view name) const { return integer(name) != 0; }
  double real(std::string_view name) const;
  std::vector<std::int64_t> integers(std::string_view name) const;
};

}  // namespace circlet
