// The flags that name another runtime and its device, which validate and plan-memory share.
#pragma once

#include <string>
#include <utility>

#include "cli/choices.h"

namespace circlet::app {

inline Flag runtime_flag(std::string help) {
  const Choices<Runtime> runtimes{{"litert", Runtime::Litert},
                                  {"onert", Runtime::Onert},
                                  {"onert-micro", Runtime::OnertMicro},
                                  {"tflite-micro", Runtime::TfliteMicro}};
  return choice_flag({.name = "--runtime", .value_name = "NAME", .help = std::move(help)}, runtimes,
                     [](Request& r, Runtime chosen) { r.runtime = chosen; });
}

inline Flag pointer_bytes_flag() {
  return choice_flag({.name = "--pointer-bytes",
                      .value_name = "N",
                      .help = "The size of a pointer on the device whose TFLite Micro arena is planned.",
                      .default_value = "4"},
                     Choices<int>{{"4", 4}, {"8", 8}}, [](Request& r, int bytes) { r.pointer_bytes = bytes; });
}

}  // namespace circlet::app
