#include "data/files/path_list.h"

#include <algorithm>
#include <filesystem>

#include <array>

namespace circlet {

void PathList::Builder::add(std::string_view path) {
  text_.append(std::as_bytes(std::span(path)));
  bounds_.append_value(text_.size());
}

PathList PathList::Builder::finish() {
  PathList list;
  list.size_ = bounds_.size() / Index{sizeof(Index)} - 1;
  list.text_ = text_.finish();
  list.bounds_ = bounds_.finish();
  return list;
}

std::string PathList::operator[](Index number) const {
  std::array<Index, 2> bounds{};
  bounds_->read(number * Index{sizeof(Index)}, std::as_writable_bytes(std::span(bounds)));
  std::string path(bounds[1] - bounds[0], '\0');
  text_->read(bounds[0], std::as_writable_bytes(std::span(path)));
  return path;
}

std::string file_in(const std::string& folder, std::string name) {
  std::ranges::replace(name, '\\', '/');
  return std::filesystem::path(folder) / name;
}

}  // namespace circlet
