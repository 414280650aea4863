// The choice of those definitions of libkernels/portable that a file needs.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace circlet::c {

// A definition runs from a comment that starts "/* NAME: " in column 0 to the next, or to its file's end.
class UsedRoutines {
 public:
  // With all that its code names in turn.
  void add(std::string_view name);
  // Each definition once, after those that it names.
  const std::string& text() const { return text_; }

 private:
  std::set<std::string_view> added_;
  std::string text_;
};

}  // namespace circlet::c
