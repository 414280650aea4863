// The definitions of libkernels/portable, and the choice of those that a file needs.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace circlet::c {

// By name. A definition runs from a comment that starts "/* NAME: " in column 0 to the next, or to its file's end.
using RoutineLibrary = std::map<std::string_view, std::string_view>;

// A form feed ends each file. Throws at a name that is defined twice.
RoutineLibrary parse_routines(std::string_view text);
const RoutineLibrary& portable_routines();

class UsedRoutines {
 public:
  explicit UsedRoutines(const RoutineLibrary& library = portable_routines()) : library_(library) {}

  // With all that its code names in turn.
  void add(std::string_view name);
  // Each definition once, after those that it names.
  const std::string& text() const { return text_; }

 private:
  const RoutineLibrary& library_;
  std::set<std::string_view> added_;
  std::string text_;
};

}  // namespace circlet::c
