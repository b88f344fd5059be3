// The builder's walk over a function: source lines, guards, branches and calls.
#include <algorithm>

#include "simulator/ptx/builder.hpp"
#include "twinbench/error.hpp"

namespace twinbench::sim::ptx {
namespace {

struct CallParts {
  std::vector<Argument> results;
  std::string_view callee;
  std::vector<Argument> arguments;
};

// "call (results), callee, (arguments);" may leave out either list.
CallParts parts_of_call(const Statement& statement) {
  CallParts call;
  for (const Argument& argument : statement.arguments) {
    if (argument.kind == Argument::Kind::list) {
      (call.callee.empty() ? call.results : call.arguments) = argument.parts;
    } else if (call.callee.empty()) {
      call.callee = argument.name;
    }
  }
  return call;
}

bool takes_frame_address(const Statement& statement) {
  const std::vector<Argument>& arguments = statement.arguments;
  return statement.opcode == "add.u64" && arguments.size() == 3 && arguments[2].kind == Argument::Kind::number &&
         (arguments[1].name == "%SP" || arguments[1].name == "%SPL");
}

}  // namespace

// Finds the blocks, the variables of the frame, and the callee's parameter that each argument stands for.
void Builder::survey() {
  std::set<uint32_t> labelled;
  for (const NameScope& scope : function_.scopes) {
    for (const auto& [label, statement] : scope.labels) labelled.insert(statement);
  }
  for (const uint32_t statement : labelled) block_by_statement_[statement] = add_block();
  for (const auto& [variable, declaration] : function_.scopes[0].declarations) {
    if (linker.module.is_debug && variable.starts_with("__local_depot") && declaration.space == "local")
      frame_ = &declaration;
  }
  for (const Statement& statement : function_.statements) {
    if (takes_frame_address(statement)) frame_cuts_.insert(statement.arguments[2].number.bits);
    if (statement.opcode != "call" && statement.opcode != "call.uni") continue;
    const CallParts call = parts_of_call(statement);
    const auto callee = linker.module.functions.find(call.callee);
    if (callee == linker.module.functions.end()) continue;
    const auto bind = [&](const std::vector<Argument>& actual, const std::vector<std::string_view>& formal) {
      if (actual.size() != formal.size())
        malformed("a call of '" + plain_name(call.callee) + "' does not match its declaration");
      for (size_t i = 0; i < actual.size(); ++i) {
        const Declaration* declaration = look_up(actual[i].name, statement.scope).declaration;
        if (declaration == nullptr || declaration->space != "param" ||
            !arguments_.emplace(declaration, &linker.parameter(callee->second, formal[i])).second) {
          not_implemented("a call of '" + plain_name(call.callee) +
                          "' whose arguments are not .param variables of their own");
        }
      }
    };
    bind(call.results, callee->second.results);
    bind(call.arguments, callee->second.parameters);
  }
}

uint32_t Builder::add_block() {
  blocks_.emplace_back();
  return static_cast<uint32_t>(blocks_.size() - 1);
}

uint32_t Builder::block_labelled(std::string_view label) {
  for (uint32_t scope = statement_->scope;; scope = function_.scopes[scope].parent) {
    const auto& labels = function_.scopes[scope].labels;
    if (const auto found = labels.find(label); found != labels.end()) return block_by_statement_.at(found->second);
    if (scope == 0) malformed("there is no label '" + std::string(label) + "'");
  }
}

void Builder::continue_at(std::optional<uint32_t> next, uint32_t resume) {
  blocks_[block_].next = next;
  blocks_[block_].file = file_;
  blocks_[block_].line = line_;
  block_ = resume;
}

void Builder::branch_to(uint32_t block, Operand condition, uint16_t flags) {
  blocks_[block_].branch = {
      .op = Op::branch, .in = {condition}, .index = block, .flags = flags, .file = file_, .line = line_};
  const uint32_t next = add_block();
  continue_at(next, next);
}

// Code from a library's header takes the line of the user's code that it was inlined into. Without one it has line 0,
// and gets the line of the call when its function is inlined.
void Builder::follow_locations() {
  for (; locations_followed_ < statement_->locations; ++locations_followed_) {
    const auto& [position, inlined_at] = function_.locations[locations_followed_];
    Position users = position;
    in_library_ = !linker.is_users(position.file);
    if (in_library_) {
      users = !inlined_at                         ? Position{}
              : linker.is_users(inlined_at->file) ? *inlined_at
                                                  : users_positions_[*inlined_at];
      users_positions_[position] = users;
    }
    if (users.line == 0) continue;
    file_ = linker.file_index(users.file);
    line_ = users.line;
  }
}

void Builder::lower_call() {
  const CallParts call = parts_of_call(*statement_);
  const auto found = linker.module.functions.find(call.callee);
  if (found == linker.module.functions.end()) not_implemented(indirect_calls);
  const Function& callee = found->second;
  const auto home = [&](std::string_view parameter) {
    const Operand operand = linker.parameter(callee, parameter).in_register;
    if (!operand.present()) refuse();
    return operand;
  };
  if (callee.is_defined && !callee.is_kernel) {
    emit({});
    blocks_[block_].items.back().callee = &callee;
  } else if (callee.name == "vprintf" && callee.parameters.size() == 2 && callee.results.size() == 1) {
    emit({.op = Op::print,
          .out = {home(callee.results[0])},
          .in = {home(callee.parameters[0]), home(callee.parameters[1])}});
  } else if (callee.name == "__assertfail" && !callee.parameters.empty()) {
    emit({.op = Op::fail_assert, .in = {home(callee.parameters[0])}});
  } else {
    not_implemented("the external function '" + plain_name(callee.name) + "'");
  }
}

void Builder::lower_indexed_branch() {
  const Operand index = read(0, Scalar::u32);
  for (uint32_t scope = statement_->scope;; scope = function_.scopes[scope].parent) {
    const auto& lists = function_.scopes[scope].branch_targets;
    if (const auto found = lists.find(argument(1).name); found != lists.end()) {
      for (size_t i = 0; i < found->second.size(); ++i) {
        branch_to(block_labelled(found->second[i]), compare(Relation::equal, Scalar::u32, index, constant(i)), 0);
      }
      break;
    }
    if (scope == 0) refuse();
  }
  emit({.op = Op::trap, .index = linker.program.add_text("an indexed branch has no such target")});
  continue_at(std::nullopt, add_block());
}

bool Builder::lower_control() {
  if (name_ == "bra" || name_ == "ret") {
    const uint32_t destination = name_ == "ret" ? return_block : block_labelled(argument(0).name);
    if (statement_->guard) {
      branch_to(destination, read(*statement_->guard, Scalar::boolean), 0);
    } else {
      continue_at(destination, add_block());
    }
  } else if (name_ == "exit" || name_ == "trap" || name_ == "brkpt") {
    emit({.op = name_ == "exit" ? Op::exit : Op::trap, .index = linker.program.add_text("the kernel traps")});
    continue_at(std::nullopt, add_block());
  } else if (name_ == "call") {
    lower_call();
  } else if (name_ == "brx" && take("idx")) {
    lower_indexed_branch();
  } else if (frame_ != nullptr && takes_frame_address(*statement_)) {
    write_result(constant(*frame_address(argument(1), argument(2).number.bits)), take_type());
  } else {
    return false;
  }
  take("uni");
  return true;
}

void Builder::lower_statement() {
  const std::string_view opcode = statement_->opcode;
  name_ = opcode.substr(0, opcode.find('.'));
  modifiers_.clear();
  if (std::count(opcode.begin(), opcode.end(), '.') > 16) refuse();
  for (size_t dot = name_.size(); dot < opcode.size(); dot += modifiers_.back().size() + 1) {
    modifiers_.push_back(opcode.substr(dot + 1, opcode.find('.', dot + 1) - dot - 1));
  }
  const bool known = lower_control() || lower_memory(*this) || lower_arithmetic(*this) || lower_bits(*this) ||
                     lower_comparison_or_conversion(*this) || lower_synchronisation(*this) || lower_matrix(*this) ||
                     lower_texture(*this);
  if (!known || !modifiers_.empty()) refuse();
}

std::vector<CodeItem> Builder::lower() && {
  survey();
  for (uint32_t i = 0; i <= function_.statements.size(); ++i) {
    if (const auto labelled = block_by_statement_.find(i); labelled != block_by_statement_.end())
      continue_at(labelled->second, labelled->second);
    if (i == function_.statements.size()) break;
    statement_ = &function_.statements[i];
    follow_locations();
    std::optional<uint32_t> after;
    if (statement_->guard && !statement_->opcode.starts_with("bra") && !statement_->opcode.starts_with("ret")) {
      after = add_block();
      branch_to(*after, read(*statement_->guard, Scalar::boolean), Flag::negated | Flag::synthetic);
    }
    const size_t emitted = blocks_[block_].items.size();
    const uint32_t first_block = block_;
    try {
      lower_statement();
    } catch (const Error& error) {
      // Libraries hold much code that a given kernel never runs, so such an instruction is refused once it is reached.
      if (error.failure() != Failure::unsupported) throw;
      if (block_ == first_block) blocks_[block_].items.resize(emitted);
      if (!in_library_)
        throw Error(error.failure(), error.what() + (line_ == 0 ? "" : ", at line " + std::to_string(line_)));
      emit({.op = Op::refuse, .index = linker.program.add_text(error.what())});
    }
    if (after) continue_at(after, *after);
  }
  continue_at(return_block, return_block);
  return lay_out(std::move(blocks_));
}

}  // namespace twinbench::sim::ptx
