#include "translator/front/parse.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/Tooling.h>

#include "translator/library/library.hpp"

namespace twinbench::translator {
namespace {

constexpr std::array nvcc_macros{std::pair{"__NVCC__", "1"}, std::pair{"__CUDACC_VER_MAJOR__", "(CUDA_VERSION / 1000)"},
                                 std::pair{"__CUDACC_VER_MINOR__", "(CUDA_VERSION % 1000 / 10)"}};

class ErrorCollector final : public clang::DiagnosticConsumer {
 public:
  explicit ErrorCollector(ParsedFile& file) : file_(file) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    if (level < clang::DiagnosticsEngine::Error) return;
    llvm::SmallString<256> text;
    diagnostic.FormatDiagnostic(text);
    file_.errors.push_back({diagnostic.getLocation(), text.str().str(), level == clang::DiagnosticsEngine::Fatal});
  }

 private:
  ParsedFile& file_;
};

class SkipRecorder final : public clang::PPCallbacks {
 public:
  explicit SkipRecorder(ParsedFile& file) : file_(file) {}
  void SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation /*end*/) override {
    file_.skipped.push_back(range);
  }

 private:
  ParsedFile& file_;
};

/// A user's file may ask whether nvcc is compiling it, and must get the answer that its kernel gets. The toolkit's
/// headers must not, since they would then use what only nvcc has.
class NvccMacros final : public clang::PPCallbacks {
 public:
  explicit NvccMacros(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {}

  void FileChanged(clang::SourceLocation /*where*/, FileChangeReason /*reason*/, clang::SrcMgr::CharacteristicKind kind,
                   clang::FileID /*previous*/) override {
    for (const auto& macro : nvcc_macros) {
      clang::IdentifierInfo* name = preprocessor_.getIdentifierInfo(macro.first);
      if (name->hadMacroDefinition()) name->setHasMacroDefinition(kind == clang::SrcMgr::C_User);
    }
  }

 private:
  clang::Preprocessor& preprocessor_;
};

class TreeReader final : public clang::ASTConsumer {
 public:
  TreeReader(ParsedFile& file, const std::function<void(const ParsedFile&)>& reader) : file_(file), reader_(reader) {}

  void HandleTranslationUnit(clang::ASTContext& context) override {
    file_.context = &context;
    reader_(file_);
  }

  /// No kernel can call the host functions of a system header.
  bool shouldSkipFunctionBody(clang::Decl* declaration) override {
    const clang::FunctionDecl* function = declaration->getAsFunction();
    return function != nullptr && !function->hasAttr<clang::CUDADeviceAttr>() &&
           function->getASTContext().getSourceManager().isInSystemHeader(function->getLocation());
  }

 private:
  ParsedFile& file_;
  const std::function<void(const ParsedFile&)>& reader_;
};

class ReadAction final : public clang::ASTFrontendAction {
 public:
  ReadAction(ParsedFile& file, const std::function<void(const ParsedFile&)>& reader) : file_(file), reader_(reader) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*path*/) override {
    compiler.getFrontendOpts().SkipFunctionBodies = true;
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<SkipRecorder>(file_));
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<NvccMacros>(compiler.getPreprocessor()));
    compiler.getPreprocessor().setTokenWatcher(
        [this, &sources = compiler.getSourceManager()](const clang::Token& token) {
          if (token.isAnnotation() || token.is(clang::tok::semi) || token.getLocation().isInvalid()) return;
          const clang::SourceLocation place = sources.getExpansionLoc(token.getLocation());
          if (sources.isInSystemHeader(place)) return;
          const auto [id, offset] = sources.getDecomposedLoc(place);
          file_.tokens[id].emplace(offset, SeenToken{token.getLocation(), token.getIdentifierInfo()});
        });
    return std::make_unique<TreeReader>(file_, reader_);
  }

 private:
  ParsedFile& file_;
  const std::function<void(const ParsedFile&)>& reader_;
};

/// The library has its own cooperative groups and CUB, since the real ones are written in PTX. Thrust is for the host.
bool is_replaced(const std::string& header) {
  return header.starts_with("cooperative_groups") || header.starts_with("cub/") || header.starts_with("thrust/");
}

