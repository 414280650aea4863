#include "data/labelled/label_faults.h"

#include <utility>

#include "data/files/odd_data.h"

namespace circlet {
namespace {

constexpr Index most_faults_of_a_file = 10;

}  // namespace

void LabelFaults::add(const std::string& file, const Error& error) { add_line(file, error.message().text()); }

void LabelFaults::add(const std::string& file, const std::string& cause) { add_line(file, file + ": " + cause); }

void LabelFaults::add_line(const std::string& file, std::string line) {
  if (++faults_of_file_[file] <= most_faults_of_a_file) lines_.push_back(std::move(line));
}

void LabelFaults::report(const std::string& source) const {
  if (lines_.size() == 1) fail(Code::BadData, "{}", lines_[0]);
  const std::size_t files = faults_of_file_.size();
  std::vector lines{files == 1 ? fmt::format("{}: a file has several faults:", source)
                               : fmt::format("{}: {} files have faults; mend or remove them:", source, files)};
  for (const std::string& line : lines_) lines.push_back("  " + line);
  for (const auto& [file, count] : faults_of_file_) {
    if (count > most_faults_of_a_file) {
      lines.push_back(fmt::format("  {}: and {} more", file, count - most_faults_of_a_file));
    }
  }
  fail_with_lines(Code::BadData, lines);
}

void LabelFaults::note(std::string_view kind, const std::string& file, const std::string& cause) {
  Note& of_kind = notes_[kind];
  if (of_kind.count++ == 0) of_kind.first = file + ": " + cause;
}

void LabelFaults::warn_of_notes(const Warn& warn) const {
  for (const auto& [kind, of_kind] : notes_) warn_of_odd_data(warn, "{}{}", of_kind.first, and_more(of_kind.count - 1));
}

}  // namespace circlet
