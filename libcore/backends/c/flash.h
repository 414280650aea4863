// The constants of a C file: arrays and structs, each stored once.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "base/shape.h"
#include "model/tensor_type.h"

namespace circlet::c {

class Flash {
 public:
  // As Site's. `about` goes into a comment above a new array.
  std::string table(std::string_view role, TensorType type, std::span<const std::byte> elements,
                    std::string_view about);
  std::string record(std::string_view type, const std::string& initializer);

  // The definitions, in the order in which they were asked for.
  const std::string& text() const { return text_; }
  // With the padding that aligns them.
  Index table_bytes() const { return table_bytes_; }

 private:
  std::string next_name(std::string_view role) const;

  std::map<std::pair<std::string, std::string>, std::string> names_;  // by type and content
  std::string text_;
  Index table_bytes_ = 0;
};

}  // namespace circlet::c
