#include "format/metadata/stored_metadata.h"

#include "format/fixtures.h"
#include "format/flatbuffer/model_file.h"
#include "format/flatbuffer/table_tree.h"
#include "format/metadata/metadata.h"
#include "format/zip/zip_files.h"
#include "format/zip/zip_writer.h"

namespace circlet::format_test {
namespace {

using Names = std::vector<std::string>;
using Tables = TableTree::Tables;

struct CardWarnings {
  std::string text;
  Warn warn = [this](const Diagnostic& warning) { text += warning.message.text() + "\n"; };
};

Model classifier_of(Index classes) {
  Model model = small_model();
  model.subgraphs[0].tensors[0].shape = {1, 8, 8, 3};
  model.subgraphs[0].tensors[3].shape = {1, classes};
  return model;
}

Model saved_and_read(const Model& model) {
  const Folder folder;
  OutputFile file(folder / "model.tflite");
  write_model(model, Format::Tflite, file);
  file.commit();
  return read_model(file.path());
}

TableTree file_reference(const std::string& name, std::string_view role) {
  return {"FileReference", {{"name", name}, {"role", enum_value("FileRole", role)}}};
}

// Three classes in two languages, calibrated scores, and parts that have nothing to do with either.
Model published_classifier(std::string_view labels) {
  const auto step = [](TableTree options) {
    return TableTree{"ProcessingStep", {{"options", Tables{std::move(options)}}}};
  };
  const TableTree output{
      "TensorCard",
      {{"axis_names", Names{"batch", "class"}},
       {"steps", Tables{step({"Calibration", {{"fallback", 0.2F}}}), step({"Threshold", {{"lowest_score", 0.5F}}})}},
       {"files", Tables{file_reference("en.txt", "axis_labels"), file_reference("de.txt", "axis_labels"),
                        file_reference("scores.csv", "score_calibration")}}}};
  const TableTree attachment{"Attachment", {{"bytes", std::vector<std::int64_t>{1, 255}}}};
  const TableTree graph{"SubgraphCard", {{"outputs", Tables{output}}, {"attachments", Tables{attachment}}}};
  const TableTree card{"ModelCard",
                       {{"author", std::string("someone")},
                        {"subgraphs", Tables{graph}},
                        {"files", Tables{file_reference("labels.txt", "description")}}}};
  Model model = classifier_of(3);
  set_metadata(model, card_entry, serialize_tree(card, "M001"));
  model.appended_zip = edit_zip({}, {},
                                {{"de.txt", {bytes_of("Katze\nHund\nEule\n")}},
                                 {"en.txt", {bytes_of(labels)}},
                                 {"scores.csv", {bytes_of("1,1,0\n")}},
                                 {"labels.txt", {bytes_of("how they were labelled")}}});
  return saved_and_read(model);
}

}  // namespace

TEST_CASE("class names and preprocessing survive a file") {
  CardWarnings seen;
  Model model = classifier_of(3);
  CHECK(stored_class_names(model, seen.warn).empty());
  const Names names{"=cat, big", "\xe7\x8a\xac", " owl"};
  store_class_names(model, names, seen.warn);
  store_normalization(model, {{1, 2, 3}, {4}}, seen.warn);
  Model read = saved_and_read(model);
  CHECK(stored_class_names(read, seen.warn) == names);
  CHECK(stored_normalization(read, seen.warn).mean == std::vector<float>{1, 2, 3});
  CHECK(stored_normalization(read, seen.warn).deviation == std::vector<float>{4, 4, 4});
  CHECK(seen.text.empty());

  const std::byte *card = read.buffers.back().data.data(), *zip = read.appended_zip.data();
  store_class_names(read, names, seen.warn);
  store_normalization(read, {{1, 2, 3}, {4}}, seen.warn);
  CHECK((read.buffers.back().data.data() == card && read.appended_zip.data() == zip));

  store_class_names(read, {}, seen.warn);
  store_normalization(read, {}, seen.warn);
  CHECK(read.appended_zip.empty());
  CHECK(stored_normalization(read, seen.warn).mean.empty());
  CHECK(contains(error_of([&] { store_class_names(read, {"a", "b\nc", "d"}, seen.warn); }), "class 1"));
}

TEST_CASE("a lone score has the names of 0 and 1") {
  CardWarnings seen;
  Model model = classifier_of(1);
  store_class_names(model, {"cat", "dog"}, seen.warn);
  CHECK(stored_class_names(saved_and_read(model), seen.warn) == Names{"cat", "dog"});
  // MediaPipe wants labels of an axis, with a line for each score.
  const auto card = std::get<ModelCard>(decode_metadata(model, *find_metadata(model, card_entry)));
  const auto score = std::ranges::find(card.outputs[0].files, "axis_labels", &ModelCard::File::role);
  REQUIRE(score != card.outputs[0].files.end());
  CHECK(read_zip_lines(model.appended_zip, {score->name}, 100)[0].lines == Names{"dog"});
}

TEST_CASE("a zip without files is read and takes labels") {
  CardWarnings seen;
  Model model = classifier_of(2);
  model.appended_zip = bytes_of(std::string("PK\5\6") + std::string(18, '\0'));
  model = saved_and_read(model);
  REQUIRE(model.appended_zip.size() == 22);
  CHECK(list_zip(model.appended_zip).files.empty());
  CHECK(!list_zip(model.appended_zip).damage);
  store_class_names(model, {"no", "yes"}, seen.warn);
  CHECK(stored_class_names(saved_and_read(model), seen.warn) == Names{"no", "yes"});
}

TEST_CASE("packed settings give their classes, and take new ones in their own spelling") {
  const std::pair<std::string, std::string> texts[] = {
      {R"({"imgsz": [8, 8], "names": {"0": "owl", "1": "\u00e4nt", "2": "bee's"}, "batch": 1})",
       R"({"imgsz": [8, 8], "names": {"0": "it's", "1": "not"}, "batch": 1})"},
      {"{'imgsz': [8, 8], 'names': {0: 'owl', 1: '\xc3\xa4nt', 2: \"bee's\"}, 'half': False}",
       R"({'imgsz': [8, 8], 'names': {0: 'it\'s', 1: 'not'}, 'half': False})"}};
  for (const auto& [before, after] : texts) {
    CardWarnings seen;
    Model model = classifier_of(3);
    model.appended_zip = edit_zip({}, {}, {{"meta.txt", {bytes_of(before)}}});
    CHECK(stored_class_names(model, seen.warn) == Names{"owl", "\xc3\xa4nt", "bee's"});
    model.subgraphs[0].tensors[3].shape = {1, 2};
    store_class_names(model, {"it's", "not"}, seen.warn);
    CHECK(list_zip(model.appended_zip).files[0].name == "meta.txt");
    CHECK(read_zip_lines(model.appended_zip, {"meta.txt"}, 1000)[0].lines == Names{after});
    CHECK(seen.text.empty());
  }
}

TEST_CASE("classes that stay keep their translations, and a new layer loses the calibration") {
  CardWarnings seen;
  Model model = published_classifier("cat\ndog\nowl\n");
  drop_score_calibration(model, seen.warn);
  CHECK(contains(seen.text, "'scores.csv'"));
  CHECK(list_zip(model.appended_zip).files.size() == 3);
  model.subgraphs[0].tensors[3].shape = {1, 2};
  store_class_names(model, {"owl", "cat"}, seen.warn);
  CHECK(stored_class_names(model, seen.warn) == Names{"owl", "cat"});
  CHECK(read_zip_lines(model.appended_zip, {"de.txt"}, 100)[0].lines == Names{"Eule", "Katze"});
}

TEST_CASE("the record of the data survives a file, and a damaged one is ignored") {
  CardWarnings seen;
  Model model = classifier_of(3);
  const DataRecord record{.arrays = {{{1.0 / 255, -0.1}}, "UINT8", {{0, 255}}}, .columns = {"a \"b\"", "c"}};
  store_record(model, record);
  CHECK((stored_record(saved_and_read(model), seen.warn) == record));
  for (const char* text : {"{", "[]", R"({"scale": [0], "offset": [0]})", R"({"scale": [1]})", R"({"columns": 1})"}) {
    seen.text.clear();
    set_metadata(model, record_entry, bytes_of(text));
    CHECK(stored_record(model, seen.warn).empty());
    CHECK(contains(seen.text, "damaged"));
  }
}

TEST_CASE("a published labels file is read however it was saved") {
  CardWarnings seen;
  for (const char* text : {"ant\nbee\nowl", "ant\r\nbee\r\nowl\r\n",
                           "\xef\xbb\xbf"
                           "ant\nbee\nowl\n\n\n"}) {
    CHECK(stored_class_names(published_classifier(text), seen.warn) == Names{"ant", "bee", "owl"});
  }
  CHECK(seen.text.empty());
  CHECK(stored_class_names(published_classifier("ant\nbee\n"), seen.warn).empty());
  CHECK(contains(seen.text, "'en.txt' is ignored: expected 3 lines for the output [1,3], found 2"));
  CHECK(stored_class_names(published_classifier({"a\0\n\0b\0\n\0c\0", 10}), seen.warn).empty());
  CHECK(contains(seen.text, "UTF-16"));
}

TEST_CASE("new classes replace what described the old ones, and nothing else") {
  CardWarnings seen;
  Model model = published_classifier("ant\nbee\nowl\n");
  model.subgraphs[0].tensors[3].shape = {1, 2};
  store_class_names(model, {"no", "yes"}, seen.warn);
  CHECK(contains(seen.text, "'en.txt', 'de.txt', 'scores.csv'"));
  model = saved_and_read(model);
  CHECK(stored_class_names(model, seen.warn) == Names{"no", "yes"});
  CHECK(list_zip(model.appended_zip).files.size() == 2);
  CHECK(read_zip_lines(model.appended_zip, {"labels.txt"}, 100)[0].lines == Names{"how they were labelled"});

  const TableTree card = parse_tree(model.buffers[model.metadata[0].buffer].data, "ModelCard", "M001").root;
  const TableTree& graph = card.get<Tables>("subgraphs").at(0);
  const TableTree& output = graph.get<Tables>("outputs").at(0);
  CHECK(card.get<std::string>("author") == "someone");
  CHECK(graph.get<Tables>("inputs").size() == 1);
  CHECK(graph.get<Tables>("attachments").at(0).get<std::vector<std::int64_t>>("bytes").at(1) == 255);
  CHECK(output.get<Names>("axis_names") == Names{"batch", "class"});
  REQUIRE(output.get<Tables>("steps").size() == 1);
  CHECK(output.get<Tables>("steps")[0].get<Tables>("options").at(0).get<float>("lowest_score") == 0.5F);
}

TEST_CASE("damaged metadata draws a warning, and can be replaced") {
  const Model whole = published_classifier("ant\nbee\nowl\n");
  const Bytes card = whole.buffers[whole.metadata[0].buffer].data;
  for (std::size_t size = 0; size < card.size() / 2; size += 7) {
    CardWarnings seen;
    Model model = whole;
    set_metadata(model, card_entry, card.slice(0, size));
    CHECK(stored_class_names(model, seen.warn).empty());
    CHECK(contains(seen.text, "damaged"));
    store_class_names(model, {"a", "b", "c"}, seen.warn);
    CHECK(stored_class_names(model, seen.warn) == Names{"a", "b", "c"});
  }
  CardWarnings seen;
  Model model = classifier_of(3);
  store_normalization(model, {{0}, {0}}, seen.warn);
  CHECK(stored_normalization(model, seen.warn).mean.empty());
  CHECK(contains(seen.text, "the deviation [0]"));
}

}  // namespace circlet::format_test
