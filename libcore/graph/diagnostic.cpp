#include "graph/diagnostic.h"

namespace circlet {
namespace {

constexpr CodeInfo code_infos[] = {
#define CODE(name, id, meaning, remedy) {id, meaning, remedy},
#include "graph/codes.def"
#undef CODE
};

}  // namespace

const CodeInfo& info(Code code) { return code_infos[static_cast<int>(code)]; }
std::span<const CodeInfo> all_codes() { return code_infos; }

}  // namespace circlet