std::string main_text(const Request& request) {
  const auto uses = [&](const char* start) {
    return std::ranges::any_of(request.library_headers, [&](const auto& header) { return header.starts_with(start); });
  };
  std::string text = "#include <twinbench/intrinsics.h>\n";
  if (uses("cooperative_groups")) text += "#include <twinbench/groups.h>\n";
  // Programs count on what the replaced headers include.
  if (uses("cub/") || uses("thrust/")) {
    for (const char* header : {"cassert", "cstdio", "limits", "type_traits", "utility"})
      text += std::string("#include <") + header + ">\n";
  }
  if (uses("cub/")) text += "#include <twinbench/blocks.h>\n";
  for (const auto& [macro, value] : nvcc_macros) text += std::string("#define ") + macro + " " + value + "\n";
  for (const auto& [macro, value] : request.defines) text += "#define " + macro + " " + value + "\n";
  const bool has_quote = request.file.find('"') != std::string::npos;
  text += "#include " + (has_quote ? '<' + request.file + '>' : '"' + request.file + '"') + "\n";
  if (request.kernel.find('<') == std::string::npos) return text;
  return text + "auto " + instance_variable + " = &" + request.kernel + ";\n";
}

}  // namespace

bool parse(const Request& request, const std::string& standard, const std::function<void(const ParsedFile&)>& reader) {
  const auto disk = llvm::vfs::getRealFileSystem();
  const auto overlay = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(disk);
  const auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  overlay->pushOverlay(memory);
  const auto provide = [&](const std::string& path, std::string_view text) {
    memory->addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(text, path));
  };
  const std::string first = std::string(library_folder) + "first/";
  const std::string last = std::string(library_folder) + "last/";
  for (const LibraryFile& file : library_files()) provide(first + "twinbench/" + std::string(file.name), file.text);
  // Clang's own prelude includes these, which a toolkit may lack.
  for (const char* header : {"texture_fetch_functions.h", "curand_mtgp32_kernel.h"}) provide(last + header, "");
  for (const std::string& header : request.library_headers) {
    if (header.find("..") == std::string::npos) provide((is_replaced(header) ? first : last) + header, "");
  }
  for (const auto& [path, text] : request.texts) provide(path, text);
  const std::string main_file = "twinbench_main.cu";
  provide(main_file, main_text(request));

  std::vector<std::string> words{"clang++",
                                 "-fsyntax-only",
                                 "-x",
                                 "cuda",
                                 "--cuda-device-only",
                                 "--cuda-gpu-arch=sm_90",
                                 "-nocudainc",
                                 "-nocudalib",
                                 "-std=" + standard,
                                 "-w",
                                 "-ferror-limit=0",
                                 "-fno-spell-checking",
                                 "-fno-caret-diagnostics",
                                 "-Wno-c++11-narrowing",
                                 "-Wno-register",
                                 "-Wno-unknown-cuda-version",
                                 "-Wno-invalid-constexpr",
                                 "-Xclang",
                                 "-target-sdk-version=12.5",
                                 "-Xclang",
                                 "-fcuda-allow-variadic-functions",
                                 "-Xclang",
                                 "-target-feature",
                                 "-Xclang",
                                 "+ptx85",
                                 "-nostdlibinc",
                                 "-resource-dir",
                                 request.headers,
                                 "-stdlib++-isystem",
                                 request.headers + "/c++",
                                 "-idirafter",
                                 request.headers + "/c",
                                 "-isystem",
                                 first};
  for (const std::string& folder : request.include_folders) words.insert(words.end(), {"-I", folder});
  for (const std::string& folder : request.toolkit_folders) words.insert(words.end(), {"-isystem", folder});
  for (const char* folder : {"/usr/local/include", "/usr/include/" TWINBENCH_PLATFORM, "/usr/include"}) {
    words.insert(words.end(), {"-idirafter", folder});
  }
  words.insert(words.end(), {"-idirafter", last, "-include", "__clang_cuda_runtime_wrapper.h", main_file});

  ParsedFile file;
  ErrorCollector errors(file);
  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions(), overlay);
  clang::tooling::ToolInvocation invocation(words, std::make_unique<ReadAction>(file, reader), files.get());
  invocation.setDiagnosticConsumer(&errors);
  invocation.run();
  return file.context != nullptr;
}

}  // namespace twinbench::translator
