#include "term/terminal.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/diagnostic.h"
#include "term/host.h"
#include "term/text.h"

namespace circlet::app {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

// Of printable text that styled() may have marked.
int visible_width(std::string_view text) {
  const std::size_t mark = text.find('\x1b');
  if (mark == std::string_view::npos) return display_width(text);
  return display_width(text.substr(0, mark)) + visible_width(text.substr(text.find('m', mark) + 1));
}

}  // namespace

Terminal terminal(Stream stream) {
  if (current_host) return {};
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

std::string fitted(std::string_view text, Stream stream) {
  const Terminal screen = terminal(stream);
  if (!screen.interactive) return std::string(text);
  constexpr std::string_view indent = "    ";
  std::string out;
  int column = 0;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(" \n"));
    const int width = visible_width(word);
    if (column > std::ssize(indent) && column + width > screen.width) {
      out.back() = '\n';
      out += indent;
      column = indent.size();
    }
    const std::string_view with_separator = text.substr(0, word.size() + 1);
    out += with_separator;
    column = with_separator.ends_with('\n') ? 0 : column + width + 1;
    text.remove_prefix(with_separator.size());
  }
  return out;
}

std::string heading(std::string_view title) { return fmt::format("\n{}\n", styled(title, Style::Bold)); }

void claim_standard_streams() {
  const auto is_closed = [](int descriptor) { return fcntl(descriptor, F_GETFD) < 0; };
  const bool lacks_stdout = is_closed(STDOUT_FILENO);
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (is_closed(descriptor)) open("/dev/null", O_RDWR);  // takes the lowest free number
  }
  if (lacks_stdout) fail(Code::Io, "stdout is closed; redirect it to /dev/null to discard the report");
}

bool try_print(std::string_view text) {
  if (current_host) {
    current_host->printed(text);
    return true;
  }
  return std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
}

void print(std::string_view text) {
  if (try_print(text)) return;
  if (errno == EPIPE) throw ReaderLeft();
  fail(Code::Io, "cannot write the report to stdout: {}", std::strerror(errno));
}

}  // namespace circlet::app
