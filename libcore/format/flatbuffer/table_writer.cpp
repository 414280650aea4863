#include "format/flatbuffer/table_writer.h"

#include <algorithm>
#include <bit>

#include "base/diagnostic.h"

namespace circlet {

void TableWriter::integer(std::string_view name, std::int64_t value) {
  const schema::Field& field = type_.at(name);
  if (value == field.default_value && !field.retired) return;
  pending_.push_back({field.slot, field.element_bytes(), static_cast<std::uint64_t>(value)});
}

void TableWriter::real(std::string_view name, float value) {
  pending_.push_back({type_.at(name).slot, sizeof value, std::bit_cast<std::uint32_t>(value)});
}

void TableWriter::text(std::string_view name, std::string_view value) {
  table(name, draft_.builder.CreateString(value.data(), value.size()).Union());
}

void TableWriter::texts(std::string_view name, const std::vector<std::string>& values) {
  each(name, values, [&](const std::string& value) { return draft_.builder.CreateString(value).Union(); });
}

template <class T>
void TableWriter::numbers(std::string_view name, std::span<const T> values) {
  const schema::Field& field = type_.at(name);
  std::uint8_t* storage = nullptr;
  if (field.element_bytes() == 1) draft_.builder.ForceVectorAlignment(values.size(), 1, schema::data_alignment);
  const TableOffset vector = draft_.builder.CreateUninitializedVector(values.size(), field.element_bytes(), &storage);
  encode(field.number_type, values, reinterpret_cast<std::byte*>(storage));
  table(name, vector);
}

void TableWriter::reals(std::string_view name, std::span<const float> values) { numbers(name, values); }
void TableWriter::integers(std::string_view name, std::span<const std::int64_t> values) { numbers(name, values); }

void TableWriter::blob(std::string_view name, const Bytes& data) {
  const schema::Field& field = type_.at(name);
  Pending pending{.slot = field.slot, .blob = static_cast<int>(draft_.blobs.size())};
  if (!field.is_vector) pending.bytes = field.element_bytes();
  pending_.push_back(pending);
  draft_.blobs.push_back({data, !field.is_vector});
}

void TableWriter::table(std::string_view name, TableOffset child) {
  pending_.push_back({.slot = type_.at(name).slot, .child = child});
}

void TableWriter::member(std::string_view name, std::string_view child_type, TableOffset child) {
  const schema::Field& field = type_.at(name);
  const auto* tag = field.choices->find(child_type);
  if (tag == nullptr) fail(Code::Internal, "{}.{} cannot hold {}", type_.name, name, child_type);
  pending_.push_back({field.slot - 1, 1, static_cast<std::uint64_t>(tag->value)});
  table(name, child);
}

void TableWriter::push(const Pending& field) {
  flatbuffers::FlatBufferBuilder& builder = draft_.builder;
  const flatbuffers::voffset_t entry = flatbuffers::FieldIndexToOffset(field.slot);
  if (!field.child.IsNull()) return builder.AddOffset(entry, field.child);
  switch (field.bytes) {
    case 1: builder.AddElement<std::uint8_t>(entry, field.bits); break;
    case 2: builder.AddElement<std::uint16_t>(entry, field.bits); break;
    case 4: builder.AddElement<std::uint32_t>(entry, field.bits); break;
    default: builder.AddElement<std::uint64_t>(entry, field.bits);
  }
  if (field.blob >= 0) draft_.blobs[field.blob].reference = builder.GetSize();
}

TableOffset TableWriter::finish() {
  // Widest first, which needs the least padding.
  std::ranges::sort(pending_, {}, [](const Pending& field) { return std::pair(-field.bytes, field.slot); });
  const flatbuffers::uoffset_t start = draft_.builder.StartTable();
  for (const Pending& field : pending_) push(field);
  return draft_.builder.EndTable(start);
}

}  // namespace circlet
