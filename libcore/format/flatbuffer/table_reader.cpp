#include "format/flatbuffer/table_reader.h"

#include <algorithm>

#include "base/as_characters.h"
#include "base/diagnostic.h"
#include "base/limits.h"

namespace circlet {
namespace {

using flatbuffers::ReadScalar;
using flatbuffers::uoffset_t;
using flatbuffers::voffset_t;

// Tables lie in the first 2 GB. Only buffers stored by offset go further.
std::size_t table_region(const Bytes& file) {
  return std::min<std::size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
}

const std::uint8_t* address(const Bytes& file, std::size_t position) {
  return reinterpret_cast<const std::uint8_t*>(file.data()) + position;
}

voffset_t vtable_entry(int slot) { return (slot + 2) * sizeof(voffset_t); }

void spend_bytes(WireFile& file, std::size_t count) {
  file.bytes_left -= count;
  if (file.bytes_left >= 0) return;
  fail(Code::CorruptFile, "the file is damaged: its tables overlap, and describe far more than its {} bytes can hold",
       file.bytes.size());
}

void spend_tables(WireFile& file, std::size_t count) {
  spend_bytes(file, count * 2 * sizeof(uoffset_t));  // the least that a table and the offset to it take
  file.tables_left -= count;
  if (file.tables_left >= 0) return;
  fail(Code::LimitExceeded, "the file has more than {} tables (tensors, operators, buffers and their parts)",
       limits::file_tables);
}

}  // namespace

WireFile::WireFile(const Bytes& file)
    : bytes(file),
      verifier(address(file, 0), table_region(file), /*max_depth=*/1, /*max_tables=*/UINT32_MAX),
      bytes_left(2 * table_region(file) + (1 << 20)),
      tables_left(limits::file_tables) {}

TableReader TableReader::root(WireFile& file, const schema::Table& type) {
  return {file, type, ReadScalar<uoffset_t>(file.bytes.data())};
}

TableReader::TableReader(WireFile& file, const schema::Table& type, std::size_t position)
    : file_(&file), type_(&type), position_(position) {
  if (position == 0 || position >= file.bytes.size() ||
      !file.verifier.VerifyTableStart(address(file.bytes, position))) {
    fail(Code::CorruptFile, "the file is cut short or damaged: expected a {} table at byte {} of its {} bytes",
         type.name, position, file.bytes.size());
  }
  file.verifier.EndTable();
  file.end = std::max<std::uint64_t>(file.end, position);
  note_unknown_slots(ReadScalar<voffset_t>(wire().GetVTable()) / int{sizeof(voffset_t)} - 2);
}

const flatbuffers::Table& TableReader::wire() const {
  return *reinterpret_cast<const flatbuffers::Table*>(address(file_->bytes, position_));
}

void TableReader::note_unknown_slots(int slot_count) const {
  for (int slot = type_->slot_count(); slot < slot_count; ++slot) {
    spend_bytes(*file_, sizeof(voffset_t));
    if (!wire().CheckField(vtable_entry(slot))) continue;
    file_->unknown_parts.insert(fmt::format("field {} of {}", slot, type_->name));
    return;
  }
}

void TableReader::damaged(const schema::Field& field) const {
  fail(Code::CorruptFile, "the file is cut short or damaged: '{}' of the {} at byte {} does not fit in its {} bytes",
       field.name, type_->name, position_, file_->bytes.size());
}

std::size_t TableReader::position_of(const schema::Field& field) const {
  const voffset_t offset = wire().GetOptionalFieldOffset(vtable_entry(field.slot));
  if (offset == 0) return 0;
  const std::size_t size = field.is_vector ? sizeof(uoffset_t) : field.element_bytes();
  if (!file_->verifier.VerifyFieldStruct(address(file_->bytes, position_), offset, size, size)) damaged(field);
  return position_ + offset;
}

std::size_t TableReader::follow(const schema::Field& field, std::size_t position) const {
  const uoffset_t offset = file_->verifier.VerifyOffset(position);
  if (offset == 0) damaged(field);
  return position + offset;
}

TableReader::Elements TableReader::elements(const schema::Field& field) const {
  const std::size_t position = position_of(field);
  if (position == 0) return {};
  return elements_at(field, position, field.kind == schema::Kind::String && !field.is_vector);
}

TableReader::Elements TableReader::elements_at(const schema::Field& field, std::size_t position, bool is_string) const {
  const std::size_t vector = follow(field, position);
  const std::uint8_t* start = address(file_->bytes, vector);
  const std::size_t size = is_string ? 1 : field.element_bytes();
  if (is_string ? !file_->verifier.VerifyString(reinterpret_cast<const flatbuffers::String*>(start))
                : !file_->verifier.VerifyVectorOrString(start, size)) {
    damaged(field);
  }
  const Elements found{vector + sizeof(uoffset_t), ReadScalar<uoffset_t>(start)};
  file_->end = std::max<std::uint64_t>(file_->end, found.start + found.count * size);
  return found;
}

TableReader::Elements TableReader::table_offsets(const schema::Field& field) const {
  const Elements offsets = elements(field);
  spend_tables(*file_, offsets.count);
  return offsets;
}

template <class T>
T TableReader::number(const schema::Field& field) const {
  auto value = static_cast<T>(field.default_value);
  if (const std::size_t at = position_of(field)) decode(field.number_type, file_->bytes.data() + at, {&value, 1});
  return value;
}

template <class T>
std::vector<T> TableReader::numbers(const schema::Field& field) const {
  const auto [start, count] = elements(field);
  spend_bytes(*file_, count * field.element_bytes());
  std::vector<T> values(count);
  decode(field.number_type, file_->bytes.data() + start, values);
  return values;
}

bool TableReader::has(std::string_view name) const {
  const schema::Field* field = type_->find(name);
  return field != nullptr && position_of(*field) != 0;
}

std::int64_t TableReader::integer(std::string_view name) const { return number<std::int64_t>(type_->at(name)); }
float TableReader::real(std::string_view name) const { return number<float>(type_->at(name)); }
std::vector<float> TableReader::reals(std::string_view name) const { return numbers<float>(type_->at(name)); }

std::vector<std::int64_t> TableReader::integers(std::string_view name) const {
  return numbers<std::int64_t>(type_->at(name));
}

std::int64_t TableReader::choice(std::string_view name) const {
  const std::int64_t value = integer(name);
  if (type_->at(name).choices->find(value) == nullptr) {
    file_->unknown_parts.insert(fmt::format("value {} of {}.{}", value, type_->name, name));
  }
  return value;
}

std::string TableReader::copy_text(Elements letters) const {
  spend_bytes(*file_, letters.count);
  return std::string(as_characters(file_->bytes).substr(letters.start, letters.count));
}

std::string TableReader::text(std::string_view name) const { return copy_text(elements(type_->at(name))); }

std::vector<std::string> TableReader::texts(std::string_view name) const {
  const schema::Field& field = type_->at(name);
  const Elements offsets = table_offsets(field);
  std::vector<std::string> all(offsets.count);
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = copy_text(elements_at(field, offsets.start + 4 * i, true));
  return all;
}

Bytes TableReader::bytes(std::string_view name) const {
  const auto [start, count] = elements(type_->at(name));
  return count > 0 ? file_->bytes.slice(start, count) : Bytes{};
}

Bytes TableReader::bytes_at(std::string_view offset_name, std::string_view size_name) const {
  const std::uint64_t offset = integer(offset_name), size = integer(size_name), total = file_->bytes.size();
  if (offset > total || size > total - offset) {
    fail(Code::CorruptFile, "the file is cut short or damaged: a {} needs {} bytes from byte {}, but it ends at {}",
         type_->name, size, offset, total);
  }
  file_->end = std::max(file_->end, offset + size);
  return file_->bytes.slice(offset, size);
}

std::optional<TableReader> TableReader::table(std::string_view name) const {
  const schema::Field& field = type_->at(name);
  const std::size_t position = position_of(field);
  if (position == 0) return std::nullopt;
  spend_tables(*file_, 1);
  return TableReader(*file_, *field.table, follow(field, position));
}

std::int64_t TableReader::tag_of(std::string_view name) const {
  return number<std::int64_t>(type_->fields[type_->at(name).slot - 1]);
}

std::optional<TableReader> TableReader::member(std::string_view name, std::int64_t tag) const {
  const schema::Field& field = type_->at(name);
  const std::size_t position = position_of(field);
  if (tag == 0 || position == 0) return std::nullopt;
  spend_tables(*file_, 1);
  const std::size_t start = follow(field, position);
  if (const auto* known = field.choices->find(tag)) return TableReader(*file_, *known->table, start);
  file_->unknown_parts.insert(fmt::format("table {} of {}.{}", tag, type_->name, name));
  return std::nullopt;
}

}  // namespace circlet
