#include "render/graphviz.h"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>
#include <sstream>

#include "base/diagnostic.h"

namespace circlet::app {
namespace {

constexpr rlim_t most_cpu_seconds = 60;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// Files, unlike pipes, cannot fill up while the other side is busy.
File temporary_file(std::string_view text = "") {
  File file(std::tmpfile(), std::fclose);
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
      std::fseek(file.get(), 0, SEEK_SET) != 0) {
    fail(Code::Io, "cannot write a temporary file for Graphviz: {}", std::strerror(errno));
  }
  return file;
}

std::string contents(const File& file) {
  std::string text(lseek(fileno(file.get()), 0, SEEK_END), '\0');
  if (pread(fileno(file.get()), text.data(), text.size(), 0) != std::ssize(text)) {
    fail(Code::Io, "cannot read what Graphviz wrote: {}", std::strerror(errno));
  }
  return text;
}

pid_t start_dot(const File& in, const File& out, const File& err) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(in.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(out.get()), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(err.get()), STDERR_FILENO);
  std::string program = "dot", format = "-Tsvg";
  const std::array<char*, 3> argv = {program.data(), format.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    fail(Code::Io, "cannot run `dot` from the PATH: {}; install Graphviz, which --format html needs",
         std::strerror(error));
  return child;
}

std::string run_dot(std::string_view source) {
  const File in = temporary_file(source), out = temporary_file(), err = temporary_file();
  const pid_t child = start_dot(in, out, err);
  const rlimit cpu{most_cpu_seconds, most_cpu_seconds};
  prlimit(child, RLIMIT_CPU, &cpu, nullptr);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));  // a host's signal handlers need not restart it
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
    fail(Code::LimitExceeded, "Graphviz ran out of memory or of its {} s of CPU time; use --format dot",
         most_cpu_seconds);
  }
  if (status != 0) fail(Code::Io, "Graphviz's `dot` failed: {}", contents(err));
  return contents(out);
}

struct DrawingSize {
  double width = 0, height = 0;
};

DrawingSize size_of_drawing(const std::string& svg) {
  constexpr std::string_view attribute = "viewBox=\"";
  std::istringstream numbers(
      svg.substr(std::min(svg.find(attribute), svg.size() - attribute.size()) + attribute.size(), 100));
  double corner = 0;
  DrawingSize size;
  numbers >> corner >> corner >> size.width >> size.height;
  return size;
}

}  // namespace

std::vector<std::string> draw_with_graphviz(std::string_view dot_source) {
  constexpr std::string_view opening = "<svg", closing = "</svg>";
  const std::string documents = run_dot(dot_source);
  std::vector<std::string> drawings;
  for (std::size_t first = documents.find(opening); first != std::string::npos;
       first = documents.find(opening, first + 1)) {
    drawings.push_back(documents.substr(first, documents.find(closing, first) + closing.size() - first));
  }
  return drawings;
}

std::string stack_drawings(std::span<const std::string> drawings) {
  constexpr double gap = 30;
  double width = 0, top = 0;
  for (const std::string& svg : drawings) width = std::max(width, size_of_drawing(svg).width);
  std::string groups;
  for (const std::string& svg : drawings) {
    const DrawingSize size = size_of_drawing(svg);
    const std::size_t content = svg.find('>') + 1;
    groups += fmt::format("<g transform=\"translate({} {})\">{}</g>\n", (width - size.width) / 2, top,
                          svg.substr(content, svg.rfind('<') - content));
    top += size.height + gap;
  }
  return fmt::format("<svg viewBox=\"0 0 {} {}\">\n{}</svg>", width, top - gap, groups);
}

}  // namespace circlet::app
