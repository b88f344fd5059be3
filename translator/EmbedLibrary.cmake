# Script: writes OUTPUT, which defines `library_files()` over FILES.
set(rows "")
foreach(path IN LISTS FILES)
  file(READ ${path} text)
  cmake_path(GET path FILENAME name)
  string(APPEND rows "{\"${name}\", R\"twinbench(${text})twinbench\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"translator/library/library.hpp\"
std::span<const twinbench::translator::LibraryFile> twinbench::translator::library_files() {
static const LibraryFile files[] = {\n${rows}};\nreturn files;\n}\n")
