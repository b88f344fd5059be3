#include "simulator/ptx/module.hpp"

#include <algorithm>
#include <bit>

namespace twinbench::sim::ptx {
namespace {

constexpr uint32_t max_nesting = 64;

bool is_space(std::string_view directive) {
  return directive == ".reg" || directive == ".param" || directive == ".local" || directive == ".shared" ||
         directive == ".const" || directive == ".global";
}

class ModuleParser {
 public:
  explicit ModuleParser(std::string_view text) : tokens_(text) {}

  Module parse() && {
    while (!tokens_.peek().empty()) parse_top_level();
    return std::move(module_);
  }

 private:
  void parse_top_level() {
    bool is_extern = false;
    while (tokens_.peek() == ".visible" || tokens_.peek() == ".weak" || tokens_.peek() == ".common" ||
           tokens_.peek() == ".extern") {
      is_extern = tokens_.take() == ".extern";
    }
    if (is_space(tokens_.peek())) {
      parse_declarations(module_.variables, is_extern);
    } else if (tokens_.peek() == ".entry" || tokens_.peek() == ".func") {
      parse_function();
    } else if (tokens_.accept(".version")) {
      tokens_.take();
    } else if (tokens_.accept(".target")) {
      do {
        module_.is_debug = tokens_.take_name() == "debug" || module_.is_debug;
      } while (tokens_.accept(","));
    } else if (tokens_.accept(".address_size")) {
      if (tokens_.take_count() != 64) not_implemented("PTX with 32-bit addresses");
    } else if (tokens_.accept(".file")) {
      parse_file();
    } else if (tokens_.accept(".section")) {
      parse_section();
    } else if (tokens_.accept(".pragma")) {
      skip_statement();
    } else if (tokens_.at_directive()) {
      not_implemented("the PTX directive '" + std::string(tokens_.peek()) + "'");
    } else {
      tokens_.fail("a directive");
    }
  }

  void skip_statement() {
    while (tokens_.take() != ";") {
    }
  }

  void parse_file() {
    std::string& path = module_.files[tokens_.take_count()];
    if (!tokens_.peek().starts_with('"')) tokens_.fail("a file's name");
    const std::string_view quoted = tokens_.take();
    const auto is_octal = [&](size_t i) { return i < quoted.size() && quoted[i] >= '0' && quoted[i] <= '7'; };
    for (size_t i = 1; i + 1 < quoted.size(); ++i) {
      if (quoted[i] == '\\' && is_octal(i + 1) && is_octal(i + 2) && is_octal(i + 3)) {
        path += static_cast<char>((quoted[i + 1] - '0') * 64 + (quoted[i + 2] - '0') * 8 + (quoted[i + 3] - '0'));
        i += 3;
      } else {
        path += quoted[quoted[i] == '\\' ? ++i : i];
      }
    }
    while (tokens_.accept(",")) tokens_.take_number();
  }

  void parse_section() {
    const std::string_view name = tokens_.take();
    const bool kept = name == ".debug_info" || name == ".debug_abbrev";
    tokens_.expect("{");
    while (!tokens_.accept("}")) {
      const std::string_view directive = tokens_.take();
      const std::optional<Scalar> type =
          kept && directive.starts_with('.') ? scalar_named(directive.substr(1)) : std::nullopt;
      if (!type) continue;
      std::vector<Datum>& data = module_.sections[name];
      do {
        Datum datum{.bytes = static_cast<uint8_t>(bytes_of(*type))};
        if (tokens_.at_number()) {
          datum.number = tokens_.take_number();
        } else {
          datum.symbol = tokens_.take();
        }
        data.push_back(datum);
      } while (tokens_.accept(","));
    }
  }

  Datum parse_datum() {
    Datum datum;
    if (tokens_.at_number()) {
      datum.number = tokens_.take_number();
      if (!tokens_.accept("(")) return datum;
      datum.byte = std::countr_zero(datum.number.bits) / 8 % 8;  // "0xFF00(symbol)"
      datum.number = {};
    }
    const bool generic = tokens_.accept("generic");
    if (generic) tokens_.expect("(");
    datum.symbol = tokens_.take_name();
    if (generic) tokens_.expect(")");
    if (tokens_.accept("+") || tokens_.peek() == "-") datum.number = tokens_.take_number();
    if (datum.byte) tokens_.expect(")");
    return datum;
  }

