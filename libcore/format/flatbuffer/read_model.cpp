#include <algorithm>
#include <cstring>

#include "base/as_characters.h"
#include "base/diagnostic.h"
#include "format/bundle/bundle.h"
#include "format/flatbuffer/external_weights.h"
#include "format/flatbuffer/model_file.h"
#include "format/flatbuffer/nnpackage.h"
#include "format/flatbuffer/operator_names.h"
#include "format/flatbuffer/table_reader.h"
#include "format/zip/appended_zip.h"
#include "io/mapped_file.h"
#include "io/paths.h"

namespace circlet {
namespace {

Format identify(const Bytes& file) {
  if (file.size() < 8) fail(Code::NotAModel, "expected a circle or tflite model, found only {} bytes", file.size());
  for (const Format format : {Format::Circle, Format::Tflite}) {
    if (std::memcmp(file.data() + 4, schema::of(format).identifier, 4) == 0) return format;
  }
  const std::string_view content = as_characters(file);
  const std::pair<std::string_view, Message> lookalikes[] = {
      {"version https://git-lfs", "a Git LFS pointer; fetch the model with `git lfs pull`"},
      {"PK\3\4", "a zip archive; unpack it if it is an nnpackage, or convert it if it is a Keras or PyTorch model"},
      {"\x1f\x8b", "a gzip archive; unpack it"},
      {"\x89HDF", "an HDF5 file; convert it with TensorFlow Lite's converter"},
      {"\x93NUMPY", "a NumPy array"},
      {"CIRCLETC", compose("a checkpoint; make a model of it with `circlet export MODEL @checkpoint FILE @o OUT`")},
  };
  for (const auto& [start, what] : lookalikes) {
    if (content.starts_with(start)) fail(Code::NotAModel, "expected a circle or tflite model, found {}", what);
  }
  fail(Code::NotAModel, "expected a circle or tflite model, but bytes 4 to 7 are neither 'CIR0' nor 'TFL3'");
}

Options::Field read_option(const TableReader& table, const schema::Field& field) {
  const std::string_view name = field.name;
  if (field.kind == schema::Kind::String) return {name, table.text(name)};
  if (is_float(field.number_type)) {
    if (!field.is_vector) return {name, double{table.real(name)}};
    const std::vector<float> values = table.reals(name);
    return {name, std::vector<double>(values.begin(), values.end())};
  }
  if (field.is_vector) return {name, table.integers(name)};
  if (field.number_type == TensorType::Bool) return {name, table.flag(name)};
  const std::int64_t value = table.integer(name);
  const auto* member = field.choices != nullptr ? field.choices->find(value) : nullptr;
  return {name, value, member != nullptr ? member->name : ""};
}

Options read_options(const std::optional<TableReader>& table) {
  if (!table) return {};
  Options options{.table = table->type().name};
  options.fields.reserve(table->type().fields.size());
  for (const schema::Field& field : table->type().fields) {
    const bool has_default = field.kind == schema::Kind::Number && !field.is_vector && !field.retired;
    if (has_default || table->has(field.name)) options.fields.push_back(read_option(*table, field));
  }
  return options;
}

Quantization read_quantization(const TableReader& table) {
  return {.min = table.reals("min"),
          .max = table.reals("max"),
          .scale = table.reals("scale"),
          .zero_point = table.integers("zero_point"),
          .quantized_dimension = static_cast<int>(table.integer("quantized_dimension")),
          .details = read_options(table.member("details"))};
}

Sparsity::IndexVector read_index_vector(const std::optional<TableReader>& table) {
  if (!table) return {};
  return {table->type().at("values").number_type, table->integers_as<std::int32_t>("values")};
}

Sparsity::Dimension read_sparse_dimension(const TableReader& table) {
  return {.compressed = table.choice("format") != 0,
          .dense_size = static_cast<int>(table.integer("dense_size")),
          .segments = read_index_vector(table.member("array_segments")),
          .indices = read_index_vector(table.member("array_indices"))};
}

Sparsity read_sparsity(const TableReader& table) {
  return {.traversal_order = table.integers_as<int>("traversal_order"),
          .block_map = table.integers_as<int>("block_map"),
          .dimensions = table.each("dim_metadata", read_sparse_dimension)};
}

TensorType read_type(const TableReader& table) {
  const std::int64_t number = table.integer("type");
  return number == tflite_uint4 ? TensorType::UInt4 : static_cast<TensorType>(number);
}

Tensor::Variant read_variant(const TableReader& table) {
  return {table.integers("shape"), read_type(table), table.flag("has_rank")};
}

Tensor read_tensor(const TableReader& table) {
  Tensor tensor{.name = table.text("name"),
                .type = read_type(table),
                .shape = table.integers("shape"),
                .shape_signature = table.integers("shape_signature"),
                .buffer = static_cast<std::uint32_t>(table.integer("buffer")),
                .is_variable = table.flag("is_variable"),
                .has_rank = table.flag("has_rank"),
                .variants = table.each("variant_tensors", read_variant),
                .name_absent = !table.has("name")};
  if (const auto quantization = table.table("quantization")) tensor.quantization = read_quantization(*quantization);
  if (const auto sparsity = table.table("sparsity")) tensor.sparsity = read_sparsity(*sparsity);
  if (table.has("compression_type")) tensor.compression = table.integer("compression_type");
  if (table.has("external_buffer")) tensor.external_buffer = table.integer("external_buffer");
  return tensor;
}

// Old files have only the byte. It holds circle's own operators as negative numbers, and 127 for all from there up.
OperatorCode read_operator_code(const TableReader& table) {
  const int narrow = table.integer("deprecated_builtin_code"), wide = table.integer("builtin_code");
  const bool only_wide = wide < 0 && (narrow == 0 || narrow == INT8_MAX);
  const int number = narrow < 0 ? narrow : only_wide ? wide : std::max(narrow, wide);
  return {operator_type(number), table.text("custom_code"), static_cast<int>(table.integer("version"))};
}

// Early schemas gave three tables the tags that others have now.
std::int64_t current_tag(std::string_view type, std::int64_t tag) {
  if (tag == 80 && type == "INSTANCE_NORM") return 254;
  if (tag == 120 && type == "UNSORTED_SEGMENT_SUM") return 121;
  if (tag == 121 && type == "ATAN2") return 122;
  return tag;
}

// An offset of 1 is a placeholder that a writer left unpatched.
Buffer read_data(const TableReader& table, std::string_view data, std::string_view offset, std::string_view size) {
  if (static_cast<std::uint64_t>(table.integer(offset)) > 1) return {table.bytes_at(offset, size), true};
  return {table.bytes(data)};
}

Operator read_operator(const TableReader& table, const std::vector<OperatorCode>& codes) {
  const std::uint32_t code = table.integer("opcode_index");
  const std::string_view type = code < codes.size() ? codes[code].type : std::string_view();
  const Buffer custom = read_data(table, "custom_options", "large_custom_options_offset", "large_custom_options_size");
  table.choice("custom_options_format");  // it has one known value, so there is nothing to keep
  return {.code = code,
          .inputs = table.integers_as<int>("inputs"),
          .outputs = table.integers_as<int>("outputs"),
          .options = read_options(table.member("builtin_options", current_tag(type, table.tag_of("builtin_options")))),
          .options2 = read_options(table.member("builtin_options_2")),
          .custom_options = custom.data,
          .custom_options_by_offset = custom.by_offset,
          .mutating_variable_inputs = table.integers_as<std::uint8_t>("mutating_variable_inputs"),
          .intermediates = table.integers_as<int>("intermediates"),
          .debug_metadata_index = static_cast<int>(table.integer("debug_metadata_index"))};
}

Subgraph read_subgraph(const TableReader& table, const std::vector<OperatorCode>& codes) {
  return {.name = table.text("name"),
          .tensors = table.each("tensors", read_tensor),
          .inputs = table.integers_as<int>("inputs"),
          .outputs = table.integers_as<int>("outputs"),
          .operators = table.each("operators", [&](const TableReader& op) { return read_operator(op, codes); }),
          .debug_metadata_index = static_cast<int>(table.integer("debug_metadata_index")),
          .channels_first = table.has("deprecated_data_format") && table.choice("deprecated_data_format") != 0,
          .name_absent = !table.has("name")};
}

Buffer read_buffer(const TableReader& table) { return read_data(table, "data", "offset", "size"); }

std::vector<ExternalBuffer> read_external_buffers(const TableReader& root) {
  if (!root.has("external_buffers")) return {};
  constexpr std::size_t longest_path = 4096;
  const auto files = root.each("external_buffer_groups", [](const TableReader& group) { return group.text("name"); });
  return root.each("external_buffers", [&](const TableReader& table) {
    const std::size_t group = table.integer("group");
    return ExternalBuffer{.id = static_cast<std::uint32_t>(table.integer("id")),
                          .file = group < files.size() ? files[group].substr(0, longest_path) : "",
                          .bytes = static_cast<std::uint64_t>(table.integer("length")),
                          .is_packed = !table.text("packing").empty(),
                          .offset = static_cast<std::uint64_t>(table.integer("offset"))};
  });
}

Metadata read_metadata(const TableReader& table) {
  return {table.text("name"), static_cast<std::uint32_t>(table.integer("buffer"))};
}

Signature::Entry read_signature_entry(const TableReader& table) {
  return {table.text("name"), static_cast<std::uint32_t>(table.integer("tensor_index"))};
}

Signature read_signature(const TableReader& table) {
  Signature signature{.key = table.text("signature_key"),
                      .subgraph = static_cast<std::uint32_t>(table.integer("subgraph_index")),
                      .inputs = table.each("inputs", read_signature_entry),
                      .outputs = table.each("outputs", read_signature_entry)};
  if (table.has("deprecated_tag")) signature.retired_tag = table.text("deprecated_tag");
  return signature;
}

// Buffers may be the very same bytes, but a rewrite would copy out each of many that merely overlap.
void refuse_overlapping_data(const Model& model) {
  std::vector<std::pair<const std::byte*, std::size_t>> pieces;
  const auto add = [&](const Bytes& data) {
    if (!data.empty()) pieces.emplace_back(data.data(), data.size());
  };
  for (const Buffer& buffer : model.buffers) add(buffer.data);
  for (const Subgraph& graph : model.subgraphs) {
    for (const Operator& op : graph.operators) add(op.custom_options);
  }
  std::ranges::sort(pieces);
  pieces.erase(std::unique(pieces.begin(), pieces.end()), pieces.end());
  std::uint64_t total = 0;
  for (const auto& piece : pieces) total += piece.second;
  if (total <= 2 * model.file_bytes) return;
  fail(Code::CorruptFile, "the file is damaged: its buffers overlap, and claim {} of its {} bytes", total,
       model.file_bytes);
}

Model parse_flatbuffer(const Bytes& file) {
  if (file.empty()) fail(Code::NotAModel, "the file is empty");
  Model model{.format = identify(file), .file_bytes = file.size()};
  WireFile wire(file);
  const TableReader root = TableReader::root(wire, schema::of(model.format).tables.at("Model"));
  model.version = root.integer("version");
  model.description = root.text("description");
  model.operator_codes = root.each("operator_codes", read_operator_code);
  model.subgraphs =
      root.each("subgraphs", [&](const TableReader& table) { return read_subgraph(table, model.operator_codes); });
  model.buffers = root.each("buffers", read_buffer);
  model.external_buffers = read_external_buffers(root);
  model.metadata_buffers = root.integers_as<int>("metadata_buffer");
  model.metadata = root.each("metadata", read_metadata);
  model.signatures = root.each("signature_defs", read_signature);
  refuse_overlapping_data(model);

  const AppendedZip zip = find_zip(file.slice(wire.end, file.size() - wire.end));
  model.appended_zip = zip.bytes;
  if (!zip.bytes.empty()) model.zip_position = file.size() - zip.bytes.size();
  if (zip.damaged) wire.unknown_parts.insert("a damaged zip at the end of the file");
  model.unknown_parts.assign(wire.unknown_parts.begin(), wire.unknown_parts.end());
  return model;
}

Model parse_bundled_model(const Bytes& file) {
  const Bundle bundle = parse_bundle(file);
  const BundleSection& decoder = bundle.decoder();
  Model model;
  try {
    model = parse_flatbuffer(decoder.bytes);
  } catch (const Error& error) {
    fail(error.code(), "section {} of the .litertlm file: {}", &decoder - bundle.sections.data(), error.message());
  }
  model.bundle = file;
  for (ExternalBuffer& external : model.external_buffers) {
    external.fault = "this .litertlm file keeps the weights apart from the model; convert it with the weights inside";
  }
  return model;
}

}  // namespace

Model parse_model(const Bytes& file) { return is_bundle(file) ? parse_bundled_model(file) : parse_flatbuffer(file); }

Model read_model(const std::string& path) {
  const std::string file = model_file_at(path);
  Model model = parse_model(map_file(file));
  if (model.bundle.empty()) map_external_weights(model, directory_of(file));
  return model;
}

}  // namespace circlet
