// From the regular expressions of tokenizer.json, which are Oniguruma's, to those of PCRE2.
#pragma once

#include <string>
#include <string_view>

namespace circlet::tokenizers {

// Throws at a construct that would mean something else there, and names it.
std::string in_pcre2_dialect(std::string_view pattern);

}  // namespace circlet::tokenizers
