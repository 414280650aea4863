#include "term/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <cstdio>
#include <memory>

#include "term/host.h"
#include "term/terminal.h"
#include "term/text.h"

namespace circlet::app {
namespace {

using Level = spdlog::level::level_enum;

bool status_is_shown = false;
bool is_muted = false;

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("circlet", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%v");
    return made;
  }();
  return instance;
}

Level least_level(Verbosity verbosity) {
  if (verbosity == Verbosity::Quiet) return Level::err;
  return verbosity == Verbosity::Normal ? Level::info : Level::debug;
}

void log_line(Level level, const std::string& prefix, std::string_view message, bool is_multiline = false) {
  if (current_host) {
    if (level >= least_level(current_host->verbosity)) current_host->logged(printable(message), level >= Level::warn);
    return;
  }
  if (!logger().should_log(level)) return;
  show_status("");
  const std::string line =
      fitted(prefix + (is_multiline ? printable_message(message) : printable(message)), Stream::Err);
  logger().log(level, spdlog::string_view_t(line));
}

std::string label(std::string_view word, Style style) {
  return fmt::format("circlet: {}: ", styled(word, style, Stream::Err));
}

}  // namespace

void set_verbosity(Verbosity verbosity) {
  if (current_host) {
    current_host->verbosity = verbosity;
  } else {
    logger().set_level(least_level(is_muted ? Verbosity::Quiet : verbosity));
  }
}

void log_only_errors() {
  is_muted = true;
  set_verbosity(Verbosity::Quiet);
}

void log_error(std::string_view message, bool is_multiline) {
  log_line(Level::err, label("error", Style::Red), message, is_multiline);
}
void log_hint(std::string_view message) { log_line(Level::err, label("hint", Style::Cyan), message); }
void log_warning(std::string_view message) { log_line(Level::warn, label("warning", Style::Yellow), message); }
void log_progress(std::string_view message) { log_line(Level::info, "", message); }
void log_detail(std::string_view message) { log_line(Level::debug, "", message); }

std::string printable_message(std::string_view message) {
  std::string text;
  for (std::size_t end = message.find('\n'); end != std::string_view::npos; end = message.find('\n')) {
    text.append(printable(message.substr(0, end))).append("\n    ");
    message.remove_prefix(end + 1);
  }
  return text + printable(message);
}

bool shows_status() { return terminal(Stream::Err).interactive && logger().should_log(Level::info); }

void show_status(std::string_view line) {
  if (current_host || is_muted || (line.empty() && !status_is_shown)) return;
  status_is_shown = !line.empty();
  std::fputs(fmt::format("\r{}\x1b[K", line).c_str(), stderr);
}

}  // namespace circlet::app
