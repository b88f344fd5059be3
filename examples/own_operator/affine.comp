// The operator for Vulkan: it composes maps of the form x -> scale * x + shift.
#version 460

struct Element {
  uint scale;
  uint shift;
};

Element identity() { return Element(1, 0); }
Element combine(Element a, Element b) { return Element(b.scale * a.scale, b.scale * a.shift + b.shift); }

#include <twinbench/operator.glsl>
