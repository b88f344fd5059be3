// Files are written whole or not at all. Every failure is a usage error that names the path and the cause.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace twinbench {

/// Whether `path` is a device, a pipe or standard output, which cannot be replaced.
/// Refuses a path that is plainly no use.
bool is_stream(const std::string& path);

/// For use before the work starts. It leaves nothing behind, and does not touch an existing file.
void require_writable(const std::string& path);
/// The same for each of a command's outputs. It also refuses one that would replace another, or one of `inputs`.
void require_own_paths(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs = {});

/// Writes the pieces beside `path`, then renames them onto it.
/// A link is followed; a device or pipe is written in place.
void write_whole_file(const std::string& path, std::initializer_list<std::string_view> pieces);
inline void write_whole_file(const std::string& path, std::string_view bytes) { write_whole_file(path, {bytes}); }

/// "-" is standard input.
std::string read_whole_file(const std::string& path);

}  // namespace twinbench
