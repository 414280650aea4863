#include "edit/detector_metadata.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/one_of.h"
#include "format/metadata/card_tree.h"
#include "format/metadata/stored_metadata.h"

namespace circlet {
namespace {

// The names of attachments. The second has the form of the first, and the third is empty.
constexpr std::string_view mediapipe_anchors = "DETECTOR_METADATA", xywh_anchors = "CIRCLET_DETECTOR_XYWH",
                           grid_mark = "CIRCLET_GRID";
constexpr const char* anchors_identifier = "V001";
constexpr std::array scale_fields{"y_scale", "x_scale", "height_scale", "width_scale"};
// What MediaPipe calls the post-processing operator's results.
constexpr std::array result_names{"location", "category", "score", "number of detections"};

const TableTree& only_table(const TableTree& parent, std::string_view field) {
  const auto& tables = parent.get<TableTree::Tables>(field);
  if (tables.empty()) fail(Code::BadMetadata, "expected '{}' in the {}, found none", field, parent.type);
  return tables[0];
}

TableTree& table_to_edit(TableTree& parent, std::string_view field, std::string_view type) {
  TableTree::Tables& tables = parent.tables(field);
  if (tables.empty()) tables.push_back({type});
  return tables[0];
}

// Empty if the card is damaged, of which its other readers warn.
TableTree stored_subgraph_card(const Model& model) try {
  const Metadata* entry = find_metadata(model, card_entry);
  if (entry == nullptr) return {};
  return only_table(parse_tree(model.buffers[entry->buffer].data, "ModelCard", "M001").root, "subgraphs");
} catch (const Error&) {
  return {};
}

// The place of the table with this name in a list, or -1.
int named_in(const TableTree& graph, std::string_view list, std::string_view name) {
  const auto& tables = graph.get<TableTree::Tables>(list);
  const auto found =
      std::ranges::find_if(tables, [&](const TableTree& table) { return table.get<std::string>("name") == name; });
  return found == tables.end() ? -1 : static_cast<int>(found - tables.begin());
}

bool has_attachment(const TableTree& graph, std::string_view name) { return named_in(graph, "attachments", name) >= 0; }

TableTree parse_anchors(const TableTree& graph, std::string_view name) {
  const TableTree& attachment = graph.get<TableTree::Tables>("attachments")[named_in(graph, "attachments", name)];
  const auto& numbers = attachment.get<std::vector<std::int64_t>>("bytes");
  return parse_tree(Bytes(std::vector<std::uint8_t>(numbers.begin(), numbers.end())), "DetectorCard",
                    anchors_identifier)
      .root;
}

void attach(TableTree& graph, std::string_view name, const Bytes& bytes) {
  if (!has_attachment(graph, name))
    graph.tables("attachments").push_back({"Attachment", {{"name", std::string(name)}}});
  TableTree& attachment = graph.tables("attachments")[named_in(graph, "attachments", name)];
  auto& numbers = attachment.edit<std::vector<std::int64_t>>("bytes");
  numbers.resize(bytes.size());
  std::ranges::transform(bytes.span(), numbers.begin(), [](std::byte byte) { return static_cast<std::int64_t>(byte); });
}

Detector read_anchored(const TableTree& graph, std::string_view name) {
  const TableTree root = parse_anchors(graph, name);
  const TableTree& decoding = only_table(root, "decoding");
  Detector detector;
  detector.classes = decoding.get<std::int64_t>("scores");
  for (const TableTree& box : only_table(only_table(root, "anchors"), "listed").get<TableTree::Tables>("boxes")) {
    const Anchor anchor{box.get<float>("y"), box.get<float>("x"), box.get<float>("height"), box.get<float>("width")};
    if (!std::isfinite(anchor.y + anchor.x + anchor.height + anchor.width) || anchor.height <= 0 || anchor.width <= 0) {
      fail(Code::BadMetadata, "expected a finite centre and a size above 0 for anchor {}", detector.anchors.size());
    }
    detector.anchors.push_back(anchor);
  }
  if (detector.anchors.empty()) fail(Code::BadMetadata, "expected anchors, found none");
  for (std::size_t i = 0; i < scale_fields.size(); ++i) {
    detector.scales[i] = decoding.get<float>(scale_fields[i]);
    if (!std::isnormal(detector.scales[i]))
      fail(Code::BadMetadata, "expected a number other than 0 as its {}, found {}", scale_fields[i],
           detector.scales[i]);
  }
  detector.order = name == xywh_anchors ? BoxOrder::Xywh : BoxOrder::Yxhw;
  detector.size = decoding.get<std::int64_t>("sizes_are_logarithms") != 0 ? BoxSize::Exponential : BoxSize::Linear;
  detector.scores_are_logits = decoding.get<std::int64_t>("scores_are_logits") != 0;
  const int boxes = named_in(graph, "outputs", "location"), scores = named_in(graph, "outputs", "score");
  const bool are_named = boxes >= 0 && scores >= 0;
  detector.boxes_output = are_named ? boxes : 0;
  detector.scores_output = are_named ? scores : 1;
  return detector;
}

// What it says of keypoints stays.
Bytes encode_anchors(const TableTree& graph, std::string_view name, const Detector& detector, Index box_numbers) {
  TableTree root{"DetectorCard", {{"parser_version", std::string("1.0.0")}}};
  try {
    if (has_attachment(graph, name)) root = parse_anchors(graph, name);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): reading it has warned of the damage
  }
  TableTree::Tables boxes;
  boxes.reserve(detector.anchors.size());
  for (const auto& [y, x, height, width] : detector.anchors) {
    boxes.push_back({"AnchorBox", {{"x", x}, {"y", y}, {"width", width}, {"height", height}}});
  }
  table_to_edit(table_to_edit(root, "anchors", "Anchors"), "listed", "AnchorList").tables("boxes") = std::move(boxes);
  TableTree& decoding = table_to_edit(root, "decoding", "Decoding");
  decoding.edit<std::int64_t>("scores") = detector.first_class + detector.classes;
  decoding.edit<std::int64_t>("boxes") = std::ssize(detector.anchors);
  // MediaPipe demands that a box and its keypoints make up all the numbers.
  const Index in_points = decoding.get<std::int64_t>("points") * decoding.get<std::int64_t>("point_numbers");
  if (in_points != box_numbers - 4 && box_numbers % 2 == 0) {
    decoding.edit<std::int64_t>("first_point") = 4;
    decoding.edit<std::int64_t>("points") = (box_numbers - 4) / 2;
    decoding.edit<std::int64_t>("point_numbers") = 2;
  }
  if (decoding.get<std::int64_t>("point_numbers") == 0) decoding.edit<std::int64_t>("point_numbers") = 2;
  decoding.edit<std::int64_t>("box_numbers") = box_numbers;
  for (std::size_t i = 0; i < scale_fields.size(); ++i) decoding.edit<float>(scale_fields[i]) = detector.scales[i];
  decoding.edit<std::int64_t>("sizes_are_logarithms") = detector.size == BoxSize::Exponential ? 1 : 0;
  decoding.edit<std::int64_t>("scores_are_logits") = detector.scores_are_logits ? 1 : 0;
  return serialize_tree(root, anchors_identifier);
}

// Corners, as top, left, bottom and right in shares of the picture.
TableTree corner_boxes() {
  return {"Boxes", {{"order", std::vector<std::int64_t>{1, 0, 3, 2}}, {"anchoring", std::int64_t{1}}}};
}

void name_output(TableTree& card, int position, const char* name) {
  TableTree& output = output_card_at(card, position);
  output.edit<std::string>("name") = name;
  if (name != std::string_view("location")) return describe_content(output, {"Features"});
  // MediaPipe refuses boxes that are described as anything else.
  TableTree::Tables& meaning = table_to_edit(output, "content", "Content").tables("meaning");
  if (meaning.empty() || meaning[0].type != "Boxes") meaning = {corner_boxes()};
}

void store_anchored(const Model& model, TableTree& card, const Detector& detector) {
  name_output(card, detector.boxes_output, "location");
  name_output(card, detector.scores_output, "score");
  const Subgraph& subgraph = model.subgraphs[0];
  const Shape& boxes = subgraph.tensors[subgraph.outputs[detector.boxes_output]].shape;
  TableTree& graph = card.tables("subgraphs")[0];
  const auto store_as = [&](std::string_view name) {
    attach(graph, name, encode_anchors(graph, name, detector, boxes.empty() ? 4 : boxes.back()));
  };
  if (detector.order == BoxOrder::Xywh) {
    store_as(xywh_anchors);
    if (!has_attachment(graph, mediapipe_anchors)) return;
  } else if (const int stale = named_in(graph, "attachments", xywh_anchors); stale >= 0) {
    graph.tables("attachments").erase(graph.tables("attachments").begin() + stale);
  }
  store_as(mediapipe_anchors);
  auto& version = card.edit<std::string>("parser_version");
  version = std::max<std::string>(version, "1.5.0");  // the first with attachments
}

LabelPlace label_place(const Detector& detector) {
  if (detector.kind != Detector::Kind::PostProcessed) {
    return {.output = detector.scores_output, .lines = detector.first_class + detector.classes};
  }
  return {.output = std::max(detector.results[1], 0),
          .of_values = true,
          .lines = detector.classes,
          .may_have_leading_line = true};
}

}  // namespace

