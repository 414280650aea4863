#include "jobs/draw/marks.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <set>

#include "jobs/session/class_name.h"

namespace circlet {
namespace {

constexpr Index most_numbered_points = 24;
constexpr std::size_t most_drawn_letters = 32;

// The font has only ASCII. Accents are dropped, and a name in another script gives way to the class's number.
std::string drawable_name(std::span<const std::string> names, Index class_index) {
  const std::string name = name_or_number(names, class_index);
  utf8proc_uint8_t* plain = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name), &plain,
                   static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_STRIPMARK));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owned(plain, std::free);
  std::string text;
  for (utf8proc_ssize_t i = 0; i < size; ++i) {
    const bool continues_letter = (plain[i] & 0xc0) == 0x80;
    if (!continues_letter) text += plain[i] >= ' ' && plain[i] <= '~' ? static_cast<char>(plain[i]) : '?';
  }
  if (2 * std::ranges::count(text, '?') >= std::ssize(text) || name == std::to_string(class_index)) {
    return fmt::format("#{}", class_index);
  }
  return text.size() > most_drawn_letters ? text.substr(0, most_drawn_letters - 3) + "..." : text;
}

}  // namespace

void draw_objects(std::span<const FoundObject> objects, std::span<const std::string> class_names, Canvas& canvas) {
  for (auto object = objects.rbegin(); object != objects.rend(); ++object) {
    canvas.outline(object->box, colour_of(object->class_index));
  }
  for (const FoundObject& object : objects) {
    const std::string name = drawable_name(class_names, object.class_index);
    canvas.label(object.box, object.score == 0 ? name : fmt::format("{} {:.2f}", name, object.score),
                 colour_of(object.class_index));
  }
}

void draw_points(std::span<const FoundPoint> points, Canvas& canvas) {
  const Index count = std::ssize(points);
  for (Index point = 0; count <= most_numbered_points && point < count; ++point) {
    const auto [x, y] = points[point];
    if (std::min({x, y, 1 - x, 1 - y}) >= 0) canvas.label({x, y, x, y}, std::to_string(point), colour_of(point));
  }
  for (Index point = 0; point < count; ++point) canvas.dot(points[point].x, points[point].y, colour_of(point));
}

void draw_mask(std::span<const std::uint16_t> mask, Index columns, std::span<const std::string> class_names,
               Canvas& canvas) {
  canvas.overlay(mask, columns);
  for (const std::uint16_t class_index : std::set(mask.begin(), mask.end())) {
    if (class_index > 0) canvas.label(whole_picture, drawable_name(class_names, class_index), colour_of(class_index));
  }
}

}  // namespace circlet
