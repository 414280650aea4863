// Builds a FlatBuffer's tables by field name. Bulk data stays out of the builder: it is streamed behind the tables,
// and the fields that point at it are patched.
#pragma once

#include <flatbuffers/flatbuffer_builder.h>

#include <span>
#include <string_view>
#include <vector>

#include "format/flatbuffer/schema.h"

namespace circlet {

using TableOffset = flatbuffers::Offset<void>;

struct Blob {
  Bytes data;
  bool by_offset = false;                // or else as a vector
  flatbuffers::uoffset_t reference = 0;  // where its field is, counted from the end of the tables
};

// What the writers of one file's tables share.
struct WireDraft {
  const schema::Schema& schema;
  flatbuffers::FlatBufferBuilder builder;
  std::vector<Blob> blobs;
};

// Fields wait for finish(), so the writers of a table and of its children may be open together.
class TableWriter {
 public:
  TableWriter(WireDraft& draft, std::string_view table) : draft_(draft), type_(draft.schema.tables.at(table)) {}

  const schema::Table& type() const { return type_; }

  void integer(std::string_view name, std::int64_t value);
  void real(std::string_view name, float value);
  void text(std::string_view name, std::string_view value);
  void texts(std::string_view name, const std::vector<std::string>& values);
  void reals(std::string_view name, std::span<const float> values);
  void integers(std::string_view name, std::span<const std::int64_t> values);
  template <class T>
  void integers(std::string_view name, const std::vector<T>& values) {
    const std::vector<std::int64_t> wide(values.begin(), values.end());
    integers(name, std::span(wide));
  }

  // `name` is a byte vector, or the number that takes the data's offset in the file.
  void blob(std::string_view name, const Bytes& data);

  void table(std::string_view name, TableOffset child);
  void member(std::string_view name, std::string_view child_type, TableOffset child);

  // A vector of write(item) for each item.
  template <class T, class Write>
  void each(std::string_view name, const std::vector<T>& items, Write write) {
    std::vector<TableOffset> children;
    children.reserve(items.size());
    for (const T& item : items) children.push_back(write(item));
    table(name, draft_.builder.CreateVector(children).Union());
  }

  TableOffset finish();

 private:
  struct Pending {
    int slot = 0;
    int bytes = sizeof(flatbuffers::uoffset_t);
    std::uint64_t bits = 0;
    TableOffset child;
    int blob = -1;
  };

  template <class T>
  void numbers(std::string_view name, std::span<const T> values);
  void push(const Pending& field);

  WireDraft& draft_;
  const schema::Table& type_;
  std::vector<Pending> pending_;
};

}  // namespace circlet
