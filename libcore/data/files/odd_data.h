// Warnings about data that can be used, but is probably not what was meant.
#pragma once

#include <string>

#include "base/diagnostic.h"
#include "base/shape.h"

namespace circlet {

// `warn` may be null.
template <class... Args>
void warn_of_odd_data(const Warn& warn, MessageFormat<Args...> format, Args&&... args) {
  if (warn) warn({Code::OddData, compose(format, std::forward<Args>(args)...), {}, Severity::Warning});
}

// Ends a warning that names the first of several.
inline std::string and_more(Index others) { return others > 0 ? fmt::format(" (and {} more like it)", others) : ""; }

}  // namespace circlet
