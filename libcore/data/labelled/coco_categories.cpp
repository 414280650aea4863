#include "data/labelled/coco_categories.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "base/limits.h"
#include "data/files/words.h"
#include "data/labelled/text_files.h"

namespace circlet {

int CocoCategories::note(const CocoEntry& entry) {
  const bool is_category = entry.list == CocoEntry::List::Categories;
  const std::string& id = is_category ? entry.id : entry.category_id;
  const auto [found, is_new] = position_of_id_.try_emplace(id, static_cast<int>(categories_.size()));
  if (is_new) categories_.push_back({.id = id, .name = id});
  if (std::ssize(categories_) > limits::classes) {
    fail(Code::LimitExceeded, "{}: expected at most {} categories", path_, limits::classes);
  }
  Category& category = categories_[found->second];
  category.is_used = category.is_used || !is_category;
  if (!is_category) return found->second;

  const std::string name = composed(std::string(trimmed(entry.name)));
  if (id.empty() || name.empty()) {
    fail(Code::BadData, "{}: categories[{}]: expected an id and a name", path_, entry.position);
  }
  if (category.is_listed && category.name != name) {
    fail(Code::BadData, "{}: the categories {} and {} both have the id {}", path_, in_quotes(category.name),
         in_quotes(name), id);
  }
  category = {id, name, entry.supercategory, entry.point_names, true, category.is_used};
  return found->second;
}

// Roboflow lists the project as a category above the others, and some converters list the background.
bool CocoCategories::is_placeholder(const Category& category) const {
  if (category.is_used) return false;
  const std::string name = folded_case(category.name);
  if (name == "background" || name == "_background_" || name == "__background__") return true;
  return category.id == "0" && category.supercategory == "none" &&
         std::ranges::any_of(categories_, [&](const Category& other) { return other.supercategory == category.name; });
}

FoundClasses CocoCategories::classes() const {
  FoundClasses classes;
  for (const Category& category : categories_) {
    if (category.is_listed && !is_placeholder(category)) classes.order.push_back(std::ssize(classes.names));
    classes.names.push_back(category.name);
    classes.ids.push_back(as_numeral(category.id).value_or(-1));
  }
  std::ranges::sort(classes.order, {}, [&](Index position) {
    return std::pair<Index, const std::string&>(classes.ids[position], categories_[position].id);
  });
  return classes;
}

}  // namespace circlet
