// What the standard streams are connected to, and writing to them.
#pragma once

#include <exception>
#include <string>
#include <string_view>

namespace circlet::app {

enum class Stream { Out, Err };

struct Terminal {
  bool interactive = false;  // a line can be redrawn
  bool colour = false;
  int width = 120;
};

// As the stream is now: a window may be resized.
Terminal terminal(Stream stream);

// With their ANSI numbers.
enum class Style { Bold = 1, Dim = 2, Red = 31, Green = 32, Yellow = 33, Cyan = 36 };

// Plain where the stream has no colour.
std::string styled(std::string_view text, Style style, Stream stream = Stream::Out);

// On a terminal, breaks long lines between words and indents the rest. A pipe gets them whole.
std::string fitted(std::string_view text, Stream stream);

// A blank line, then the title.
std::string heading(std::string_view title);

// Throws if stdout is closed. Otherwise the next file to be opened would take its place, and the same goes for the
// other two streams, which get /dev/null.
void claim_standard_streams();

// stdout is a pipe whose reader has had enough, as `head` does. That needs no message.
struct ReaderLeft : std::exception {};

// Write to stdout and flush. On failure one throws Error or ReaderLeft, and the other returns false.
void print(std::string_view text);
bool try_print(std::string_view text);

}  // namespace circlet::app