  void parse_initialiser(Declaration& declaration) {
    if (!tokens_.accept("{")) {
      declaration.initial.push_back(parse_datum());
      return;
    }
    if (tokens_.peek() == "{")
      not_implemented("nested braces in the initialiser of '" + std::string(declaration.name) + "'");
    while (!tokens_.accept("}")) {
      declaration.initial.push_back(parse_datum());
      if (tokens_.peek() != "}") tokens_.expect(",");
    }
  }

  // All before the name.
  Declaration parse_specifiers() {
    if (!is_space(tokens_.peek())) tokens_.fail("a state space");
    Declaration declaration{.space = tokens_.take().substr(1)};
    uint32_t alignment = 0;
    bool is_pointer = false;
    while (tokens_.at_directive()) {
      const std::string_view word = tokens_.take().substr(1);
      if (word == "align") {
        const uint32_t stated = tokens_.take_count();
        if (!is_pointer) alignment = stated;
      } else if (word == "attribute") {
        while (tokens_.take() != ")") {
        }
      } else if (word == "ptr" || is_pointer) {
        is_pointer = true;
      } else if (const std::optional<Scalar> type = word == "f16x2" ? Scalar::u32 : scalar_named(word)) {
        declaration.type = *type;
        declaration.bytes = bytes_of(*type);
      } else {
        declaration.space = word;  // refused if a kernel uses it
      }
    }
    declaration.alignment = std::max(alignment, bytes_of(declaration.type));
    return declaration;
  }

  void parse_declarator(Declaration& declaration) {
    declaration.name = tokens_.take_name();
    if (tokens_.accept("<")) {
      declaration.range = tokens_.take_count();
      tokens_.expect(">");
    }
    while (tokens_.accept("[")) {
      declaration.is_array = true;
      const uint64_t extent = tokens_.peek() == "]" ? 0 : tokens_.take_number().bits;
      if (__builtin_mul_overflow(declaration.bytes, extent, &declaration.bytes)) tokens_.fail("a smaller array");
      tokens_.expect("]");
    }
    if (tokens_.accept("=")) parse_initialiser(declaration);
    if (declaration.bytes == 0) declaration.bytes = declaration.initial.size() * bytes_of(declaration.type);
  }

  void parse_declarations(std::map<std::string_view, Declaration>& declarations, bool is_extern) {
    Declaration specifiers = parse_specifiers();
    specifiers.is_extern = is_extern;
    do {
      Declaration declaration = specifiers;
      parse_declarator(declaration);
      const std::string_view name = declaration.name;
      declarations.insert_or_assign(name, std::move(declaration));
    } while (tokens_.accept(","));
    tokens_.expect(";");
  }

  void parse_parameters(Function& function, std::vector<std::string_view>& names) {
    if (!tokens_.accept("(")) return;
    while (!tokens_.accept(")")) {
      Declaration declaration = parse_specifiers();
      parse_declarator(declaration);
      names.push_back(declaration.name);
      function.scopes[0].declarations[names.back()] = std::move(declaration);
      if (tokens_.peek() != ")") tokens_.expect(",");
    }
  }

  void parse_function() {
    Function function{.is_kernel = tokens_.take() == ".entry"};
    parse_parameters(function, function.results);
    function.name = tokens_.take_name();
    parse_parameters(function, function.parameters);
    while (tokens_.peek() != "{" && tokens_.peek() != ";") {  // hints such as ".maxntid 256, 1, 1"
      if (tokens_.take() == ".pragma") skip_statement();
    }
    function.is_defined = tokens_.take() == "{";
    if (function.is_defined) parse_scope(function, 0, 0);
    Function& known = module_.functions[function.name];
    if (!known.is_defined) known = std::move(function);
  }

  Position parse_position() { return {tokens_.take_count(), tokens_.take_count(), tokens_.take_count()}; }

