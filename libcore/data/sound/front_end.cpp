#include "data/sound/front_end.h"

namespace circlet {

void check_features(std::string_view /*text*/) {}

}  // namespace circlet
