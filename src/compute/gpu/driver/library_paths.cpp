#include "compute/gpu/driver/library_paths.h"

#include <dlfcn.h>
#include <glob.h>

#include <algorithm>
#include <cstdlib>

#include "core/text.h"
#include "sys/installation.h"
#include "sys/process.h"

namespace warpt::compute::gpu {
namespace {

std::string literal(const std::string& path) {
  std::string escaped;
  for (const char c : path) {
    if (c == '*' || c == '?' || c == '[' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::vector<std::string> python_prefixes() {
  std::vector<std::string> prefixes{folder_from("VIRTUAL_ENV", ""),
                                    folder_from("CONDA_PREFIX", "")};
  if (const auto python = sys::find_program("python3")) {
    prefixes.push_back(folder_name(*python) + "/..");
  }
  prefixes.insert(prefixes.end(), {folder_from("HOME", "") + "/.local", "/usr/local", "/usr"});
  // Never from the working directory.
  std::erase_if(prefixes, [](const std::string& prefix) { return !prefix.starts_with('/'); });
  return prefixes;
}

}  // namespace

std::string folder_from(const char* variable, const char* otherwise) {
  const char* value = std::getenv(variable);
  return value && *value == '/' ? value : otherwise;
}

std::string file_of(void (*function)()) {
  Dl_info found{};
  return dladdr(reinterpret_cast<void*>(function), &found) != 0 ? found.dli_fname : "";
}

std::vector<std::string> matching(const std::string& folder, const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (glob((literal(folder) + "/" + pattern).c_str(), 0, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  return paths;
}

std::vector<std::string> in_python_packages(const std::string& pattern) {
  // pipx and uv keep a tool's packages in an environment that is never activated.
  constexpr std::string_view kInWheel = "/warpt/_native/";
  const std::string own = sys::installed_path("").value_or("");
  std::vector<std::string> paths;
  if (own.ends_with(kInWheel))
    paths = matching(own.substr(0, own.size() - kInWheel.size()), pattern);
  for (const std::string& prefix : python_prefixes()) {
    std::ranges::move(matching(prefix, "lib*/python3*/*-packages/" + pattern),
                      back_inserter(paths));
  }
  return paths;
}

}  // namespace warpt::compute::gpu
