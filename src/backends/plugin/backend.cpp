// Outside vendors' plug-ins. A file's name is its vendor's, so none is loaded merely to be listed.
#include <algorithm>

#include "backends/backend.h"
#include "backends/merge.h"
#include "backends/plugin/library.h"
#include "core/text.h"
#include "sys/os/process.h"
#include "sys/recall.h"

namespace warpt::backends {
namespace {

constexpr const char* kPathVariable = "WARPT_PLUGIN_PATH";
constexpr const char* kFix = "Get a current plug-in from its vendor, or remove the file.";
constexpr const char* kServedFix = "Mend or update that Python backend, or remove it.";

struct PluginFile {
  WARPT_RECORD(PluginFile);
  WARPT_FIELD(std::string, vendor, "", "Its name without .so, in lower case");
  WARPT_FIELD(std::string, path, "", "Where it is");
  WARPT_FIELD(bool, served, "", "It is no file, but another process answers for it");
};

struct PluginSearch {
  WARPT_RECORD(PluginSearch);
  WARPT_FIELD(std::vector<PluginFile>, files, "", "The first of each name");
  WARPT_FIELD(std::vector<std::string>, refused, "", "Entries of the path that are not absolute");
};

// PREFIX/lib/warpt/plugins for PREFIX/bin/warpt, so that an installation can be moved.
std::string install_folder(const sys::Root& live) {
  const std::string program = live.resolve(sys::os::own_program()).value_or("");
  const std::string folder = folder_name(program);
  if (!folder.ends_with("/bin")) return "";
  return folder_name(folder) + "/lib/warpt/plugins";
}

PluginSearch search(const sys::Root& live) {
  PluginSearch found;
  for (const ServedPlugin& served : served_plugins()) {
    found.files.push_back({served.vendor, served.origin, true});
  }
  const auto add = [&found](const std::string& path) {
    const std::string name = base_name(path);
    if (!name.ends_with(".so") || name.starts_with('.')) return;
    const std::string vendor = lower(name.substr(0, name.size() - 3));
    if (std::ranges::count(found.files, vendor, &PluginFile::vendor) == 0) {
      found.files.push_back({vendor, path});
    }
  };
  const std::string places =
      sys::environment_variable(live, kPathVariable).value_or("") + ":" + install_folder(live);
  for (const std::string_view entry : split(places, ':')) {
    const std::string place(entry);
    if (place.empty()) continue;
    // It would depend on the working folder, where anyone may have left a library.
    if (!place.starts_with('/')) {
      found.refused.push_back(place);
      continue;
    }
    const std::vector<std::string> names = live.list(place);
    if (names.empty()) add(place);
    for (const std::string& name : names) add(place + "/" + name);
  }
  return found;
}

Reading<PluginLibrary> open_file(const PluginFile& file) {
  if (!file.served) return PluginLibrary::open(file.path);
  const std::vector<ServedPlugin> served = served_plugins();
  return PluginLibrary::open(*std::ranges::find(served, file.vendor, &ServedPlugin::vendor));
}

class Plugin : public AcceleratorBackend {
 public:
  explicit Plugin(PluginFile file) : file_(std::move(file)) {}

  std::string vendor() const override { return file_.vendor; }
  bool detect(const Host&) const override { return true; }

  VendorReport get_info(const Host& host) const override {
    const auto devices = ask<Accelerator>(host, "devices", &PluginLibrary::describe);
    if (!devices) return {{.attempts = {failed(devices.absence())}}};
    return {.devices = *devices};
  }

  // In a child of its own, so that a health check that crashes does not cost the list.
  void run_health_check(const Host& host, VendorReport& report) const override {
    if (!report.stack.attempts.empty() || report.devices.empty()) return;
    const auto healths = ask<Health>(host, "health", &PluginLibrary::health);
    for (std::size_t i = 0; i < report.devices.size(); ++i) {
      Health& health = report.devices[i].health;
      if (healths && i < healths->size()) health = (*healths)[i];
      if (healths) continue;
      health.verdicts = {{Status::warn, "its plug-in's health check did not finish",
                          healths.absence().detail, fix(), Action::configure}};
    }
  }

  // This is the sampler's child already.
  void sample(const Host&, const std::vector<AcceleratorInfo>& devices,
              const SampleSink& report) override {
    if (!library_) library_ = open_file(file_);
    for (std::size_t position = 0; position < devices.size(); ++position) {
      const AcceleratorInfo& info = devices[position];
      report(position,
             library_ ? library_->sample(info.vendor_index.value_or(-1), info.memory_total_bytes)
                      : silent_telemetry(DeviceState::unresponsive, library_.absence().detail));
    }
  }

 private:
  const char* fix() const { return file_.served ? kServedFix : kFix; }

  template <class T>
  Reading<std::vector<T>> ask(const Host& host, const std::string& question,
                              T (PluginLibrary::*of_device)(std::uint32_t) const) const {
    using All = std::vector<T>;
    const auto in_child = [&] {
      return open_file(file_).map([&](const PluginLibrary& library) {
        All all;
        for (std::uint32_t i = 0; i < library.count(); ++i) all.push_back((library.*of_device)(i));
        return all;
      });
    };
    return sys::recall<All>(host.root, "plugin " + file_.vendor + " " + question, [&] {
      return sys::isolated<All>(file_.path, in_child,
                                {.deadline_seconds = source_deadline_seconds(0)});
    });
  }

  Attempt failed(const Absence& why) const {
    return {file_.vendor + " plug-in", why.reason, why.detail, fix()};
  }

  PluginFile file_;
  Reading<PluginLibrary> library_;
};

// Has no devices; it is there to say why a plug-in that the user expects is missing.
class RefusedPlaces : public AcceleratorBackend {
 public:
  explicit RefusedPlaces(std::vector<std::string> places) : places_(std::move(places)) {}

  std::string vendor() const override { return "plug-ins"; }
  bool detect(const Host&) const override { return true; }

  VendorReport get_info(const Host&) const override {
    return {{.attempts = {{kPathVariable, Reason::malformed,
                           "ignored, because not absolute: " + printable(join(places_)),
                           "Give each folder as an absolute path."}}}};
  }

 private:
  std::vector<std::string> places_;
};

}  // namespace

bool has_plugin(const std::string& vendor) {
  return std::ranges::count(search(sys::Root()).files, vendor, &PluginFile::vendor) > 0;
}

Reading<PluginLibrary> open_plugin(const std::string& vendor) {
  const std::vector<PluginFile> files = search(sys::Root()).files;
  const auto file = std::ranges::find(files, vendor, &PluginFile::vendor);
  if (file == files.end()) return Absence{Reason::not_found, "there is no plug-in for " + vendor};
  return open_file(*file);
}

Backends plugin_backends(const sys::Root& root) {
  const auto live_search = [&root] {
    return Reading(search(root.is_observed() ? sys::Root() : root));
  };
  const PluginSearch found = sys::recall<PluginSearch>(root, "plugins", live_search).value_or({});
  Backends backends;
  for (const PluginFile& file : found.files) backends.push_back(std::make_shared<Plugin>(file));
  if (!found.refused.empty()) backends.push_back(std::make_shared<RefusedPlaces>(found.refused));
  return backends;
}

}  // namespace warpt::backends
