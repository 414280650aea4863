// Numbers as tables spell them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace circlet {

// A finite number with a decimal point or comma, or TRUE or FALSE.
std::optional<double> parse_csv_number(std::string_view text);

// What spreadsheets and data frames write for a missing value.
bool means_missing(const std::string& word);

// Watches a file's numbers, since "1,234" and "1.234" mean different things in different countries.
class DecimalMarks {
 public:
  void note(std::string_view number, std::int64_t line);
  // Throws if the file uses both marks, or if the one that it uses may well group thousands.
  void check(const std::string& path, char delimiter) const;

 private:
  struct Use {
    std::string first;  // empty if there is none
    std::int64_t line = 0;
    bool may_group_thousands = true;  // in every number that has it
  };

  Use point_, comma_;
  bool has_unmarked_ = false;
};

}  // namespace circlet
