// From Clang's tree to the translator's. A function is lowered when a call reaches it.
#pragma once

#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>

#include <cmath>

#include "translator/front/source_text.hpp"
#include "translator/tree/build.hpp"
#include "translator/tree/query.hpp"

namespace twinbench::translator {

/// What is known of the variables outside functions.
struct Globals {
  std::set<const clang::Decl*> named_by_host;
  std::set<std::string> names;  ///< Of those on the device, made `comparable`.
};

class Lowering {
 public:
  Lowering(const ParsedFile& file, SourceText& text, const Request& request, const Globals& surveyed, Program& program);

  void lower_kernel(const clang::FunctionDecl& kernel);
  /// Whether the compiler found fault with any code that the kernel reaches.
  [[nodiscard]] bool met_errors() const { return met_errors_; }

 private:
  using Arguments = std::vector<const clang::Expr*>;
  /// The functions that parameters and variables stand for.
  using FunctionBindings = std::map<const clang::Decl*, const clang::FunctionDecl*>;

  struct Callee {
    Function* function = nullptr;
    /// The parameter, counting `this`, that it always returns a reference to. Its callers use their argument instead.
    std::optional<size_t> returned;
    bool keeps_reference = false;  ///< Otherwise a reference to a const number is returned as its value.
    bool is_inlined = false;
    bool is_open = false;            ///< It is still being lowered.
    std::set<std::string> refusals;  ///< Of a foreign function, to be reported where the user calls it.
  };

  /// The function that is being lowered.
  struct Frame {
    const clang::FunctionDecl* source = nullptr;
    Callee* callee = nullptr;
    std::map<const clang::Decl*, Expr> objects;
    FunctionBindings functions;
    Expr self;                     ///< `this`
    Variable* made = nullptr;      ///< What a constructor returns.
    clang::SourceLocation cursor;  ///< The comments before it have been placed.
    std::string name;              ///< Of the variable that holds a lambda.
  };

  // functions.cpp
  Callee& callee_of(const clang::FunctionDecl& source, const FunctionBindings& functions, bool keeps_reference = false);
  void lower_function(Frame& frame);
  Block constructor_body(const clang::CXXConstructorDecl& constructor);
  Variable* parameter(const clang::ParmVarDecl& source);
  Expr lambda(const clang::LambdaExpr& source);
  void report_errors(clang::SourceRange range);
  /// Records a refusal, and returns a value to go on with. An empty `text` stands for a function that is not known.
  Expr refuse(clang::SourceLocation where, const std::string& text, Type type = no_type);

  // types.cpp
  Type type_of(clang::QualType source, clang::SourceLocation where);
  Type type_of(const clang::Expr& source) { return type_of(source.getType(), source.getExprLoc()); }
  /// With the lengths of its arrays as they are spelt.
  Type declared_type(const clang::DeclaratorDecl& source);
  Type record_type(const clang::CXXRecordDecl& record, clang::SourceLocation where);
  void add_fields(const clang::CXXRecordDecl& record, TypeInfo& type);
  Expr field_of(Expr whole, const clang::FieldDecl& field);
  Expr base_of(Expr whole, const clang::CXXRecordDecl& derived, const clang::CXXRecordDecl& base);

  // constants.cpp
  Expr evaluated(const clang::Expr& source);
  Expr from_value(const clang::APValue& value, Type type, clang::QualType source, clang::SourceLocation where);
  /// Whether GLSL takes it, as it is spelt, for a constant expression.
  bool is_plain_constant(const clang::Expr& source);
  Expr macro_constant(const clang::Expr& source);
  Expr template_constant(const clang::SubstNonTypeTemplateParmExpr& source);
  Variable* named_constant(const std::string& name, const Expr& value, const std::function<Expr()>& spelt = {});
  /// Null unless the variable is a constant.
  Variable* constant_variable(const clang::VarDecl& source);
  Expr global(const clang::VarDecl& source, clang::SourceLocation where);
  void pin_what_was_evaluated(const clang::FunctionDecl& kernel);

