// Collects what is wrong with label files, so that one run names them all.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "base/shape.h"

namespace circlet {

class LabelFaults {
 public:
  // The error's message starts with the file's name.
  void add(const std::string& file, const Error& error);
  void add(const std::string& file, const std::string& cause);
  bool empty() const { return lines_.empty(); }
  [[noreturn]] void report(const std::string& source) const;

  // For what can be used all the same. Of each `kind`, one is shown and the others are counted.
  void note(std::string_view kind, const std::string& file, const std::string& cause);
  void warn_of_notes(const Warn& warn) const;

 private:
  struct Note {
    std::string first;
    Index count = 0;
  };

  void add_line(const std::string& file, std::string line);

  std::vector<std::string> lines_;
  std::map<std::string, Index> faults_of_file_;
  std::map<std::string_view, Note> notes_;
};

}  // namespace circlet
