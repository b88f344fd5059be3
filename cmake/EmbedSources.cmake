# Script: writes OUTPUT, which defines `kernel_sources()` over FILES, given from ROOT.
set(rows "")
foreach(path IN LISTS FILES)
  file(READ ${ROOT}/${path} text)
  string(APPEND rows "{\"${path}\", R\"twinbench(${text})twinbench\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"twinbench/sources.hpp\"
std::span<const twinbench::SourceFile> twinbench::kernel_sources() {
static const SourceFile files[] = {\n${rows}};\nreturn files;\n}\n")
