#include "report/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "graph/diagnostic.h"

namespace circlet::app {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace

Terminal terminal(Stream stream) {
  const int descriptor = stream == Stream::Out ? STDOUT_FILENO : STDERR_FILENO;
  Terminal found;
  found.interactive = isatty(descriptor) != 0 && environment("TERM") != "dumb";
  found.colour = found.interactive && environment("NO_COLOR").empty();
  if (winsize size{}; ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) found.width = size.ws_col;

  const std::string_view columns = environment("COLUMNS");
  int chosen_width = 0;
  std::from_chars(columns.data(), columns.data() + columns.size(), chosen_width);
  if (chosen_width > 0) found.width = chosen_width;
  return found;
}

std::string styled(std::string_view text, Style style, Stream stream) {
  if (!terminal(stream).colour) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), text);
}

std::string heading(std::string_view title) { return fmt::format("\n{}\n", styled(title, Style::Bold)); }

bool try_print(std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
}

void print(std::string_view text) {
  if (try_print(text)) return;
  if (errno == EPIPE) throw ReaderLeft();
  fail(Code::Io, "cannot write the report to stdout: {}", std::strerror(errno));
}

}  // namespace circlet::app
