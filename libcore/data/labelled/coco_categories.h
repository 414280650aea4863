// The classes of a COCO file, whose categories may come before or after their objects.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/labelled/coco_file.h"
#include "data/labelled/labelled_pictures.h"

namespace circlet {

class CocoCategories {
 public:
  struct Category {
    std::string id, name, supercategory;
    std::vector<std::string> point_names;
    bool is_listed = false, is_used = false;
  };

  explicit CocoCategories(std::string path) : path_(std::move(path)) {}

  // Takes a category or an annotation, and gives the category's position among the found classes.
  int note(const CocoEntry& entry);
  const Category& operator[](int position) const { return categories_[position]; }
  // By ascending id. Those that no object can have are left out of the order.
  FoundClasses classes() const;

 private:
  bool is_placeholder(const Category& category) const;

  std::string path_;
  std::vector<Category> categories_;
  std::map<std::string, int> position_of_id_;
};

}  // namespace circlet