  // expressions.cpp
  Expr expression(const clang::Expr* source);
  Expr plain_expression(const clang::Expr& source);
  /// What a variable, a parameter or a field of that type starts as. A reference is a pointer.
  Expr initialiser(const clang::Expr* source, clang::QualType target);
  Expr name(const clang::DeclRefExpr& source);
  Expr cast(const clang::CastExpr& source);
  Expr unary_operation(const clang::UnaryOperator& source);
  Expr binary_operation(const clang::BinaryOperator& source);
  Expr assignment(const Expr& target, Expr value, const std::string& op, Type computed);
  Expr subscript(const clang::ArraySubscriptExpr& source);
  Expr member_access(const clang::MemberExpr& source);
  Expr list(const clang::InitListExpr& source);

  // calls.cpp
  Expr function_call(const clang::CallExpr& source);
  Expr construction(const clang::CXXConstructExpr& source);
  const clang::FunctionDecl* function_named(const clang::Expr* source);
  Expr call_of(const clang::FunctionDecl& source, const Expr& self, const Arguments& arguments,
               clang::SourceLocation where, bool keeps_reference = false);
  Expr invoke(const Callee& callee, std::vector<Expr> arguments, const clang::FunctionDecl& source,
              clang::SourceLocation where);
  Expr inlined(const Function& function, const std::vector<Expr>& arguments);

  // intrinsics.cpp; each returns null for a function that is not of its kind.
  Expr intrinsic(const clang::FunctionDecl& callee, const Expr& self, const Arguments& arguments,
                 const clang::Expr& site);
  Expr number_method(const clang::FunctionDecl& callee, const Expr& self, const Arguments& arguments, Type result);
  Expr glsl_function(const clang::FunctionDecl& callee, const Arguments& arguments, const clang::Expr& site);
  Expr standard_function(const std::string& word, const Arguments& arguments, const clang::Expr& site);
  Expr memory_function(const std::string& word, const Arguments& arguments);
  Expr image_function(const std::string& word, const Arguments& arguments, const clang::Expr& site);
  /// The library's function of that name, in the namespace `scope`, that takes these types; or, without, any.
  const clang::FunctionDecl* library_function(const clang::DeclContext* scope, const std::string& word,
                                              const std::optional<std::vector<Type>>& types);

  // assembly.cpp
  void assembly(const clang::GCCAsmStmt& source, Block& block);

  // statements.cpp
  Block block_of(const clang::Stmt* source);
  void statement(const clang::Stmt* source, Block& block);
  void plain_statement(const clang::Stmt& source, Block& block);
  Expr block_with_value(const clang::StmtExpr& source);
  void local(const clang::VarDecl& source, Block& block);
  void if_statement(const clang::IfStmt& source, Block& block);
  Stmt range_loop(const clang::CXXForRangeStmt& source);
  Stmt loop(const clang::Stmt* start, const clang::VarDecl* tested, const clang::Expr* condition,
            const clang::Expr* step, const clang::Stmt* body);
  void switch_statement(const clang::SwitchStmt& source, Block& block);
  void return_statement(const clang::ReturnStmt& source, Block& block);

  const ParsedFile& file_;
  clang::ASTContext& context_;
  SourceText& text_;
  const Request& request_;
  const Globals& surveyed_;
  Program& program_;
  const clang::NamespaceDecl* library_ = nullptr;
  const clang::FunctionDecl* kernel_ = nullptr;
  Frame* frame_ = nullptr;
  bool met_errors_ = false;
  const clang::Expr* referred_to_ = nullptr;  ///< What the latest reference variable or `&` was given.

  std::map<std::tuple<const clang::FunctionDecl*, FunctionBindings, bool>, Callee> callees_;
  std::map<const clang::CXXRecordDecl*, Frame> closures_;  ///< What each lambda sees of its surroundings.
  std::map<const clang::Decl*, Type> records_;
  /// The position in its struct of each field, and of each base of a class, that holds anything.
  std::map<std::pair<const clang::Decl*, const clang::Decl*>, size_t> positions_;
  std::map<const clang::Decl*, Variable*> globals_;          ///< And local constants.
  std::vector<std::pair<Expr, Variable*>> named_constants_;  ///< With their values.
  std::map<int, Variable*> template_constants_;              ///< The kernel's own, by position.
  std::vector<Variable*> kernel_constants_;
  std::set<clang::SourceLocation> kept_names_;  ///< Where a constant is named, and the shader names it too.
  std::set<std::pair<const clang::Expr*, std::string>> open_macros_;
};

}  // namespace twinbench::translator
