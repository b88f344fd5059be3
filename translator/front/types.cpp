// C++'s types as the tree's.
#include <clang/AST/RecordLayout.h>

#include "translator/front/lowering.hpp"

namespace twinbench::translator {
namespace {

bool is_image_handle(clang::QualType source) {
  for (const auto* alias = source->getAs<clang::TypedefType>(); alias != nullptr;
       alias = alias->desugar()->getAs<clang::TypedefType>()) {
    const llvm::StringRef name = alias->getDecl()->getName();
    if (name == "cudaTextureObject_t" || name == "cudaSurfaceObject_t" || name == "CUtexObject" ||
        name == "CUsurfObject")
      return true;
  }
  return false;
}

/// A lambda's captures are reached directly, so its object holds nothing.
bool holds_nothing(clang::QualType source) {
  source = source.getNonReferenceType();
  if (source->isFunctionType() || source->isNullPtrType()) return true;
  if (source->isPointerType()) return source->getPointeeType()->isFunctionType();
  const clang::CXXRecordDecl* record = source->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition()) return false;
  const auto is_void = [](const clang::FieldDecl* field) {
    return !field->getType()->isReferenceType() && holds_nothing(field->getType());
  };
  return record->isLambda() ||
         (llvm::all_of(record->fields(), is_void) &&
          llvm::all_of(record->bases(), [](const auto& base) { return holds_nothing(base.getType()); }));
}

std::string record_name(const clang::CXXRecordDecl& record) {
  if (const clang::TypedefNameDecl* alias = record.getTypedefNameForAnonDecl()) return alias->getNameAsString();
  return record.getName().empty() ? "Part" : record.getNameAsString();
}

/// The toolkit's `float4`, `dim3`, `__half2` and their like.
Type as_vector(const TypeInfo& type) {
  if (type.fields.size() < 2 || type.fields.size() > 4) return nullptr;
  const Type component = type.fields[0].type;
  for (size_t i = 0; i < type.fields.size(); ++i) {
    if (type.fields[i].type != component || type.fields[i].name != std::string(1, "xyzw"[i])) return nullptr;
  }
  return is_aggregate(component) ? nullptr : vector_type(component, type.fields.size());
}

uint64_t bytes_in_use(Type type) {
  if (is_array(type)) return type->length * bytes_in_use(type->element);
  uint64_t bytes = is_struct(type) || type == bool_type ? 0 : type->size;
  for (const Field& field : type->fields) bytes += bytes_in_use(field.type);
  return bytes;
}

}  // namespace

Type Lowering::type_of(clang::QualType source, clang::SourceLocation where) {
  if (is_image_handle(source)) return pointer_type(image_type);
  if (source->isVoidType() || holds_nothing(source)) return no_type;
  if (source->isPointerType() || source->isReferenceType()) {
    const clang::QualType target = source->getPointeeType();
    if (target->isVoidType() || (target->isRecordType() && target->isIncompleteType())) return pointer_type(no_type);
    return holds_nothing(target) ? no_type : pointer_type(type_of(target, where));
  }
  if (source->isBooleanType()) return bool_type;
  if (source->isBFloat16Type()) return bfloat_type;
  if (const clang::ArrayType* array = context_.getAsArrayType(source);
      array != nullptr && !source->isVariableArrayType()) {
    const auto* sized = llvm::dyn_cast<clang::ConstantArrayType>(array);
    return array_type(type_of(array->getElementType(), where), sized != nullptr ? sized->getZExtSize() : 0);
  }
  if (const auto* vector = source->getAs<clang::ExtVectorType>()) {
    return vector_type(type_of(vector->getElementType(), where), vector->getNumElements());
  }
  const clang::CXXRecordDecl* record = source->getAsCXXRecordDecl();
  if (record != nullptr && record->hasDefinition() && !record->isInvalidDecl()) {
    return record_type(*record->getDefinition(), where);
  }
  if (source->isIntegralOrEnumerationType() || source->isRealFloatingType()) {
    const auto size = uint64_t(context_.getTypeSizeInChars(source).getQuantity());
    if (size <= 8 && source->isRealFloatingType()) return real_type(size);
    if (size <= 8) return integer_type(size, source->isSignedIntegerOrEnumerationType());
  }
  if (record != nullptr) report_errors(record->getSourceRange());
  return refuse(where, "GLSL has no type like " + source.getAsString(context_.getPrintingPolicy()), int_type)->type;
}

Type Lowering::declared_type(const clang::DeclaratorDecl& source) {
  const std::function<Type(Type, clang::TypeLoc)> with_lengths = [&](Type type, clang::TypeLoc spelt) {
    const auto array = spelt.getAsAdjusted<clang::ArrayTypeLoc>();
    if (!is_array(type) || array.isNull()) return type;
    const clang::Expr* size = array.getSizeExpr();
    Expr length = size != nullptr && is_plain_constant(*size) ? expression(size) : nullptr;
    while (length && length->kind == Node::convert) length = length->operands[0];
    if (length && (length->kind == Node::literal || length->type->size != 4)) {
      pin(length);
      length = nullptr;
    }
    return array_type(with_lengths(type->element, array.getElementLoc()), type->length, length);
  };
  const Type type = type_of(source.getType(), source.getLocation());
  const clang::TypeSourceInfo* spelt = source.getTypeSourceInfo();
  return spelt != nullptr ? with_lengths(type, spelt->getTypeLoc().getUnqualifiedLoc()) : type;
}

