// Someone else's text, shown while it arrives.
#pragma once

#include <string>
#include <string_view>

namespace circlet::app {

// Gives what printable() would for the whole text, but keeps its line breaks and tabs. Both functions take all the text
// so far, and return what is now to be shown of it.
class StreamedText {
 public:
  // Holds back a character that may not be whole yet.
  std::string more(std::string_view text);
  // With a last line break, unless the text has one.
  std::string rest(std::string_view text);

 private:
  std::string take_until(std::string_view text, std::size_t end);

  std::size_t shown_ = 0;  // bytes
};

}  // namespace circlet::app
