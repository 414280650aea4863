// The tables of schema/*.fbs as plain data, which drives both reading and writing. Names point at static storage.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/model.h"

namespace circlet::schema {

inline constexpr std::size_t data_alignment = 16;

struct Table;

// Also a union, whose members are its tables.
struct Enum {
  struct Member {
    std::string_view name;
    std::int64_t value = 0;
    const Table* table = nullptr;
  };
  std::vector<Member> members;

  const Member* find(std::string_view name) const;
  const Member* find(std::int64_t value) const;
};

enum class Kind { Number, String, Table, Union };

struct Field {
  std::string_view name;
  int slot = 0;  // a union's tag is in the slot before
  Kind kind = Kind::Number;
  bool is_vector = false;
  TensorType number_type = TensorType::UInt32;  // that of an offset, for the other kinds
  std::int64_t default_value = 0;               // floats have no default but 0
  bool retired = false;
  const Enum* choices = nullptr;
  const Table* table = nullptr;

  int element_bytes() const { return bits_per_element(number_type) / 8; }
};

struct Table {
  std::string_view name;
  std::vector<Field> fields;  // by slot

  int slot_count() const { return fields.empty() ? 0 : fields.back().slot + 1; }
  const Field* find(std::string_view field_name) const;
  const Field& at(std::string_view field_name) const;
};

struct Schema {
  const char* identifier = nullptr;
  std::unordered_map<std::string_view, Table> tables;
  std::unordered_map<std::string_view, Enum> enums;
};

// Both dialects use circle's names.
const Schema& of(Format format);

// The tables that are nested in metadata entries.
const Schema& of_metadata();

}  // namespace circlet::schema
