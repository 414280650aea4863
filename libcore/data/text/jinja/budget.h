// What a template may cost. Work is counted and not timed, so that a template passes or fails alike on every machine.
#pragma once

#include <cstddef>

#include "data/text/jinja/fault.h"

namespace circlet::jinja {

// docs/limits.md states these.
inline constexpr std::size_t most_source_bytes = std::size_t{1} << 20;
inline constexpr std::size_t most_name_bytes = 256;
inline constexpr std::size_t most_steps = 50'000'000;
inline constexpr std::size_t most_made_bytes = std::size_t{1} << 28;
inline constexpr int most_depth = 200;  // of syntax, of values, and of rendering with its macro calls

inline void check_depth(int depth) {
  if (depth > most_depth) throw Fault(Fault::Kind::Limit, fmt::format("nesting is deeper than {} levels", most_depth));
}

inline void check_size(std::size_t bytes) {
  if (bytes <= most_made_bytes) return;
  throw Fault(Fault::Kind::Limit, fmt::format("rendering makes more than {} MiB of values", most_made_bytes >> 20));
}

// One more level of recursion, while it lives.
class Deeper {
 public:
  explicit Deeper(int& depth) : depth_(depth) { check_depth(++depth_); }
  Deeper(const Deeper&) = delete;
  Deeper& operator=(const Deeper&) = delete;
  ~Deeper() { --depth_; }

 private:
  int& depth_;
};

// Steps add up over all renderings that share a budget. Bytes count for one, since its values end with it.
class Budget {
 public:
  void begin_rendering() { made_bytes_ = 0; }

  void step(std::size_t count = 1) {
    steps_ += count;
    if (steps_ > most_steps) throw Fault(Fault::Kind::Limit, fmt::format("rendering takes over {} steps", most_steps));
  }
  // For a look at each of these bytes.
  void read(std::size_t bytes) { step(bytes / 8); }
  void make(std::size_t bytes) {
    check_size(made_bytes_ += bytes);
    step(bytes / 128);
  }

 private:
  std::size_t steps_ = 0, made_bytes_ = 0;
};

}  // namespace circlet::jinja
