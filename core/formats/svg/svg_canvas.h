// An SVG document, drawn in pixels from the top left.
#pragma once

#include <pugixml.hpp>

#include <span>
#include <string>

namespace trackd {

struct Pixel {
  double x = 0;
  double y = 0;
};

class SvgCanvas {
 public:
  SvgCanvas(double width, double height);

  // What is drawn next goes in a group of this id, which editors show as a layer.
  void BeginGroup(const std::string& id);

  // Points that are too close to show are left out.
  void Line(std::span<const Pixel> points, const std::string& colour, double width);
  void Fill(std::span<const Pixel> points, const std::string& colour);

  // A see-through shape with an outline, and a name that a browser shows under the pointer.
  void Patch(std::span<const Pixel> points, const std::string& colour, double opacity,
             const std::string& title);

  // `anchor` is start, middle or end. Any text is safe.
  void Text(const Pixel& at, const std::string& text, const char* anchor = "start",
            double size = 13);

  std::string Finish() const;

 private:
  pugi::xml_node AddShape(const char* kind, std::span<const Pixel> points);

  pugi::xml_document document_;
  pugi::xml_node group_;
};

}  // namespace trackd
