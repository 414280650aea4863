// A list of paths whose memory does not grow with its length.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/spool.h"

namespace circlet {

// Paths by number, in a temporary file once they are many.
class PathList {
 public:
  class Builder {
   public:
    Builder() { bounds_.append_value(Index{0}); }
    void add(std::string_view path);
    PathList finish();

   private:
    Spool text_{"the list of files"}, bounds_{"the list of files"};
  };

  Index size() const { return size_; }
  std::string operator[](Index number) const;

 private:
  std::shared_ptr<const ByteSource> text_, bounds_;  // path i is text[bounds[i], bounds[i + 1])
  Index size_ = 0;
};

// The path of a file that a list names, relative to this folder. Backslashes are slashes, as on Windows.
std::string file_in(const std::string& folder, std::string name);

}  // namespace circlet
