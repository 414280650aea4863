// Finds the images in a folder, at any depth and in byte order of their names. Hidden files, and those that operating
// systems leave behind, are skipped; other files that are no images are skipped with a warning.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "data/files/array.h"
#include "data/files/path_list.h"

namespace circlet {

// In byte order.
std::vector<std::string> subfolders_of(const std::string& folder);
// The same, but throws if there are none.
std::vector<std::string> class_folders(const std::string& folder);

// Every file, whether it is an image or not.
void for_each_file_in(const std::string& folder, const std::function<void(const std::string& path)>& visit);

struct LabelledImages {
  PathList paths;
  Array labels;  // positions in `classes`
};

// Both throw if there is no image.
LabelledImages list_images_by_class(const std::string& folder, std::span<const std::string> classes, const Warn& warn);
// Also takes the path of one image.
PathList list_images(const std::string& path, const Warn& warn);

}  // namespace circlet
