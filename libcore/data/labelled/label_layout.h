// Tells the labelling tools' files and folders apart.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "data/files/data_request.h"

namespace circlet {

struct LabelLayout {
  enum class Format { Coco, Voc, YoloYaml, YoloFolder };

  Format format = Format::Coco;
  std::filesystem::path root;              // the file for Coco and YoloYaml
  std::filesystem::path pictures, labels;  // folders, for the others
};

// `start` is the file's first bytes.
std::optional<LabelLayout> layout_of_file(const std::string& path, std::string_view start);

// Whether layout_of_folder() has anything to find.
bool holds_label_files(const std::string& folder);
// Of a folder that is split into train, valid and test, the part that suits the purpose, with a warning that names it.
LabelLayout layout_of_folder(const std::string& folder, DataPurpose purpose, const Warn& warn);

// A folder's classes.txt, or the like.
std::optional<std::filesystem::path> class_list_in(const std::filesystem::path& folder);

}  // namespace circlet
