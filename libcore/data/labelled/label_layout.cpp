#include "data/labelled/label_layout.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "data/files/file_format.h"
#include "data/files/sample_folder.h"
#include "data/files/split_folder.h"
#include "data/files/words.h"
#include "data/labelled/label_paths.h"
#include "data/labelled/text_files.h"

namespace circlet {
namespace fs = std::filesystem;

namespace {

// Enough to tell a format by, also in UTF-16.
std::string opening_of(const fs::path& file) {
  std::string start(4096, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  std::erase(start, '\0');
  return start;
}

bool has_yaml_extension(const fs::path& file) {
  const std::string extension = extension_of(file.native());
  return extension == ".yaml" || extension == ".yml";
}

bool has_picture_beside(const fs::path& file) {
  const std::array beside{file.parent_path()};
  return std::ranges::any_of(
      std::array{".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff"},
      [&](auto extension) { return find_under(beside, file.stem().native() + extension).has_value(); });
}

// An empty one counts too, so that its fault is named.
bool is_voc_file(const fs::path& file) {
  if (extension_of(file.native()) != ".xml") return false;
  const std::string start = opening_of(file);
  if (first_printed(start) == 0) return has_picture_beside(file);
  return start.find("<annotation>") != start.npos || start.find("<annotation ") != start.npos;
}

// A row of numbers, beside the picture that it labels.
bool is_yolo_file(const fs::path& file) {
  if (extension_of(file.native()) != ".txt") return false;
  const std::string start = opening_of(file), row = start.substr(0, start.find_first_of("\r\n"));
  const bool has_numbers = row.find_first_not_of("0123456789.,eE+- \t\xef\xbb\xbf\xff\xfe") == row.npos;
  if (!has_numbers || std::ranges::count(row, ' ') + std::ranges::count(row, '\t') < 4) return false;
  return has_picture_beside(file);
}

// Roboflow's and Label Studio's names.
std::optional<fs::path> coco_file_in(const fs::path& folder, bool has_picture_folder) {
  auto file = entry_named(folder, {"_annotations.coco.json", "result.json"});
  if (!file || file->filename().native().starts_with('_')) return file;
  return has_picture_folder && first_printed(opening_of(*file)) == '{' ? file : std::nullopt;
}

// The folder's data.yaml, under any name.
std::optional<fs::path> yolo_yaml_in(const fs::path& folder) {
  const auto lists_pictures = [](const fs::path& file) {
    if (!has_yaml_extension(file)) return false;
    const std::string start = opening_of(file);
    const auto has = [&](const char* key) { return start.find(key) != start.npos; };
    return has("names:") && (has("train:") || has("val:") || has("test:") || has("Train:"));
  };
  const auto usual = entry_named(folder, {"data.yaml", "dataset.yaml"});
  return usual && lists_pictures(*usual) ? usual : least_file_in(folder, lists_pictures);
}

std::optional<LabelLayout> layout_of_whole(const fs::path& folder) {
  if (const auto yaml = yolo_yaml_in(folder)) return LabelLayout{LabelLayout::Format::YoloYaml, *yaml};
  const auto pictures = entry_named(folder, {"jpegimages", "images"});
  if (pictures && is_folder(*pictures)) {
    const auto notes = entry_named(folder, {"annotations"}), labels = entry_named(folder, {"labels"});
    if (labels && holds_extension(*labels, ".txt") && folded_case(pictures->filename().native()) == "images") {
      return LabelLayout{LabelLayout::Format::YoloFolder, folder, *pictures, *labels};
    }
    for (const auto& files : {notes, labels}) {
      if (files && holds_extension(*files, ".xml"))
        return LabelLayout{LabelLayout::Format::Voc, folder, *pictures, *files};
    }
  }
  if (const auto file = coco_file_in(folder, pictures.has_value()))
    return LabelLayout{LabelLayout::Format::Coco, *file};
  if (least_file_in(folder, is_voc_file)) return LabelLayout{LabelLayout::Format::Voc, folder, folder, folder};
  if (least_file_in(folder, is_yolo_file)) return LabelLayout{LabelLayout::Format::YoloFolder, folder, folder, folder};
  return std::nullopt;
}

// Such as train, valid and CVAT's obj_train_data.
std::vector<std::string> labelled_parts(const std::string& folder) {
  std::vector<std::string> names = subfolders_of(folder);
  std::erase_if(
      names, [&](const std::string& name) { return !names_a_part(name) || !layout_of_whole(fs::path(folder) / name); });
  return names;
}

}  // namespace

std::optional<fs::path> class_list_in(const fs::path& folder) {
  return entry_named(folder, {"classes.txt", "obj.names", "classes.names", "_darknet.labels", "labels.txt"});
}

std::optional<LabelLayout> layout_of_file(const std::string& path, std::string_view start) {
  if (has_yaml_extension(path)) return LabelLayout{LabelLayout::Format::YoloYaml, path};
  if (extension_of(path) == ".json" || first_printed(start) == '{') return LabelLayout{LabelLayout::Format::Coco, path};
  return std::nullopt;
}

bool holds_label_files(const std::string& folder) { return layout_of_whole(folder) || !labelled_parts(folder).empty(); }

LabelLayout layout_of_folder(const std::string& folder, DataPurpose purpose, const Warn& warn) {
  if (const auto whole = layout_of_whole(folder)) return *whole;
  return layout_of_whole(part_among(folder, labelled_parts(folder), purpose, warn)).value();
}

}  // namespace circlet
