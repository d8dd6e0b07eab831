// Finding sensors in sysfs, and reading them. Units: Documentation/hwmon/sysfs-interface.rst.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.h"
#include "probes/firmware.h"
#include "probes/parsing.h"
#include "probes/pci.h"
#include "probes/sensors.h"
#include "probes/storage/nvme.h"

namespace warpt::probes {
namespace {

constexpr const char* kHwmon = "/sys/class/hwmon/";
constexpr const char* kThermal = "/sys/class/thermal/";
constexpr const char* kPowercap = "/sys/class/powercap/";

constexpr double kColdestCelsius = -100;
constexpr double kHottestCelsius = 200;
constexpr double kMostZoneWatts = 4000;

struct Naming {
  std::string_view prefix;
  SensorSubject subject;
};

// By the start of a chip's name or a zone's type.
constexpr std::array<Naming, 27> kNamings = {{
    {"coretemp", SensorSubject::cpu},    {"k10temp", SensorSubject::cpu},
    {"k8temp", SensorSubject::cpu},      {"zenpower", SensorSubject::cpu},
    {"via_cputemp", SensorSubject::cpu}, {"x86_pkg_temp", SensorSubject::cpu},
    {"cpu", SensorSubject::cpu},         {"soc", SensorSubject::cpu},
    {"bcm2835", SensorSubject::cpu},     {"apm_xgene", SensorSubject::cpu},
    {"jc42", SensorSubject::memory},     {"spd5118", SensorSubject::memory},
    {"amdgpu", SensorSubject::gpu},      {"radeon", SensorSubject::gpu},
    {"nouveau", SensorSubject::gpu},     {"i915", SensorSubject::gpu},
    {"xe", SensorSubject::gpu},          {"gpu", SensorSubject::gpu},
    {"nvme", SensorSubject::drive},      {"drivetemp", SensorSubject::drive},
    {"mlx5", SensorSubject::network},    {"bnxt", SensorSubject::network},
    {"ixgbe", SensorSubject::network},   {"i350bb", SensorSubject::network},
    {"iwlwifi", SensorSubject::network}, {"mt79", SensorSubject::network},
    {"ath1", SensorSubject::network},
}};

SensorSubject subject_of(const std::string& chip) {
  const std::string name = lower(chip);
  const auto* naming = std::ranges::find_if(
      kNamings, [&name](const Naming& one) { return name.starts_with(one.prefix); });
  return naming == kNamings.end() ? SensorSubject::other : naming->subject;
}

// A limit that was never set reads 0, or the most that its register holds.
Reading<double> sensor_limit(const sys::Root& root, const std::string& path, double per_unit,
                             double most) {
  return read_scaled(root, path, per_unit).then([most](double limit) -> Reading<double> {
    if (limit > 0 && limit < most) return limit;
    return Absence{Reason::not_applicable, "no limit is set"};
  });
}

Reading<double> celsius_limit_in(const sys::Root& root, const std::string& path) {
  return sensor_limit(root, path, 1e3, kHottestCelsius);
}

// When one file of a chip hangs they all do, and each would cost the watchdog another wait.
bool timed_out(const Reading<double>& reading) {
  return reading.absence().reason == Reason::timed_out;
}

// "temp1", "temp2"… for each such _input file.
std::vector<std::string> channels(const std::vector<std::string>& files, std::string_view kind) {
  std::vector<std::string> found;
  for (const std::string& file : files) {
    if (file.starts_with(kind) && file.ends_with("_input")) {
      found.push_back(file.substr(0, file.rfind('_')));
    }
  }
  return found;
}

std::vector<Temperature> describe_temperatures(const sys::Root& root, const std::string& folder,
                                               const std::vector<std::string>& names) {
  std::vector<Temperature> found;
  found.reserve(names.size());
  for (const std::string& name : names) {
    found.push_back(
        {.id = name, .label = root.text(fmt::format("{}{}_label", folder, name)).value_or(name)});
  }
  return found;
}

// Where a chip has a reading for the whole package, its cores add nothing.
void keep_packages(std::vector<Temperature>& sensors) {
  const auto is_core = [](const Temperature& one) { return one.label.starts_with("Core "); };
  if (!std::ranges::all_of(sensors, is_core)) std::erase_if(sensors, is_core);
}

}  // namespace

SensorReader::SensorReader(const sys::Root& root, Scope scope) : root_(root) {
  const Map<std::string> silent =
      scope == Scope::cpu ? Map<std::string>{} : silent_nvme_sensors(root);
  for (const std::string& name : root.list(kHwmon, "hwmon")) {
    add_chip(name, scope, silent.contains(name));
  }
  for (const std::string& name : root.list(kThermal, "thermal_zone")) add_thermal_zone(name, scope);
  // AMD's zones have this name too. intel-rapl-mmio shows the same packages again.
  for (const std::string& name : root.list(kPowercap, "intel-rapl:")) add_power_zone(name);
}

void SensorReader::add_chip(const std::string& name, Scope scope, bool silent) {
  std::string folder = kHwmon + name + "/";
  if (contains(root_.resolve(kHwmon + name).value_or(""), "/thermal_zone")) return;
  // Older drivers keep their files with the device.
  if (!root_.exists(folder + "name") && !root_.exists(folder + "temp1_input")) folder += "device/";
  const std::string chip = root_.text(folder + "name")
                               .value_or(root_.link_name(kHwmon + name + "/device").value_or(name));
  const SensorSubject subject = subject_of(chip);
  if (scope == Scope::cpu && subject != SensorSubject::cpu) return;

  Input source;
  if (const auto address = pci_address_of(root_, kHwmon + name)) source.pci_address = *address;
  if (chip == "drivetemp") {
    source.unread = Absence{Reason::not_measured, "asking could keep the disk from sleeping"};
  }
  if (silent) source.unread = Absence{Reason::timed_out, "the drive does not answer"};
  std::optional<Absence> untouched = source.unread;
  if (source.pci_address && pci_is_asleep(root_, *source.pci_address)) {
    untouched = Absence{Reason::not_measured, "the device is asleep"};
  }
  const auto limit = [&](const std::string& path) -> Reading<double> {
    if (untouched) return *untouched;
    Reading<double> celsius = celsius_limit_in(root_, path);
    if (timed_out(celsius)) untouched = source.unread = celsius.absence();
    return celsius;
  };
  const std::vector<std::string> files = root_.list(folder);
  auto sensors = describe_temperatures(root_, folder, channels(files, "temp"));
  if (scope == Scope::cpu) keep_packages(sensors);
  for (Temperature& sensor : sensors) {
    const std::string stem = folder + sensor.id;
    sensor.id = name + "/" + sensor.id;
    sensor.chip = chip;
    sensor.subject = subject;
    sensor.pci_address = source.pci_address;
    sensor.high_celsius = limit(stem + "_max");
    sensor.critical_celsius = limit(stem + "_crit");
    // k10temp gives a constant 70, whatever the CPU.
    if (chip == "k10temp") sensor.high_celsius = Absence{Reason::not_supported, "k10temp has none"};
    found_.temperatures.push_back(std::move(sensor));
    temperature_inputs_.push_back({stem + "_input", source.pci_address, source.unread});
  }
  if (scope == Scope::cpu) return;
  for (const std::string& fan : channels(files, "fan")) {
    const std::string stem = folder + fan;
    found_.fans.push_back({fmt::format("{}/{}", name, fan), chip,
                           std::string(trim(root_.text(stem + "_label").value_or(fan)))});
    fan_inputs_.push_back({stem + "_input", source.pci_address, source.unread});
  }
}

void SensorReader::add_thermal_zone(const std::string& name, Scope scope) {
  const std::string folder = kThermal + name + "/";
  const std::string type = root_.text(folder + "type").value_or(name);
  Temperature sensor{.id = name, .chip = type, .label = name, .subject = subject_of(type)};
  if (scope == Scope::cpu && sensor.subject != SensorSubject::cpu) return;
  if (type == "x86_pkg_temp" &&
      std::ranges::count(found_.temperatures, "coretemp", &Temperature::chip) > 0) {
    return;
  }
  sensor.high_celsius = sensor.critical_celsius = Absence{Reason::not_found, "no such trip point"};
  for (const std::string& file : root_.list(folder, "trip_point_")) {
    if (!file.ends_with("_type")) continue;
    const auto trip = root_.text(folder + file);
    if (!trip.is("critical") && !trip.is("passive") && !trip.is("hot")) continue;
    Reading<double>& limit = trip.is("critical") ? sensor.critical_celsius : sensor.high_celsius;
    const auto celsius = celsius_limit_in(root_, folder + replace_all(file, "_type", "_temp"));
    if (celsius && *celsius < limit.value_or(kHottestCelsius)) limit = celsius;
  }
  found_.temperatures.push_back(std::move(sensor));
  temperature_inputs_.push_back({folder + "temp"});
}

void SensorReader::add_power_zone(const std::string& name) {
  const std::string folder = kPowercap + name + "/";
  PowerZone zone{.id = name,
                 .label = root_.text(folder + "name").value_or(name),
                 .limit_watts = sensor_limit(root_, folder + "constraint_0_power_limit_uw", 1e6,
                                             kMostZoneWatts),
                 .energy_range_joules = read_scaled(root_, folder + "max_energy_range_uj", 1e6)};
  const auto parent =
      std::ranges::find(found_.power_zones, name.substr(0, name.rfind(':')), &PowerZone::id);
  if (parent != found_.power_zones.end()) zone.label = parent->label + "/" + zone.label;
  found_.power_zones.push_back(std::move(zone));
}

Reading<double> SensorReader::value_of(const Input& input, double per_unit) const {
  if (input.unread) return *input.unread;
  if (input.pci_address && pci_is_asleep(root_, *input.pci_address)) {
    return Absence{Reason::not_measured, "the device is asleep"};
  }
  return read_scaled(root_, input.path, per_unit);
}

Sensors SensorReader::read() const {
  Sensors now = found_;
  Map<Absence> silent_chips;
  const auto ask = [&](const Input& input, double per_unit) -> Reading<double> {
    const std::string chip = folder_name(input.path);
    if (silent_chips.contains(chip)) return silent_chips[chip];
    Reading<double> value = value_of(input, per_unit);
    if (timed_out(value)) silent_chips[chip] = value.absence();
    return value;
  };
  for (std::size_t i = 0; i < now.temperatures.size(); ++i) {
    Reading<double>& celsius = now.temperatures[i].temperature_celsius;
    celsius = ask(temperature_inputs_[i], 1e3);
    // An input with nothing wired to it reads the end of its scale.
    if (celsius && (*celsius <= kColdestCelsius || *celsius >= kHottestCelsius)) {
      celsius = Absence{Reason::malformed, fmt::format("the sensor reads {:.0f} C", *celsius)};
    }
  }
  for (std::size_t i = 0; i < now.fans.size(); ++i) {
    now.fans[i].speed_rpm = ask(fan_inputs_[i], 1);
  }
  for (PowerZone& zone : now.power_zones) {
    zone.energy_joules = read_scaled(root_, kPowercap + zone.id + "/energy_uj", 1e6);
    zone.power_watts = zone.energy_joules
                           ? Absence{Reason::not_measured, "it takes two reads of the counter"}
                           : noting_root(zone.energy_joules.absence());
  }
  return now;
}

}  // namespace warpt::probes
