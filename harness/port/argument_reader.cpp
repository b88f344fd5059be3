// A step's `args` and `push`, from the pair file's text.
#include <algorithm>

#include "harness/port/reading.hpp"

namespace twinbench::port {
namespace {

void read_value(const Toml& node, const Names& other_keys, ArgumentSpec& argument) {
  const Names types = buffer_type_names() + Names{"bool"};
  node.allow(types + other_keys + Names{"offset", "buffer", "struct", "null", "texture", "surface"});
  for (const Toml& entry : node.entries()) {
    if (entry.key == "offset") argument.push_offset = read_small(entry, 4096);
    if (std::ranges::find(types, entry.key) == types.end()) continue;
    if (!argument.components.empty()) refuse(entry.place, "a value has one type; put several in { struct = [...] }");
    argument.type = parse_storage_type(entry.key);
    argument.components = entry.expressions();
  }
  if (argument.components.empty()) refuse(node.place, "a value needs a type and a number, such as { f32 = 2.0 }");
}

TextureSpec read_texture(const Toml& node) {
  TextureSpec texture;
  if (const Toml* filter = node.find("filter")) texture.filter = Filter(read_choice(*filter, {"nearest", "linear"}));
  if (const Toml* edge = node.find("edge")) {
    const auto modes = edge->elements();
    edge->require(modes.size() == 1 || modes.size() == 2, "one mode, or one for x and one for y");
    const Names names{"clamp", "border", "wrap", "mirror"};
    texture.edges = {EdgeMode(read_choice(modes.front(), names)), EdgeMode(read_choice(modes.back(), names))};
  }
  const bool repeats = std::ranges::max(texture.edges) >= EdgeMode::wrap;
  if (repeats) texture.normalised_coordinates = true;
  if (const Toml* coordinates = node.find("coordinates")) {
    texture.normalised_coordinates = read_choice(*coordinates, {"texels", "normalised"}) == 1;
    if (repeats && !*texture.normalised_coordinates) {
      refuse(coordinates->place,
             R"("wrap" and "mirror" need normalised coordinates. CUDA treats them as "clamp" without those)");
    }
  }
  if (const Toml* read = node.find("read"))
    texture.read_normalised = read_choice(*read, {"element", "normalised"}) == 1;
  if (const Toml* dimensions = node.find("dimensions")) {
    texture.dimensions = uint32_t(dimensions->expression().count({}, 1, 2));
  }
  if (const Toml* sampler = node.find("sampler")) texture.sampler_binding = read_small(*sampler, 255);
  return texture;
}

std::string read_buffer_name(const Toml& node, const Pair& pair) {
  const BufferSpec& buffer = pair.buffers[pair.find_buffer(node.text(), node.place)];
  if (buffer.whole_name() != node.text()) {
    refuse(node.place, node.text() + " is a field; a kernel is given all of " + buffer.whole_name());
  }
  return node.text();
}

/// A member of a struct sets no variable of its own.
ArgumentSpec read_part(const Toml& node, const Pair& pair, const Names& outer_keys) {
  if (node.kind == Toml::string) return {ArgumentSpec::pointer, node.place, read_buffer_name(node, pair)};
  if (node.kind != Toml::table) {
    refuse(node.place, "an argument is a buffer's name, or a value with its type, such as { f32 = 2.0 }");
  }
  const Names keys = outer_keys + Names{"binding", "set"};
  ArgumentSpec argument{ArgumentSpec::value, node.place};
  if (const Toml* buffer = node.find("buffer")) {
    node.allow(keys + Names{"buffer", "address", "offset"});
    argument = {ArgumentSpec::pointer, node.place, read_buffer_name(*buffer, pair)};
    if (const Toml* offset = node.find("offset")) argument.start = offset->expression();
  } else if (const Toml* texture = node.find("texture")) {
    node.allow(keys + Names{"texture", "filter", "edge", "coordinates", "read", "dimensions", "sampler"});
    argument = {ArgumentSpec::texture, node.place, read_buffer_name(*texture, pair)};
    argument.sampling = read_texture(node);
  } else if (const Toml* surface = node.find("surface")) {
    node.allow(keys + Names{"surface"});
    argument = {ArgumentSpec::surface, node.place, read_buffer_name(*surface, pair)};
  } else if (const Toml* null = node.find("null")) {
    node.allow(keys + Names{"null", "address"});
    null->require(null->flag(), "true");
    argument.kind = ArgumentSpec::null;
  } else if (const Toml* members = node.find("struct")) {
    node.allow(keys + Names{"struct"});
    argument.kind = ArgumentSpec::structure;
    for (const Toml& member : members->elements()) argument.members.push_back(read_part(member, pair, {}));
    members->require(!argument.members.empty(), "a list of values");
  } else {
    read_value(node, keys, argument);
  }
  if (const Toml* binding = node.find("binding")) argument.binding = read_small(*binding, 255);
  if (const Toml* set = node.find("set")) argument.set = read_small(*set, 31);
  if (const Toml* address = node.find("address")) argument.by_address = address->flag();
  if (const Toml* variable = node.find("variable")) {
    argument.variable = variable->text();
    variable->require(!argument.variable.empty(), "a variable's name");
  }
  if (argument.set != 0 && !argument.binding) refuse(node.place, "'set' needs a 'binding' beside it");
  return argument;
}

void add_named_values(const Toml& table, const std::string& prefix, const Pair& pair, std::vector<NamedValue>& values) {
  for (const Toml& entry : table.entries()) {
    if (entry.kind != Toml::table) {
      values.push_back({prefix + entry.key, {.place = entry.place, .components = entry.expressions()}});
    } else if (entry.find("buffer") != nullptr || entry.find("null") != nullptr) {
      values.push_back({prefix + entry.key, read_part(entry, pair, {})});
      values.back().argument.by_address = true;
    } else {
      add_named_values(entry, prefix + entry.key + ".", pair, values);
    }
  }
}

}  // namespace

ArgumentSpec read_argument(const Toml& node, const Pair& pair) { return read_part(node, pair, {"variable"}); }

std::vector<NamedValue> read_push_constants(const Toml& table, const Pair& pair) {
  std::vector<NamedValue> values;
  add_named_values(table, "", pair, values);
  return values;
}

}  // namespace twinbench::port
