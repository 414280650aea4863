#include "format/flatbuffer/model_file.h"

#include <cstring>
#include <random>

#include "fixtures.h"
#include "format/flatbuffer/schema.h"
#include "format/metadata/stale_metadata.h"
#include "model/structure.h"

namespace circlet::format_test {
namespace {

using Integers = std::vector<std::int64_t>;

std::string written(const Model& model, Format format) {
  const Folder folder;
  OutputFile file(folder / "model");
  write_model(model, format, file);
  file.commit();
  return text_of(map_file(file.path()));
}

Model parsed(const std::string& file) { return parse_model(bytes_of(file)); }

// Finds things by slot number, without the schema, as another program would.
struct RawFile {
  std::string bytes;

  template <class T>
  T get(std::size_t at) const {
    T value;
    std::memcpy(&value, &bytes.at(at), sizeof value);
    return value;
  }
  template <class T>
  void set(std::size_t at, T value) {
    std::memcpy(&bytes.at(at), &value, sizeof value);
  }
  std::size_t follow(std::size_t at) const { return at + get<std::uint32_t>(at); }
  std::size_t field(std::size_t table, std::size_t slot) const {
    return table + get<std::uint16_t>(table - get<std::int32_t>(table) + 4 + 2 * slot);
  }
  std::size_t first(std::size_t table, std::size_t slot) const { return follow(follow(field(table, slot)) + 4); }
  std::size_t operator_code() const { return first(follow(0), 1); }
  std::size_t subgraph() const { return first(follow(0), 2); }
  std::size_t options_tag() const { return field(first(subgraph(), 3), 3); }
};

// Uses every part that both formats have.
Model rich_model() {
  Model model = small_model();
  model.description = "a description";
  model.operator_codes.insert(model.operator_codes.end(), {{"CUSTOM", "mine", 2}, {"GELU"}, {"UNKNOWN_300"}});
  model.buffers.insert(model.buffers.end(), {{bytes_of("abc")}, {bytes_of("behind"), true}});
  model.metadata = {{"note", 2}};
  model.metadata_buffers = {3};
  model.signatures = {{"serve", 0, {{"in", 0}}, {{"out", 3}}, "old tag"}};

  Subgraph& graph = model.subgraphs[0];
  graph.debug_metadata_index = 7;
  graph.tensors[0].shape_signature = {-1, 2};
  graph.tensors[0].quantization = {{-1}, {1}, {0.5}, {-3}, 1, {"BlockwiseQuantization", {{"block_size", 32}}}};
  graph.tensors[1].shape = {4, 4};
  graph.tensors[1].sparsity = sparse_rows();
  graph.tensors[2] = {
      .is_variable = true, .has_rank = true, .variants = {{{3}, TensorType::Int8}}, .name_absent = true};
  graph.operators[0].options = {"AddOptions", {{"fused_activation_function", 3}}};
  graph.operators[0].custom_options = bytes_of("near");
  graph.operators[1].custom_options = bytes_of("far");
  graph.operators[1].custom_options_by_offset = true;
  graph.operators[1].mutating_variable_inputs = {1};
  graph.operators[1].intermediates = {2};
  return model;
}

Options::Value unusual_value(const schema::Field& field) {
  if (field.kind == schema::Kind::String) return std::string("text");
  if (field.is_vector && is_float(field.number_type)) return std::vector<double>{0.25, -2};
  if (field.is_vector) return Integers{1, 0, 1};
  if (is_float(field.number_type)) return field.slot + 0.5;
  if (field.number_type == TensorType::Bool) return field.default_value == 0;
  return std::int64_t{field.slot + 2};
}

// One empty file named "a", with offsets as if `origin` bytes came before it.
std::string zip_at(std::uint32_t origin) {
  RawFile zip{"PK\3\4" + std::string(26, 0) + "aPK\1\2" + std::string(42, 0) + "aPK\5\6" + std::string(18, 0)};
  constexpr std::uint32_t entry = 31, end = 78;
  zip.set<std::uint16_t>(26, 1);
  zip.set<std::uint16_t>(entry + 28, 1);
  zip.set(entry + 42, origin);
  zip.set(end + 8, 0x00010001);
  zip.set(end + 12, end - entry);
  zip.set(end + 16, origin + entry);
  return zip.bytes;
}

}  // namespace

TEST_CASE("every part of a model survives both formats") {
  const Format format = GENERATE(Format::Circle, Format::Tflite);
  const std::string file = written(rich_model(), format);
  const Model model = parsed(file);
  CHECK(file.substr(4, 4) == (format == Format::Circle ? "CIR0" : "TFL3"));
  CHECK(model.version == (format == Format::Circle ? 0 : 3));
  CHECK(check_structure(model).empty());
  CHECK(model.description == "a description");
  CHECK(model.operator_codes[2].custom_code == "mine");
  CHECK(model.operator_codes[2].version == 2);
  CHECK(model.operator_codes[3].type == "GELU");
  CHECK(model.operator_codes[4].type == "UNKNOWN_300");
  CHECK(text_of(model.buffers[model.metadata.at(0).buffer].data) == "abc");
  CHECK(text_of(model.buffers[model.metadata_buffers.at(0)].data) == "behind");
  CHECK(model.buffers[3].by_offset);
  CHECK(model.signatures.at(0).outputs.at(0).tensor == 3);
  CHECK(model.signatures[0].retired_tag == "old tag");
  for (const char* data : {"abc", "behind", "near", "far"}) CHECK(file.rfind(data) % 16 == 0);

  const Subgraph& graph = model.subgraphs[0];
  CHECK(graph.debug_metadata_index == 7);
  CHECK(graph.tensors[0].shape_signature == Shape{-1, 2});
  CHECK(graph.tensors[0].quantization->zero_point == Integers{-3});
  CHECK(graph.tensors[0].quantization->details.integer("block_size") == 32);
  CHECK(graph.tensors[1].sparsity->dimensions[1].indices.stored_as == TensorType::UInt16);
  CHECK(graph.tensors[2].variants.at(0).type == TensorType::Int8);
  CHECK(graph.tensors[2].name_absent);
  CHECK(graph.operators[0].options.fields.at(0).label == "RELU6");
  CHECK(graph.operators[0].options.flag("pot_scale_int16"));
  CHECK(text_of(graph.operators[1].custom_options) == "far");
  CHECK(graph.operators[1].custom_options_by_offset);
  CHECK(graph.operators[1].intermediates == std::vector{2});
  CHECK(written(model, format) == file);
}

TEST_CASE("every field of every options table survives") {
  for (const auto& [name, slot] :
       {std::pair{"BuiltinOptions", &Operator::options}, {"BuiltinOptions2", &Operator::options2}}) {
    Model model = small_model();
    std::vector<Operator>& operators = model.subgraphs[0].operators;
    for (const auto& member : schema::of(Format::Circle).enums.at(name).members) {
      if (member.table == nullptr) continue;
      Options& options = operators.emplace_back().*slot = {member.name};
      for (const schema::Field& field : member.table->fields)
        options.fields.push_back({field.name, unusual_value(field)});
    }
    const Model read = parsed(written(model, Format::Circle));
    for (std::size_t o = 0; o < operators.size(); ++o) {
      const Options &got = read.subgraphs[0].operators.at(o).*slot, &want = operators[o].*slot;
      INFO(want.table);
      CHECK(got.table == want.table);
      CHECK(std::ranges::equal(got.fields, want.fields, {}, &Options::Field::value, &Options::Field::value));
    }
  }
}

TEST_CASE("each dialect has its own slots and tags") {
  const RawFile circle{written(rich_model(), Format::Circle)}, tflite{written(rich_model(), Format::Tflite)};
  CHECK(circle.get<int>(circle.field(circle.subgraph(), 6)) == 7);
  CHECK(tflite.get<int>(tflite.field(tflite.subgraph(), 5)) == 7);
  const auto details_tag = [](const RawFile& file) {
    return file.get<std::uint8_t>(file.field(file.follow(file.field(file.first(file.subgraph(), 0), 4)), 4));
  };
  CHECK(details_tag(circle) == 3);
  CHECK(details_tag(tflite) == 2);
}

TEST_CASE("old operator codes and options tags are understood") {
  const auto [type, table, narrow, wide, tag] =
      GENERATE(Catch::Generators::table<std::string, std::string, int, int, int>({
          {"INSTANCE_NORM", "InstanceNormOptions", -2, 0, 80},
          {"UNIQUE", "UniqueOptions", 103, 0, 80},
          {"UNSORTED_SEGMENT_SUM", "UnsortedSegmentSumOptions", 127, 155, 120},
          {"ATAN2", "ATan2Options", 127, 156, 121},
      }));
  Model model = small_model();
  model.operator_codes[0].type = type;
  model.subgraphs[0].operators[0].options.table = table;
  RawFile file{written(model, Format::Circle)};
  CHECK(file.get<std::int8_t>(file.field(file.operator_code(), 0)) == narrow);
  file.set(file.field(file.operator_code(), 3), wide);
  file.set<std::uint8_t>(file.options_tag(), tag);
  const Model read = parsed(file.bytes);
  CHECK(read.operator_codes[0].type == type);
  CHECK(read.subgraphs[0].operators[0].options.table == table);
}

TEST_CASE("unknown tables and fields can be read but not written") {
  Model model = rich_model();
  RawFile file{written(model, Format::Circle).replace(4, 4, "TFL3")};
  file.set<std::uint8_t>(file.options_tag(), 200);
  const Model read = parsed(file.bytes);
  const std::string error = error_of([&] { require_writable(read, Format::Circle); });
  CHECK(contains(error, "field 6 of SubGraph"));
  CHECK(contains(error, "table 200 of Operator.builtin_options"));
}

TEST_CASE("one error names everything that tflite cannot hold") {
  Model model = small_model();
  Subgraph& graph = model.subgraphs[0];
  model.operator_codes[1].type = "RMS_NORM";
  graph.channels_first = true;
  graph.tensors[0].type = graph.tensors[2].type = TensorType::UInt4;
  graph.tensors[1].compression = 1;
  graph.tensors[3].quantization = Quantization{.details = {"MXQuantization"}};
  graph.operators[0].options = {"FullyConnectedOptions", {{"weights_format", 127}}};
  const std::string error = error_of([&] { written(model, Format::Tflite); });
  for (const char* part : {"RMS_NORM, in operator 1", "channels-first", "UINT4, in tensor 0 ('x') and 1 more",
                           "compressed", "MXQuantization", "SHUFFLED16x1FLOAT32"}) {
    CHECK(contains(error, part));
  }
  CHECK(parsed(written(model, Format::Circle)).subgraphs[0].channels_first);
}

TEST_CASE("an appended zip moves with the end of the model") {
  const std::string before = written(small_model(), Format::Tflite), after = written(rich_model(), Format::Tflite);
  const bool concatenated = GENERATE(false, true);
  const Model read = parsed(before + zip_at(concatenated ? 0 : before.size()));
  CHECK(read.zip_position == before.size());
  Model model = rich_model();
  model.appended_zip = read.appended_zip;
  CHECK(written(model, Format::Tflite) == after + zip_at(after.size()));

  CHECK(parsed(before + "padding").appended_zip.empty());
  CHECK(parsed(before + zip_at(0).substr(8)).unknown_parts.size() == 1);
  model = small_model();
  model.buffers.push_back({bytes_of(zip_at(0))});
  CHECK(parsed(written(model, Format::Tflite)).appended_zip.empty());
}

TEST_CASE("a damaged file gives an error or a model, never a crash") {
  CHECK(contains(error_of([] { parsed("version https://git-lfs.github.com"); }), "Git LFS"));
  CHECK(contains(error_of([] { parsed("just some text"); }), "not-a-model"));
  const std::string file = written(rich_model(), Format::Circle) + zip_at(0);
  for (std::size_t size = 0; size < file.rfind("behind") + 6; ++size) {
    REQUIRE_FALSE(error_of([&] { parsed(file.substr(0, size)); }).empty());
  }
  std::mt19937 random(1);
  for (int attempt = 0; attempt < 5000; ++attempt) {
    std::string damaged = file;
    for (int i = 0; i <= attempt % 3; ++i) damaged[random() % file.size()] = static_cast<char>(random());
    REQUIRE_FALSE(error_of([&] { check_structure(parsed(damaged)); }).starts_with("internal"));
  }
}

TEST_CASE("shared offsets cannot make a small file fill the memory") {
  Model model = small_model();
  model.subgraphs[0].tensors[0].name.assign(10000, 'x');
  model.subgraphs[0].tensors.resize(1000);
  RawFile file{written(model, Format::Circle)};
  const std::size_t list = file.follow(file.field(file.subgraph(), 0)) + 4, tensor = file.follow(list);
  for (std::size_t at = list; at < list + 4000; at += 4) file.set<std::uint32_t>(at, tensor - at);
  CHECK(contains(error_of([&] { parsed(file.bytes); }), "overlap"));
}

TEST_CASE("buffers that share their bytes are written once") {
  Model model = small_model();
  model.buffers.resize(100, {bytes_of(std::string(10000, 'w'))});
  const std::string file = written(model, Format::Circle);
  CHECK(file.size() < 20000);
  CHECK(written(parsed(file), Format::Circle) == file);
}

TEST_CASE("the extension chooses the format") {
  CHECK(format_of_path("a.tflite/b.circle") == Format::Circle);
  CHECK(format_of_path("MODEL.TFLITE") == Format::Tflite);
  CHECK(error_of([] { format_of_path("model.onnx"); }).starts_with("usage"));
}

TEST_CASE("only memory plans are dropped from the metadata") {
  Model model{.metadata = {{"OfflineMemoryAllocation"}, {"min_runtime_version"}, {"ONE_execution_plan_table"}}};
  int warnings = 0;
  drop_memory_plans(model, [&](const Diagnostic& warning) { warnings += warning.severity == Severity::Warning; });
  CHECK(warnings == 2);
  REQUIRE(model.metadata.size() == 1);
  CHECK(model.metadata[0].name == "min_runtime_version");
}

}  // namespace circlet::format_test
