#include "data/label_columns.h"

#include <filesystem>

#include "data/files/csv_table.h"
#include "data/sources/source.h"

namespace circlet {

std::vector<std::string> label_columns_of(const DataRequest& request, const StoredMetadata& stored) {
  if (std::error_code missing; !request.path || !std::filesystem::is_regular_file(*request.path, missing)) return {};
  const GivenData given(request);
  const DataSource source = source_of(given);
  if (source.table == nullptr) return {};
  return source.table(given, stored, /*reads_targets=*/true).label_names();
}

}  // namespace circlet
