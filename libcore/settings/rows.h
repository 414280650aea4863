// The rows of the table, a function for each SettingGroup.
#pragma once

#include <vector>

#include "settings/fields.h"

namespace circlet::setting_rows {

using fields::choice, fields::count, fields::parsed, fields::real, fields::reals, fields::text, fields::texts,
    fields::toggle;
using Rows = std::vector<Setting>;

// data_rows.cpp
Rows data_rows();
Rows signal_rows();
Rows text_rows();

// model_rows.cpp
Rows model_rows();
Rows detector_rows();
Rows adapter_rows();
Rows selection_rows();

// learning_rows.cpp
Rows loss_rows();
Rows shrinking_rows();
Rows optimizer_rows();
Rows schedule_rows();

// run_rows.cpp
Rows run_rows();
Rows memory_rows();
Rows checkpoint_rows();

}  // namespace circlet::setting_rows