  void parse_location(Function& function) {
    Location location{parse_position()};
    while (!tokens_.starts_line()) {
      if (tokens_.take() == "inlined_at") location.inlined_at = parse_position();
    }
    function.locations.push_back(location);
  }

  // After its opening brace.
  void parse_scope(Function& function, uint32_t scope, uint32_t depth) {
    if (depth > max_nesting) tokens_.fail("less nesting");
    while (!tokens_.accept("}")) {
      if (tokens_.accept("{")) {
        function.scopes.push_back({.parent = scope});
        parse_scope(function, static_cast<uint32_t>(function.scopes.size() - 1), depth + 1);
      } else if (tokens_.accept(".loc")) {
        parse_location(function);
      } else if (tokens_.accept(".pragma")) {
        skip_statement();
      } else if (tokens_.at_directive()) {
        parse_declarations(function.scopes[scope].declarations, false);
      } else if (!tokens_.accept(";")) {
        parse_statement(function, scope);
      }
    }
  }

  void parse_label(Function& function, uint32_t scope, std::string_view name) {
    if (tokens_.accept(".branchtargets")) {
      do {
        function.scopes[scope].branch_targets[name].push_back(tokens_.take_name());
      } while (tokens_.accept(","));
    } else if (tokens_.accept(".callprototype") || tokens_.accept(".calltargets")) {
      skip_statement();
    } else {
      function.scopes[scope].labels[name] = static_cast<uint32_t>(function.statements.size());
    }
  }

  void parse_statement(Function& function, uint32_t scope) {
    Statement statement{.scope = scope, .locations = static_cast<uint32_t>(function.locations.size())};
    if (tokens_.accept("@")) statement.guard = parse_simple_argument();
    statement.opcode = tokens_.take_name();
    if (tokens_.accept(":")) return parse_label(function, scope, statement.opcode);
    if (!tokens_.accept(";")) statement.arguments = parse_arguments(";", 0);
    function.statements.push_back(std::move(statement));
  }

  Argument parse_simple_argument() {
    if (tokens_.at_number()) return {.kind = Argument::Kind::number, .number = tokens_.take_number()};
    Argument argument;
    argument.negated = tokens_.accept("!");
    argument.name = tokens_.take_name();
    if (tokens_.accept("+") || tokens_.peek() == "-") argument.number = tokens_.take_number();
    return argument;
  }

  Argument parse_argument(uint32_t depth) {
    if (depth > 3) tokens_.fail("less nesting");
    if (tokens_.accept("{")) return {.kind = Argument::Kind::list, .parts = parse_arguments("}", depth + 1)};
    if (tokens_.accept("[")) return {.kind = Argument::Kind::address, .parts = parse_arguments("]", depth + 1)};
    if (!tokens_.accept("(")) return parse_simple_argument();
    return {.kind = Argument::Kind::list,
            .parts = tokens_.accept(")") ? std::vector<Argument>{} : parse_arguments(")", depth + 1)};
  }

  std::vector<Argument> parse_arguments(std::string_view end, uint32_t depth) {
    std::vector<Argument> arguments;
    do {
      Argument argument = parse_argument(depth);
      if (tokens_.accept("|")) argument = {.kind = Argument::Kind::pair, .parts = {argument, parse_simple_argument()}};
      arguments.push_back(std::move(argument));
    } while (tokens_.accept(","));
    tokens_.expect(end);
    return arguments;
  }

  Tokens tokens_;
  Module module_;
};

}  // namespace

Module parse_module(std::string_view text) { return ModuleParser(text).parse(); }

std::optional<Scalar> scalar_named(std::string_view name) {
  constexpr std::string_view names[] = {"pred", "u8",  "u16", "u32",  "u64", "s8", "s16",
                                        "s32",  "s64", "f16", "bf16", "f32", "f64"};
  constexpr std::string_view untyped[] = {"b8", "b16", "b32", "b64"};
  for (size_t i = 0; i < std::size(names); ++i) {
    if (name == names[i]) return static_cast<Scalar>(i);
    if (i < std::size(untyped) && name == untyped[i]) return static_cast<Scalar>(i + 1);
  }
  return std::nullopt;
}

}  // namespace twinbench::sim::ptx
