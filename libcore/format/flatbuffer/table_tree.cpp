#include "format/flatbuffer/table_tree.h"

#include "base/as_characters.h"
#include "base/diagnostic.h"
#include "format/flatbuffer/table_reader.h"
#include "format/flatbuffer/table_writer.h"

namespace circlet {
namespace {

TableTree read_tree(const TableReader& table);

TableTree::Value read_tree_value(const TableReader& table, const schema::Field& field) {
  const std::string_view name = field.name;
  if (field.kind == schema::Kind::String) {
    if (field.is_vector) return table.texts(name);
    return table.text(name);
  }
  if (field.kind == schema::Kind::Number && is_float(field.number_type)) {
    if (field.is_vector) return table.reals(name);
    return table.real(name);
  }
  if (field.kind == schema::Kind::Number) {
    if (field.is_vector) return table.integers(name);
    return table.integer(name);
  }
  if (field.is_vector) return table.each(name, read_tree);
  const std::optional<TableReader> child = field.kind == schema::Kind::Union ? table.member(name) : table.table(name);
  return child ? TableTree::Tables{read_tree(*child)} : TableTree::Tables{};
}

// No table of the schema can hold itself, so the schema bounds the depth.
TableTree read_tree(const TableReader& table) {
  TableTree tree{table.type().name};
  const std::vector<schema::Field>& fields = table.type().fields;
  for (std::size_t slot = 0; slot < fields.size(); ++slot) {
    const schema::Field& field = fields[slot];
    const bool is_tag = slot + 1 < fields.size() && fields[slot + 1].kind == schema::Kind::Union;
    if (!is_tag && table.has(field.name)) tree.fields.push_back({field.name, read_tree_value(table, field)});
  }
  return tree;
}

TableOffset write_tree(const TableTree& tree, WireDraft& draft);

struct TreeValueWriter {
  WireDraft& draft;
  TableWriter& table;
  std::string_view name;

  void operator()(std::int64_t value) const { table.integer(name, value); }
  void operator()(float value) const { table.real(name, value); }
  void operator()(const std::string& value) const { table.text(name, value); }
  void operator()(const std::vector<std::int64_t>& values) const { table.integers(name, values); }
  void operator()(const std::vector<float>& values) const { table.reals(name, values); }
  void operator()(const std::vector<std::string>& values) const { table.texts(name, values); }
  void operator()(const TableTree::Tables& children) const {
    if (children.empty()) return;
    const schema::Field& field = table.type().at(name);
    const auto write = [&](const TableTree& child) { return write_tree(child, draft); };
    if (field.is_vector) return table.each(name, children, write);
    if (field.kind == schema::Kind::Union) return table.member(name, children[0].type, write(children[0]));
    table.table(name, write(children[0]));
  }
};

TableOffset write_tree(const TableTree& tree, WireDraft& draft) {
  TableWriter table(draft, tree.type);
  for (const TableTree::Field& field : tree.fields) std::visit(TreeValueWriter{draft, table, field.name}, field.value);
  return table.finish();
}

}  // namespace

TableTree::Tables& TableTree::tables(std::string_view name) { return edit<Tables>(name); }

std::int64_t enum_value(std::string_view type, std::string_view member) {
  return schema::of_metadata().enums.at(type).find(member)->value;
}

Bytes nested_flatbuffer(const Bytes& bytes, std::string_view identifier) {
  constexpr std::size_t word = sizeof(flatbuffers::uoffset_t);
  if (bytes.size() < 2 * word) fail(Code::CorruptFile, "expected at least 8 bytes, found {}", bytes.size());
  const std::string_view found = as_characters(bytes).substr(word, word);
  if (!found.starts_with(identifier)) fail(Code::CorruptFile, "expected the identifier {}", identifier);
  // The verifier checks alignment from the buffer's start, which the outer file may have put anywhere.
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(bytes.data()) % word == 0;
  return is_aligned ? bytes : Bytes(std::vector(bytes.span().begin(), bytes.span().end()));
}

ParsedTree parse_tree(const Bytes& bytes, std::string_view root_type, std::string_view identifier) {
  WireFile file(nested_flatbuffer(bytes, identifier));
  TableTree root = read_tree(TableReader::root(file, schema::of_metadata().tables.at(root_type)));
  return {std::move(root), {file.unknown_parts.begin(), file.unknown_parts.end()}};
}

Bytes serialize_tree(const TableTree& root, const char* identifier) {
  WireDraft draft{schema::of_metadata(), flatbuffers::FlatBufferBuilder()};
  draft.builder.Finish(write_tree(root, draft), identifier);
  const std::uint8_t* start = draft.builder.GetBufferPointer();
  return Bytes(std::vector(start, start + draft.builder.GetSize()));
}

}  // namespace circlet