std::optional<Detector> stored_detector(const Model& model, const Warn& warn) {
  const TableTree graph = stored_subgraph_card(model);
  if (has_attachment(graph, grid_mark)) return Detector{.kind = Detector::Kind::Grid};
  const std::string_view name = has_attachment(graph, xywh_anchors) ? xywh_anchors : mediapipe_anchors;
  if (!has_attachment(graph, name)) return std::nullopt;
  try {
    Detector detector = read_anchored(graph, name);
    const std::vector<std::string> lines = stored_class_names(model, ignore_warning, label_place(detector));
    if (lines.size() > 1 && is_one_of(lines[0], {"background", "Background", "__background__", "???"})) {
      detector.first_class = 1;
      --detector.classes;
    }
    return detector;
  } catch (const Error& error) {
    warn_of_card(warn, Code::BadMetadata, fmt::format("'{}' is ignored, since it is damaged: {}", name, error.what()));
    return std::nullopt;
  }
}

bool is_described_detector(const Model& model, const Entry& entry, const Detector& detector) {
  if (entry.subgraph != 0) return false;
  const std::vector<int>& declared = model.subgraphs[0].outputs;
  if (detector.kind != Detector::Kind::PostProcessed) return tensors_of(entry.outputs) == declared;
  return std::ranges::max(detector.results) < std::ssize(declared);
}

