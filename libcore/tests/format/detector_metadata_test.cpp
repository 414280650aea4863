#include "edit/detector_metadata.h"

#include "catch.h"
#include "format/metadata/card_tree.h"
#include "format/metadata/stored_metadata.h"
#include "format/zip/zip_files.h"
#include "format/zip/zip_writer.h"
#include "support/model_builder.h"

namespace circlet::test {
namespace {

using ClassNames = std::vector<std::string>;

void forbid_detector_warning(const Diagnostic& warning) { FAIL(warning.message.text()); }

Model model_giving(const std::vector<Shape>& shapes) {
  ModelBuilder net;
  for (const Shape& shape : shapes) net.output(net.op("TANH", {net.input(shape)}));
  return net.model();
}

ClassNames zipped_lines(const Model& model, const std::string& file) {
  return read_zip_lines(model.appended_zip, {file}, 1000)[0].lines;
}

}  // namespace

TEST_CASE("detector metadata: anchors and decoding come back, and MediaPipe sees only the order that it knows") {
  Model model = model_giving({{1, 2, 3}, {1, 2, 4}});
  Detector given{.classes = 2,
                 .first_class = 1,
                 .anchors = {{0.25F, 0.5F, 0.125F, 1}, {0.75F, 0.5F, 1, 2}},
                 .scales = {1, 2, 3, 4},
                 .order = GENERATE(BoxOrder::Yxhw, BoxOrder::Xywh),
                 .size = BoxSize::Linear,
                 .boxes_output = 1,
                 .scores_output = 0};
  CHECK(!stored_detector(model, forbid_detector_warning));
  store_detector(model, given, forbid_detector_warning);
  store_detector_names(model, given, {"cat", "dog"}, forbid_detector_warning);
  const Detector found = stored_detector(model, forbid_detector_warning).value();
  CHECK(std::tie(found.classes, found.first_class, found.scales, found.order, found.size, found.scores_output) ==
        std::tie(given.classes, given.first_class, given.scales, given.order, given.size, given.scores_output));
  REQUIRE(found.anchors.size() == 2);
  CHECK((found.anchors[0].y == 0.25F && found.anchors[0].height == 0.125F && found.anchors[1].width == 2));
  CHECK(stored_detector_names(model, found, forbid_detector_warning) == ClassNames{"cat", "dog"});
  CHECK(zipped_lines(model, "labels.txt") == ClassNames{"background", "cat", "dog"});

  TableTree card = card_to_edit(model, forbid_detector_warning);
  TableTree& attachment = card.tables("subgraphs")[0].tables("attachments").at(0);
  CHECK((attachment.get<std::string>("name") == "DETECTOR_METADATA") == (given.order == BoxOrder::Yxhw));
  attachment.edit<std::vector<std::int64_t>>("bytes").resize(20);
  store_card(model, card);
  int warnings = 0;
  CHECK(!stored_detector(model, [&](const Diagnostic&) { ++warnings; }));
  CHECK(warnings == 1);
}

TEST_CASE("detector metadata: an SSD's labels name the values of its classes, and keep a leading line that they had") {
  Model model = model_giving({{1, 5, 4}, {1, 5}, {1, 5}, {1}});
  Detector ssd{.kind = Detector::Kind::PostProcessed, .classes = 3, .first_class = 1};
  ClassNames old{"car", "???", "???"}, expected{"cat", "dog"};
  if (GENERATE(false, true)) {
    old.insert(old.begin(), "???");
    expected.insert(expected.begin(), "???");
  }
  model.appended_zip = edit_zip({}, {}, {{"labelmap.txt", {labels_file(old)}}});
  CHECK(stored_detector_names(model, ssd, forbid_detector_warning) == ClassNames{"car", "???", "???"});
  store_detector_names(model, ssd, {"cat", "dog"}, forbid_detector_warning);
  ssd.classes = 2;
  CHECK(stored_detector_names(model, ssd, forbid_detector_warning) == ClassNames{"cat", "dog"});
  const ModelCard::File file = first_port(model, &ModelCard::outputs, forbid_detector_warning, 1).files.at(0);
  CHECK(file.role == "value_labels");
  CHECK(zipped_lines(model, file.name) == expected);
}

TEST_CASE("detector metadata: a grid is remembered, and a segmenter's names fit its ARG_MAX") {
  Model grid = model_giving({{1, 4, 4, 3}});
  store_detector(grid, {.kind = Detector::Kind::Grid}, forbid_detector_warning);
  CHECK(stored_detector(grid, forbid_detector_warning).value().kind == Detector::Kind::Grid);

  ModelBuilder net;
  net.output(net.op("ARG_MAX", {net.input({1, 4, 4, 2}), net.indexes({-1})}, {}, {TensorType::Int32, Shape{1, 4, 4}}));
  store_class_names(net.model(), {"sky", "road"}, forbid_detector_warning);
  CHECK(stored_class_names(net.model(), forbid_detector_warning) == ClassNames{"sky", "road"});
}

}  // namespace circlet::test