Type Lowering::record_type(const clang::CXXRecordDecl& record, clang::SourceLocation where) {
  if (const auto found = records_.find(&record); found != records_.end()) return found->second;
  const bool foreign = text_.is_foreign(record.getLocation());
  const std::string word = record_name(record);
  if (foreign && word == "__half") return half_type;
  if (foreign && word == "__nv_bfloat16") return bfloat_type;
  if (foreign && word == "fragment") {
    return refuse(where, "wmma has no translation. GLSL's matrices are those of GL_KHR_cooperative_matrix", int_type)
        ->type;
  }
  report_errors(record.getSourceRange().getBegin());
  if (record.isDynamicClass()) {
    refuse(where,
           word + " has virtual functions, and GLSL has no function pointers. Use a template, or a switch on a tag");
  }
  const clang::CXXDestructorDecl* destructor = record.getDestructor();
  if (destructor != nullptr && destructor->isUserProvided() && !destructor->hasTrivialBody() &&
      destructor->hasAttr<clang::CUDADeviceAttr>()) {
    refuse(where, word + " has a destructor. Call a function where its objects end");
  }
  const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
  // A field may point to its own struct, so the type is known before its fields are.
  auto& type = const_cast<TypeInfo&>(*new_type({.kind = TypeInfo::structure,
                                                .size = uint64_t(layout.getSize().getQuantity()),
                                                .alignment = uint64_t(layout.getAlignment().getQuantity()),
                                                .name = word,
                                                .comment = text_.comment_above(record.getOuterLocStart())}));
  records_[&record] = &type;
  add_fields(record, type);
  if (const Type vector = foreign ? as_vector(type) : nullptr) return records_[&record] = vector;
  return &type;
}

void Lowering::add_fields(const clang::CXXRecordDecl& record, TypeInfo& type) {
  const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
  const auto add = [&](const clang::Decl* key, Field field) {
    if (is_none(field.type) || field.type->size == 0) return;
    publish(field.stored = field.type);
    if (record.isUnion() && !type.fields.empty()) {
      // One member stands for the union, and the others are views of its bytes.
      if (bytes_in_use(field.type) <= bytes_in_use(type.fields[0].type)) return;
      std::erase_if(positions_, [&](const auto& entry) { return entry.first.first == &record; });
      type.fields.clear();
    }
    while (std::ranges::count(type.fields, field.name, &Field::name) != 0)
      field.name += std::to_string(type.fields.size() + 1);
    positions_[{&record, key}] = type.fields.size();
    type.fields.push_back(std::move(field));
  };
  for (const clang::CXXBaseSpecifier& base : record.bases()) {
    const clang::CXXRecordDecl* parent = base.getType()->getAsCXXRecordDecl()->getDefinition();
    if (base.isVirtual()) continue;
    add(parent, {"base", type_of(base.getType(), base.getBeginLoc()),
                 uint64_t(layout.getBaseClassOffset(parent).getQuantity())});
  }
  uint64_t widest = 0;
  for (const clang::FieldDecl* field : record.fields()) {
    if (field->isBitField())
      refuse(field->getLocation(), "GLSL has no bit-fields. Use an integer, with shifts and masks");
    const bool generic = llvm::isa<clang::ClassTemplateSpecializationDecl>(record);
    const Type held = generic ? type_of(field->getType(), field->getLocation()) : declared_type(*field);
    widest = std::max(widest, bytes_in_use(held));
    add(field, {field->getName().empty() ? "part" : field->getNameAsString(), held,
                layout.getFieldOffset(field->getFieldIndex()) / 8, text_.comment_beside(field->getEndLoc())});
  }
  if (!record.isUnion() || record.fields().begin() == record.fields().end() || type.fields.empty()) return;
  if (holds(&type, TypeInfo::pointer) || widest != type.fields[0].type->size) {
    refuse(record.getLocation(), "this union has a pointer, or no member that fills it. Give it an array of integers");
  }
}

Expr Lowering::field_of(Expr whole, const clang::FieldDecl& field) {
  const Type type = type_of(field.getType(), field.getLocation());
  const auto position = positions_.find({field.getParent(), &field});
  if (is_none(type) || !is_aggregate(whole->type)) return zero(type);
  if (position != positions_.end()) return member(std::move(whole), position->second);
  const auto offset = int64_t(context_.getFieldOffset(&field) / 8);
  Expr start = address(std::move(whole));
  if (offset != 0) start = binary("+", convert(start, pointer_type(byte_type)), integer(int_type, offset));
  return deref(convert(start, pointer_type(type)));
}

Expr Lowering::base_of(Expr whole, const clang::CXXRecordDecl& derived, const clang::CXXRecordDecl& base) {
  const auto position = positions_.find({derived.getDefinition(), base.getDefinition()});
  return position == positions_.end() ? nothing() : member(std::move(whole), position->second);
}

}  // namespace twinbench::translator
