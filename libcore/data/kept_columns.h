// Columns of a table that go with its samples into the results, such as an id.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/dataset.h"

namespace circlet {

struct KeptColumns {
  std::vector<std::string> names;  // a column's number, if it has no name
  std::vector<std::string> cells;  // [sample][column], as the file spells them

  std::span<const std::string> of(Index sample) const {
    return std::span(cells).subspan(sample * std::ssize(names), names.size());
  }
};

// `list` is "A,B,...", and `data` has been opened from the request. A window of a log gets the cells of its first row.
// Throws unless the data is a table or logs, and has those columns.
KeptColumns read_kept_columns(const std::string& list, const Dataset& data, const DataRequest& request,
                              const StoredMetadata& stored);

}  // namespace circlet
