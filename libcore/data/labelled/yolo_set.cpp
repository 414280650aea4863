#include "data/labelled/yolo_set.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "base/limits.h"
#include "data/files/odd_data.h"
#include "data/files/sample_folder.h"
#include "data/files/split_folder.h"
#include "data/files/words.h"
#include "data/labelled/label_paths.h"
#include "data/labelled/text_files.h"

namespace circlet {
namespace fs = std::filesystem;

namespace {

// A gap keeps the numbers of the classes after it.
void settle_names(const std::string& file, YoloSet& set) {
  for (std::size_t i = 0; i < set.names.size(); ++i) {
    std::string& name = set.names[i];
    if (!is_utf8(name)) fail(Code::BadData, "{}: the name of class {} is not UTF-8; save the file so", file, i);
    name = name.empty() ? std::to_string(i) : composed(name);
  }
  if (!set.names.empty()) set.classes = std::ssize(set.names);
}

void read_class_list(const std::string& file, YoloSet& set) {
  for_each_line(read_text(file), [&](std::string_view line, Index) { set.names.emplace_back(line); });
  while (!set.names.empty() && set.names.back().empty()) set.names.pop_back();
  settle_names(file, set);
}

class DataYaml {
 public:
  explicit DataYaml(std::string path) : path_(std::move(path)) {
    std::string text = read_text(path_);
    if (text.find('\n') == text.npos) std::ranges::replace(text, '\r', '\n');
    try {
      document_ = YAML::Load(text);
    } catch (const YAML::Exception& error) {
      fail(Code::BadData, "{}: line {}: expected YAML: {}", path_, error.mark.line + 1, error.msg);
    }
    if (!document_.IsMap()) fail(Code::BadData, "{}: expected YOLO's train, val and names, found no keys", path_);
  }

  void read_classes(YoloSet& set) const {
    const YAML::Node names = value_of("names"), count = value_of("nc"), points = value_of("kpt_shape");
    if (names.IsScalar()) refuse(names, "a list or a map of names");
    for (const auto& entry : names) {
      const Index number = names.IsMap() ? count_in(entry.first) : std::ssize(set.names);
      const YAML::Node name = names.IsMap() ? entry.second : YAML::Node(entry);
      if (!name.IsScalar() && !name.IsNull()) refuse(name, "a name");
      set.names.resize(std::max<Index>(number + 1, std::ssize(set.names)));
      if (!set.names[number].empty()) refuse(name, fmt::format("one name for class {}", number));
      set.names[number] = name.Scalar();
    }
    settle_names(path_, set);
    if (!count.IsNull() && set.classes > 0 && count_in(count) != set.classes) {
      fail(Code::BadData, "{}: nc is {}, and names has {} classes", path_, count.Scalar(), set.classes);
    }
    if (!count.IsNull()) set.classes = count_in(count);
    if (points.IsSequence() && points.size() == 2) set.point_numbers = count_in(points[0]) * count_in(points[1]);
  }

  void read_sources(DataPurpose purpose, const Warn& warn, YoloSet& set) const {
    const fs::path beside = folder_above(path_);
    if (const YAML::Node root = value_of("path"); root.IsScalar()) {
      const fs::path named = beside / portable_path(root.Scalar());
      if (is_folder(named)) set.roots.push_back(named.lexically_normal());
      if (const auto moved = find_under(std::span(&beside, 1), root.Scalar())) set.roots.emplace_back(*moved);
    }
    set.roots.push_back(beside);
    const YAML::Node part = part_of(purpose, warn);
    if (!part.IsSequence()) return set.sources.push_back(find_source(part, set.roots));
    for (const YAML::Node& entry : part) set.sources.push_back(find_source(entry, set.roots));
  }

 private:
  [[noreturn]] void refuse(const YAML::Node& node, std::string_view expected) const {
    fail(Code::BadData, "{}: line {}: expected {}, found {}", path_, node.Mark().line + 1, expected,
         node.IsScalar() ? in_quotes(node.Scalar()) : "something else");
  }

  // Null if it is absent or empty. CVAT writes keys as its subsets are called, such as "Train".
  YAML::Node value_of(std::string_view key) const {
    for (const auto& entry : document_) {
      const bool is_empty = entry.second.IsScalar() ? entry.second.Scalar().empty() : entry.second.size() == 0;
      if (folded_case(entry.first.Scalar()) == key && !is_empty) return entry.second;
    }
    return YAML::Node(YAML::NodeType::Null);
  }

  Index count_in(const YAML::Node& node) const {
    const auto count = as_numeral(node.Scalar());
    if (!count || *count > limits::classes) refuse(node, fmt::format("a whole number up to {}", limits::classes));
    return *count;
  }

  YAML::Node part_of(DataPurpose purpose, const Warn& warn) const {
    std::vector<std::string_view> keys{"val", "valid", "validation", "test"};
    if (purpose == DataPurpose::Training) keys.clear();
    if (purpose != DataPurpose::Validation) keys.emplace_back("train");
    for (const std::string_view key : keys) {
      const YAML::Node part = value_of(key);
      if (part.IsNull()) continue;
      if (key != keys[0] && !key.starts_with("val")) warn_of_odd_data(warn, "{} has no val, so {} is read", path_, key);
      return part;
    }
    fail(Code::BadData, "{}: expected '{}:' with a folder or a list of pictures, found none", path_, keys[0]);
  }

  // Roboflow writes ../train/images for a folder beside the file. A bare "images" could be another part's.
  fs::path find_source(const YAML::Node& entry, std::span<const fs::path> roots) const {
    if (!entry.IsScalar()) refuse(entry, "a folder or a list of pictures");
    fs::path named = portable_path(entry.Scalar());
    if (std::error_code missing; named.is_absolute() && fs::exists(named, missing)) return named;
    const bool ends_in_images = (named / "").parent_path().filename() == "images";
    if (const auto found = find_under(roots, entry.Scalar(), ends_in_images ? 2 : 1)) return *found;
    fail(Code::BadData, "{}: line {}: {} is not found in {}", path_, entry.Mark().line + 1, entry.Scalar(),
         roots[0].string());
  }

  std::string path_;
  YAML::Node document_;
};

// A part of a split set has its names one folder up.
void find_names(const LabelLayout& layout, YoloSet& set) {
  std::vector<fs::path> folders{layout.root, layout.labels};
  folders.push_back(layout.labels / set.sources[0].lexically_relative(layout.pictures));
  const fs::path above = folder_above(layout.root);
  std::error_code unknown;
  if (names_a_part(fs::weakly_canonical(layout.root, unknown).filename())) folders.push_back(above);
  for (const fs::path& folder : folders) {
    if (const auto list = class_list_in(folder)) return read_class_list(*list, set);
    const auto yaml = entry_named(folder, {"data.yaml", "dataset.yaml"});
    if (yaml) return DataYaml(*yaml).read_classes(set);
  }
}

}  // namespace

YoloSet yolo_set(const LabelLayout& layout, DataPurpose purpose, const Warn& warn) {
  YoloSet set;
  if (layout.format == LabelLayout::Format::YoloYaml) {
    const DataYaml yaml(layout.root);
    yaml.read_classes(set);
    yaml.read_sources(purpose, warn, set);
    return set;
  }
  std::vector<std::string> parts = subfolders_of(layout.pictures);
  std::erase_if(parts, [](const std::string& name) { return !names_a_part(name); });
  set.sources = {parts.size() > 1 ? fs::path(part_among(layout.pictures, parts, purpose, warn)) : layout.pictures};
  find_names(layout, set);
  return set;
}

}  // namespace circlet
