// A FlatBuffer of schema/metadata.fbs as a tree that can be edited and written back.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/bytes.h"

namespace circlet {

struct TableTree {
  // A field with one table, or with a union's, is a list of one.
  using Tables = std::vector<TableTree>;
  using Value = std::variant<std::int64_t, float, std::string, std::vector<std::int64_t>, std::vector<float>,
                             std::vector<std::string>, Tables>;
  struct Field;

  std::string_view type;
  std::vector<Field> fields;  // those that are present

  // Adds the field, empty, if it is absent. That moves this table's other values, but no table in them.
  template <class T>
  T& edit(std::string_view name);
  Tables& tables(std::string_view name);
  // T{} if the field is absent.
  template <class T>
  const T& get(std::string_view name) const;
};

struct TableTree::Field {
  std::string_view name;
  Value value;
};

template <class T>
T& TableTree::edit(std::string_view name) {
  for (Field& field : fields) {
    if (field.name == name) return std::get<T>(field.value);
  }
  Field& added = fields.emplace_back();
  added.name = name;
  return added.value.emplace<T>();
}

template <class T>
const T& TableTree::get(std::string_view name) const {
  static const T absent{};
  for (const Field& field : fields) {
    if (field.name == name) return std::get<T>(field.value);
  }
  return absent;
}

// The number of a member of one of the schema's enums.
std::int64_t enum_value(std::string_view type, std::string_view member);

// A metadata entry's bytes, ready for a WireFile. Throws unless they have this identifier, which may be empty.
Bytes nested_flatbuffer(const Bytes& bytes, std::string_view identifier);

struct ParsedTree {
  TableTree root;
  std::vector<std::string> unknown_parts;  // what the tree lacks, because the schema does
};

// Throws Error at damage.
ParsedTree parse_tree(const Bytes& bytes, std::string_view root_type, std::string_view identifier);
Bytes serialize_tree(const TableTree& root, const char* identifier);

}  // namespace circlet
