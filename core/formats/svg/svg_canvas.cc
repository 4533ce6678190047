#include "core/formats/svg/svg_canvas.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <sstream>

#include "core/base/text.h"

namespace trackd {
namespace {

void Set(pugi::xml_node element, const char* name, const std::string& value) {
  element.append_attribute(name) = value.c_str();
}
void Set(pugi::xml_node element, const char* name, double value) {
  Set(element, name, fmt::format("{:.5g}", value));
}

}  // namespace

SvgCanvas::SvgCanvas(double width, double height) : group_(document_.append_child("svg")) {
  Set(group_, "xmlns", "http://www.w3.org/2000/svg");
  Set(group_, "width", width);
  Set(group_, "height", height);
  Set(group_, "viewBox", fmt::format("0 0 {} {}", width, height));
  Set(group_, "font-family", "sans-serif");
  Set(group_, "stroke-linejoin", "round");
  Fill(std::array<Pixel, 4>{{{0, 0}, {width, 0}, {width, height}, {0, height}}}, "white");
}

void SvgCanvas::BeginGroup(const std::string& id) {
  group_ = document_.document_element().append_child("g");
  Set(group_, "id", id);
}

pugi::xml_node SvgCanvas::AddShape(const char* kind, std::span<const Pixel> points) {
  std::string list;
  const Pixel* last = nullptr;
  for (const Pixel& point : points) {
    if (last != nullptr && &point != &points.back() &&
        std::hypot(point.x - last->x, point.y - last->y) < 0.5)
      continue;
    list += fmt::format("{}{:.2f},{:.2f}", last != nullptr ? " " : "", point.x, point.y);
    last = &point;
  }
  const pugi::xml_node shape = group_.append_child(kind);
  Set(shape, "points", list);
  return shape;
}

void SvgCanvas::Line(std::span<const Pixel> points, const std::string& colour, double width) {
  const pugi::xml_node line = AddShape("polyline", points);
  Set(line, "fill", "none");
  Set(line, "stroke", colour);
  Set(line, "stroke-width", width);
  Set(line, "stroke-linecap", "round");
}

void SvgCanvas::Fill(std::span<const Pixel> points, const std::string& colour) {
  Set(AddShape("polygon", points), "fill", colour);
}

void SvgCanvas::Patch(std::span<const Pixel> points, const std::string& colour, double opacity,
                      const std::string& title) {
  pugi::xml_node patch = AddShape("polygon", points);
  Set(patch, "fill", colour);
  Set(patch, "fill-opacity", opacity);
  Set(patch, "stroke", colour);
  patch.append_child("title").text() = Printable(title).c_str();
}

void SvgCanvas::Text(const Pixel& at, const std::string& text, const char* anchor, double size) {
  const pugi::xml_node element = group_.append_child("text");
  Set(element, "x", at.x);
  Set(element, "y", at.y);
  Set(element, "text-anchor", anchor);
  Set(element, "font-size", size);
  element.text() = Printable(text).c_str();
}

std::string SvgCanvas::Finish() const {
  std::ostringstream text;
  document_.save(text, " ");
  return text.str();
}

}  // namespace trackd
