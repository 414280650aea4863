// An input is a table for `data`.
#include "data/files/csv_table.h"
#include "harness.h"

namespace circlet::fuzz {

void read_input(const Bytes& input) {
  for (const std::optional<std::string>& label : {std::optional<std::string>(), std::optional<std::string>("label")}) {
    attempt([&] {
      const CsvTable table("table.csv", in_memory(input), label);
      attempt([&] { read_ends(table.read_values(input.size() % 2 == 0)); });
      table.require_label();
      read_ends(table.read_labels({}, ignore_warning).array);
    });
  }
}

}  // namespace circlet::fuzz
