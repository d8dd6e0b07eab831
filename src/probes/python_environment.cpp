#include "probes/python_environment.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "core/text.h"
#include "probes/parsing.h"
#include "sys/environment.h"
#include "sys/process.h"

namespace warpt::probes {
namespace {

using Paths = std::vector<std::string>;

std::string working_folder() {
  std::array<char, PATH_MAX> path{};
  return getcwd(path.data(), path.size()) ? path.data() : "";
}

// Links in the last part are kept: that is how a venv's interpreter knows its venv.
std::string absolute(const sys::Root& live, const std::string& path) {
  const std::string whole = path.starts_with('/') ? path : working_folder() + "/" + path;
  const std::string folder = live.resolve(folder_name(whole) + "/").value_or(folder_name(whole));
  return (folder == "/" ? "" : folder) + "/" + base_name(whole);
}

// The versions that pyenv would try, in order.
std::string pyenv_choice(const sys::Root& live, const std::string& pyenv) {
  if (std::string chosen = sys::variable("PYENV_VERSION"); !chosen.empty()) {
    return replace_all(chosen, ":", "\n");
  }
  for (std::string folder = working_folder(); !folder.empty(); folder = folder_name(folder)) {
    if (auto chosen = live.text(folder + "/.python-version")) return *chosen;
  }
  return live.text(pyenv + "/version").value_or("system");
}

Reading<std::string> follow_pyenv_shim(const sys::Root& live, const std::string& shim) {
  const std::string pyenv = folder_name(folder_name(shim));
  const std::string chosen = pyenv_choice(live, pyenv);
  for (const std::string_view line : lines(chosen)) {
    const std::string version(words(line).at(0));
    if (version == "system" || version.starts_with('#')) continue;
    // "3.11" stands for the latest 3.11.N.
    const std::string versions = pyenv + "/versions/";
    std::string folder = versions + version;
    if (!live.exists(folder)) {
      const std::vector<int> patches = live.numbered(versions, version + ".");
      if (patches.empty()) return Absence{Reason::not_found, "pyenv has no version " + version};
      folder += "." + std::to_string(patches.back());
    }
    if (auto program = sys::find_program(folder + "/bin/" + base_name(shim))) return program;
  }
  const std::string search_path = sys::variable("PATH");
  for (const std::string_view folder : split(search_path, ':')) {
    if (folder.empty() || folder.ends_with("/shims")) continue;
    if (auto program = sys::find_program(std::string(folder) + "/" + base_name(shim))) {
      return absolute(live, *program);
    }
  }
  return Absence{Reason::not_found, "pyenv finds no " + base_name(shim)};
}

// An installation proper, as opposed to a venv that borrows one.
struct Installation {
  std::string prefix;
  // "python3.11", or "python3.13t" if free-threaded.
  std::string library;
};

Reading<Installation> installation_of(const sys::Root& live, const std::string& program) {
  const Reading<std::string> real = live.resolve(program);
  if (!real) return real.absence();
  const std::string prefix = folder_name(folder_name(*real));
  if (base_name(*real).starts_with("python3.")) return Installation{prefix, base_name(*real)};
  const Paths libraries = live.list(prefix + "/lib", "python3.");
  if (base_name(*real).starts_with("python") && libraries.size() == 1) {
    return Installation{prefix, libraries[0]};
  }
  return Absence{Reason::not_supported,
                 program + " is a wrapper or not Python 3; name the interpreter with --python"};
}

std::string version_of(const sys::Root& live, const Installation& python) {
  const std::string header =
      live.read(python.prefix + "/include/" + python.library + "/patchlevel.h").value_or("");
  for (const std::string_view line : lines(header)) {
    const auto parts = words(line);
    if (parts.size() == 3 && parts[1] == "PY_VERSION") return replace_all(parts[2], "\"", "");
  }
  return python.library.substr(std::string_view("python").size());
}

Paths site_folders(const std::string& prefix, const std::string& library) {
  return {prefix + "/lib64/" + library + "/site-packages",
          prefix + "/lib/" + library + "/site-packages"};
}

void append(Paths& paths, const Paths& more) {
  paths.insert(paths.end(), more.begin(), more.end());
}

Paths shared_folders(const Installation& python) {
  Paths folders;
  if (sys::variable("PYTHONNOUSERSITE").empty()) {
    const std::string base = sys::variable("PYTHONUSERBASE");
    folders = site_folders(base.empty() ? sys::variable("HOME") + "/.local" : base, python.library);
  }
  // Distributions keep what pip installs apart from their own packages.
  if (python.prefix == "/usr") {
    folders.push_back("/usr/local/lib/" + python.library + "/dist-packages");
    folders.emplace_back("/usr/lib/python3/dist-packages");
    append(folders, site_folders("/usr/local", python.library));
  }
  append(folders, site_folders(python.prefix, python.library));
  return folders;
}

// PYTHONPATH, then each site folder and the folders that its .pth files add.
Paths import_order(const sys::Root& live, const Paths& sites) {
  Paths folders;
  const auto add = [&](const std::string& folder) {
    const Reading<std::string> real = live.resolve(folder);
    if (!real || !live.exists(*real) || std::ranges::count(folders, *real) > 0) return false;
    folders.push_back(*real);
    return true;
  };
  const std::string python_path = sys::variable("PYTHONPATH");
  for (const std::string_view folder : split(python_path, ':')) {
    if (!folder.empty()) add(absolute(live, std::string(folder)));
  }
  for (const std::string& site : sites) {
    if (!add(site)) continue;
    for (const std::string& name : live.list(site)) {
      if (!name.ends_with(".pth")) continue;
      const std::string text = live.read(site + "/" + name).value_or("");
      for (const std::string_view line : lines(text)) {
        if (line.starts_with('#') || line.starts_with("import ")) continue;
        add((line.starts_with('/') ? "" : site + "/") + std::string(line));
      }
    }
  }
  return folders;
}

Reading<PythonEnvironment> read_venv(const sys::Root& live, const std::string& interpreter,
                                     const Settings& settings) {
  const std::string prefix = folder_name(folder_name(interpreter));
  const Paths libraries = live.list(prefix + "/lib", "python3.");
  if (libraries.empty()) return Absence{Reason::not_found, prefix + "/lib/python3.*"};
  // The interpreter that it borrows may have been upgraded since; a copied one has not.
  const Reading<Installation> base = installation_of(live, interpreter);
  const bool borrowed = base && base->prefix != prefix;
  const Installation python =
      borrowed ? *base : Installation{folder_name(settings["home"]), libraries.back()};
  Paths sites = site_folders(prefix, python.library);
  if (lower(settings["include-system-site-packages"]) == "true") {
    append(sites, shared_folders(python));
  }
  return PythonEnvironment{interpreter, PythonKind::venv, version_of(live, python),
                           import_order(live, sites)};
}

bool is_pyenv_shim(const sys::Root& live, const std::string& program) {
  const std::string folder = folder_name(program);
  return folder.ends_with("/shims") && live.exists(folder_name(folder) + "/versions");
}

}  // namespace

Reading<std::string> find_python(const std::string& named) {
  if (named.empty()) {
    if (auto python = sys::find_program("python3")) return python;
    if (auto python = sys::find_program("python")) return python;
    return Absence{Reason::not_found, "neither python3 nor python is on PATH"};
  }
  Reading<std::string> program = sys::find_program(named);
  if (program) return program;
  const Reading<std::string> inside = sys::find_program(named + "/bin/python");
  return inside ? inside : program;
}

Reading<PythonEnvironment> read_python_environment(const sys::Root& live,
                                                   const std::string& interpreter) {
  Reading<std::string> program = absolute(live, interpreter);
  const bool by_pyenv = is_pyenv_shim(live, *program);
  if (by_pyenv) program = follow_pyenv_shim(live, *program);
  if (!program) return program.absence();
  if (const auto settings = live.read(folder_name(folder_name(*program)) + "/pyvenv.cfg")) {
    return read_venv(live, *program, Settings(*settings));
  }
  return installation_of(live, *program).map([&](const Installation& python) {
    PythonKind kind =
        by_pyenv && contains(*program, "/versions/") ? PythonKind::pyenv : PythonKind::system;
    if (live.exists(python.prefix + "/conda-meta")) kind = PythonKind::conda;
    return PythonEnvironment{*program, kind, version_of(live, python),
                             import_order(live, shared_folders(python))};
  });
}

}  // namespace warpt::probes
