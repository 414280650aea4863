#include "jobs/draw/draw_findings.h"

#include <utf8proc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <memory>
#include <set>

#include "jobs/draw/drawn_file.h"

namespace circlet {
namespace {

constexpr Index most_drawing_threads = 4;  // each holds a picture
constexpr Index most_numbered_points = 24;
constexpr std::size_t most_drawn_letters = 32;

// The font has only ASCII. Accents are dropped, and a name in another script gives way to the class's number.
std::string drawable_name(const Findings& findings, Index class_index) {
  const std::string name = findings.class_name(class_index);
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

// The best box lies on top, and its label has the first choice of a place.
void draw_objects(const Findings& findings, Index sample, Canvas& canvas) {
  const std::vector<FoundObject> objects = findings.objects(sample);
  for (auto object = objects.rbegin(); object != objects.rend(); ++object) {
    canvas.outline(object->box, colour_of(object->class_index));
  }
  for (const FoundObject& object : objects) {
    canvas.label(object.box, fmt::format("{} {:.2f}", drawable_name(findings, object.class_index), object.score),
                 colour_of(object.class_index));
  }
}

void draw_points(const Findings& findings, Index sample, Canvas& canvas) {
  const std::vector<FoundPoint> points = findings.points(sample);
  const Index count = std::ssize(points);
  if (findings.data().labelling() == Labelling::Keypoints)
    canvas.outline(findings.picture(sample).crop, {200, 200, 200});
  for (Index point = 0; count <= most_numbered_points && point < count; ++point) {
    const auto [x, y] = points[point];
    if (std::min({x, y, 1 - x, 1 - y}) >= 0) canvas.label({x, y, x, y}, std::to_string(point), colour_of(point));
  }
  for (Index point = 0; point < count; ++point) canvas.dot(points[point].x, points[point].y, colour_of(point));
}

// With a key to its classes, down the left edge.
void draw_mask(const Findings& findings, Index sample, Canvas& canvas) {
  const std::vector<std::uint16_t> mask = findings.mask(sample);
  canvas.overlay(mask, findings.sought().mask.width);
  for (const std::uint16_t class_index : std::set(mask.begin(), mask.end())) {
    if (class_index > 0) canvas.label(whole_picture, drawable_name(findings, class_index), colour_of(class_index));
  }
}

Canvas canvas_of(const std::string& path) try { return Canvas(path); } catch (const Error& error) {
  fail(error.code(), "{}: {}", path, error.message());
}

}  // namespace

void draw_findings(const Findings& findings, std::span<const Drawing> drawings, const std::string& folder,
                   int threads) {
  const Sought::Kind kind = findings.sought().kind;
  const auto draw = kind == Sought::Objects ? draw_objects : kind == Sought::Points ? draw_points : draw_mask;
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    try {
      for (std::size_t place = next++; place < drawings.size(); place = next++) {
        const Drawing& drawing = drawings[place];
        Canvas canvas = canvas_of(findings.data().sample_name(drawing.samples[0]));
        for (const Index sample : drawing.samples) draw(findings, sample, canvas);
        write_drawn_file(canvas, std::filesystem::path(folder) / drawing.name);
      }
    } catch (...) {
      next = drawings.size();
      throw;
    }
  };
  std::vector<std::future<void>> helpers;  // each waits for its thread as it is destroyed
  while (std::ssize(helpers) + 1 < std::min({Index{threads}, most_drawing_threads, Index{std::ssize(drawings)}})) {
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace circlet
