// Reads a FlatBuffer's fields by name, verifying each piece as it is reached. Every call may throw Error.
#pragma once

#include <flatbuffers/table.h>

#include <optional>
#include <set>
#include <string>
#include <type_traits>
#include <vector>

#include "format/flatbuffer/schema.h"

namespace circlet {

// What the readers of one file's tables share.
struct WireFile {
  explicit WireFile(const Bytes& file);

  Bytes bytes;
  flatbuffers::Verifier verifier;
  // Many offsets may point at one table or vector, so the file's size does not bound the work of reading it. These do.
  std::int64_t bytes_left;
  std::int64_t tables_left;
  std::uint64_t end = 0;  // of everything read so far
  std::set<std::string> unknown_parts;
};

class TableReader {
 public:
  static TableReader root(WireFile& file, const schema::Table& type);

  const schema::Table& type() const { return *type_; }
  // False also for a field that this dialect lacks.
  bool has(std::string_view name) const;

  std::int64_t integer(std::string_view name) const;
  bool flag(std::string_view name) const { return integer(name) != 0; }
  // An enum whose unknown values cannot be kept, and so count as unknown parts.
  std::int64_t choice(std::string_view name) const;
  float real(std::string_view name) const;
  std::string text(std::string_view name) const;
  std::vector<std::string> texts(std::string_view name) const;
  std::vector<float> reals(std::string_view name) const;
  std::vector<std::int64_t> integers(std::string_view name) const;
  template <class T>
  std::vector<T> integers_as(std::string_view name) const {
    const std::vector<std::int64_t> values = integers(name);
    return {values.begin(), values.end()};
  }

  // Neither copies: a byte vector, and the piece of the file that a pair of fields marks.
  Bytes bytes(std::string_view name) const;
  Bytes bytes_at(std::string_view offset_name, std::string_view size_name) const;

  std::optional<TableReader> table(std::string_view name) const;
  // The table in a union, read as if its tag were `tag`.
  std::optional<TableReader> member(std::string_view name, std::int64_t tag) const;
  std::optional<TableReader> member(std::string_view name) const { return member(name, tag_of(name)); }
  std::int64_t tag_of(std::string_view name) const;

  // read(table) of each table in a vector.
  template <class Read>
  auto each(std::string_view name, Read read) const {
    const schema::Field& field = type_->at(name);
    const Elements offsets = table_offsets(field);
    std::vector<std::invoke_result_t<Read, TableReader>> results;
    results.reserve(offsets.count);
    for (std::size_t i = 0; i < offsets.count; ++i) {
      results.push_back(read(TableReader(*file_, *field.table, follow(field, offsets.start + 4 * i))));
    }
    return results;
  }

 private:
  struct Elements {
    std::size_t start = 0, count = 0;
  };

  TableReader(WireFile& file, const schema::Table& type, std::size_t position);

  const flatbuffers::Table& wire() const;
  std::size_t position_of(const schema::Field& field) const;  // 0 if absent
  std::size_t follow(const schema::Field& field, std::size_t position) const;
  Elements elements(const schema::Field& field) const;
  Elements elements_at(const schema::Field& field, std::size_t position, bool is_string) const;
  std::string copy_text(Elements letters) const;
  Elements table_offsets(const schema::Field& field) const;
  template <class T>
  T number(const schema::Field& field) const;
  template <class T>
  std::vector<T> numbers(const schema::Field& field) const;
  void note_unknown_slots(int slot_count) const;
  [[noreturn]] void damaged(const schema::Field& field) const;

  WireFile* file_;
  const schema::Table* type_;
  std::size_t position_;
};

}  // namespace circlet