void store_detector(Model& model, const Detector& detector, const Warn& warn) {
  if (detector.kind == Detector::Kind::Yolo) return;
  if (detector.kind == Detector::Kind::PostProcessed) {
    const auto boxes = static_cast<std::size_t>(detector.results[0]);
    const TableTree graph = stored_subgraph_card(model);
    const auto& outputs = graph.get<TableTree::Tables>("outputs");
    if (boxes < outputs.size() && !outputs[boxes].get<TableTree::Tables>("content").empty()) return;
  }
  TableTree card = card_to_edit(model, warn);
  if (detector.kind == Detector::Kind::Anchored) {
    store_anchored(model, card, detector);
  } else if (detector.kind == Detector::Kind::Grid) {
    attach(card.tables("subgraphs")[0], grid_mark, {});
  } else {
    for (std::size_t i = 0; i < result_names.size(); ++i) {
      if (detector.results[i] >= 0) name_output(card, detector.results[i], result_names[i]);
    }
  }
  store_card(model, card);
}

std::vector<std::string> stored_detector_labels(const Model& model, const Detector& detector, const Warn& warn) {
  return stored_class_names(model, warn, label_place(detector));
}

std::vector<std::string> stored_detector_names(const Model& model, const Detector& detector, const Warn& warn) {
  std::vector<std::string> lines = stored_detector_labels(model, detector, warn);
  if (std::ssize(lines) > detector.classes) lines.erase(lines.begin());
  return lines;
}

void store_detector_names(Model& model, const Detector& detector, std::vector<std::string> names, const Warn& warn) {
  const LabelPlace place = label_place(detector);
  const std::vector<std::string> old = stored_class_names(model, ignore_warning, place);
  if (!names.empty() && std::ssize(old) > detector.classes) {
    names.insert(names.begin(), old[0]);
  } else if (!names.empty() && place.lines > detector.classes) {
    names.insert(names.begin(), "background");
  }
  store_class_names(model, names, warn, place);
}

}  // namespace circlet
