// Runs a parsed template. It reaches nothing but the variables and the time that it is given.
#pragma once

#include <ctime>

#include "data/text/jinja/syntax.h"

namespace circlet::jinja {

// `now` is what strftime_now() writes. Several threads may render one template at once. Throws Fault.
std::string render(const Body& body, const Namespace& variables, const std::tm& now, Budget& budget);

}  // namespace circlet::jinja
