// Builds a .litertlm file by the numbers of its slots, without circlet's schema.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <cstring>
#include <string>
#include <vector>

namespace circlet::test {

struct SectionSpec {
  std::uint8_t type = 0;
  std::string bytes;
  std::string model_type;  // none if empty
};

// The header also has a field that circlet does not know, which holds "kept".
inline std::string bundle_of(const std::vector<SectionSpec>& sections) {
  using Table = flatbuffers::Offset<flatbuffers::Table>;
  constexpr std::size_t block = 16384, preamble = 32;
  const auto slot = [](int number) { return static_cast<flatbuffers::voffset_t>(4 + 2 * number); };
  flatbuffers::FlatBufferBuilder builder;
  const auto table_of = [&](auto only_field) {
    const auto start = builder.StartTable();
    builder.AddOffset(slot(0), only_field);
    return Table(builder.EndTable(start));
  };
  const auto pair_of = [&](const std::string& key, const std::string& text) {
    const auto name = builder.CreateString(key);
    const Table value = table_of(builder.CreateString(text));
    const auto start = builder.StartTable();
    builder.AddOffset(slot(0), name);
    builder.AddElement<std::uint8_t>(slot(1), 9, 0);
    builder.AddOffset(slot(2), value);
    return Table(builder.EndTable(start));
  };

  std::string file(block, '\0');
  std::vector<Table> tables;
  for (const SectionSpec& section : sections) {
    std::vector<Table> pairs;
    if (!section.model_type.empty()) pairs.push_back(pair_of("model_type", section.model_type));
    const auto listed = builder.CreateVector(pairs);
    file.resize((file.size() + block - 1) / block * block);
    const auto start = builder.StartTable();
    builder.AddOffset(slot(0), listed);
    builder.AddElement<std::uint64_t>(slot(1), file.size(), 0);
    builder.AddElement<std::uint64_t>(slot(2), file.size() + section.bytes.size(), 0);
    builder.AddElement<std::uint8_t>(slot(3), section.type, 0);
    tables.emplace_back(builder.EndTable(start));
    file += section.bytes;
  }
  const Table about = table_of(builder.CreateVector(std::vector{pair_of("uuid", "0")}));
  const Table all = table_of(builder.CreateVector(tables));
  const auto unknown = builder.CreateString("kept");
  const auto start = builder.StartTable();
  builder.AddOffset(slot(0), about);
  builder.AddOffset(slot(1), all);
  builder.AddOffset(slot(2), unknown);
  builder.Finish(Table(builder.EndTable(start)));

  const std::uint64_t header_end = preamble + builder.GetSize();
  file.replace(0, 9, "LITERTLM\1");
  std::memcpy(&file[preamble - sizeof header_end], &header_end, sizeof header_end);
  std::memcpy(&file[preamble], builder.GetBufferPointer(), builder.GetSize());
  return file;
}

}  // namespace circlet::test
