// The columns of --keep-columns in each form of predict's results. Without any, they add nothing.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "commands/predict/rows.h"
#include "data/kept_columns.h"
#include "render/json.h"

namespace circlet::app {

class KeptText {
 public:
  explicit KeptText(const KeptColumns& kept);

  std::string titles() const;
  std::string cells(Index sample) const;

 private:
  const KeptColumns& kept_;
  std::vector<NameColumn> columns_;
};

// CSV's titles: the kept ones between two lists of the results' own. One that those have too, such as "class", becomes
// "data_class".
std::string titles_around(const KeptColumns& kept, std::string_view before, std::string_view after);
// Each ends in a comma.
std::string kept_csv_fields(const KeptColumns& kept, Index sample);
bool is_ascii(const KeptColumns& kept);

// An object from each name to its cell's text.
Json kept_json(const KeptColumns& kept, Index sample);

}  // namespace circlet::app
