#include "graph/diagnostic.h"

namespace circlet {
namespace {

constexpr CodeInfo codes[] = {
#define CODE(name, id, meaning, remedy) {id, meaning, remedy},
#include "graph/codes.def"
#undef CODE
};

}  // namespace

const CodeInfo& info(Code code) { return codes[static_cast<int>(code)]; }
std::span<const CodeInfo> all_codes() { return codes; }

}  // namespace circlet
