#include "settings/flag_spelling.h"

#include <algorithm>

namespace circlet {

std::string flag_of(std::string_view key) {
  std::string flag = (key.size() == 1 ? "-" : "--") + std::string(key);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

}  // namespace circlet
