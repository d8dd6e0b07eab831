#include "format/bulk_reader.h"

#include <fcntl.h>
#include <simdjson.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <system_error>
#include <unordered_map>

#include "core/error.h"
#include "core/units.h"
#include "format/readers.h"
#include "format/sheet.h"

namespace warpt::format {

// How a value of one shape is read, with all that can be looked up once.
struct Route {
  struct Key {
    std::string_view name;
    // The flattened records on the way to the field, and then the field.
    std::vector<const Field*> path;
    const Route* route;
  };

  const Shape* shape = nullptr;
  const Route* element = nullptr;
  // A record's, by the bucket of their names. Most keys in a document then take one comparison, or
  // none if they are not wanted.
  std::array<std::vector<Key>, 64> keys;

  static std::size_t bucket_of(std::string_view name) {
    return name.empty()
               ? 0
               : (name.size() * 7 + static_cast<std::size_t>(name.front() * 3 + name.back())) % 64;
  }
};

namespace {

using simdjson::dom::element;

std::optional<Scalar> scalar_in(element value) {
  if (value.is_string()) return std::string(value.get_string().value_unsafe());
  if (value.is_bool()) return value.get_bool().value_unsafe();
  if (!value.is_number()) return std::nullopt;
  if (value.is_uint64()) return value.get_uint64().value_unsafe();
  if (value.is_int64()) return value.get_int64().value_unsafe();
  const double real = value.get_double().value_unsafe();
  return real >= 0 && real < 0x1p63 ? std::optional(Scalar(static_cast<std::int64_t>(real)))
                                    : std::nullopt;
}

void require_kind(bool holds, std::string_view key) {
  if (!holds) throw UsageError(std::string(key) + " has a value of the wrong kind");
}

void read_element(element value, void* to, const Route& route, std::string_view key);

void read_object(simdjson::dom::object object, void* record, const Route& route) {
  for (const auto [name, value] : object) {
    if (value.is_null()) continue;
    for (const Route::Key& key : route.keys[Route::bucket_of(name)]) {
      if (key.name != name) continue;
      void* member = record;
      for (const Field* field : key.path) member = field->within(member);
      read_element(value, member, *key.route, name);
    }
  }
}

void read_element(element value, void* to, const Route& route, std::string_view key) {
  // More elements than this are likelier to be bad input than to be large records.
  constexpr std::size_t kMostReserved = 1024;
  const Shape& shape = *route.shape;
  switch (shape.kind) {
    case Shape::Kind::record:
      require_kind(value.is_object(), key);
      return read_object(value.get_object().value_unsafe(), to, route);
    case Shape::Kind::reading:
    case Shape::Kind::optional:
      return read_element(value, shape.add(to, {}), *route.element, key);
    case Shape::Kind::list: {
      require_kind(value.is_array(), key);
      const simdjson::dom::array items = value.get_array().value_unsafe();
      shape.reserve(to, std::min(items.size(), kMostReserved));
      for (const element item : items) read_element(item, shape.add(to, {}), *route.element, key);
      return;
    }
    case Shape::Kind::map:
      require_kind(value.is_object(), key);
      for (const auto [name, item] : simdjson::dom::object(value)) {
        read_element(item, shape.add(to, name), *route.element, key);
      }
      return;
    case Shape::Kind::text:
      require_kind(value.is_string(), key);
      *static_cast<std::string*>(to) = value.get_string().value_unsafe();
      return;
    case Shape::Kind::real:
      return require_kind(value.get(*static_cast<double*>(to)) == simdjson::SUCCESS, key);
    default:
      const auto scalar = scalar_in(value);
      require_kind(scalar && (shape.set(to, *scalar) ||
                              (shape.kind == Shape::Kind::choice && value.is_string())),
                   key);
  }
}

}  // namespace

struct BulkReader::State {
  std::vector<std::string> ignored;
  std::string buffer;
  simdjson::dom::parser parser;
  element root;
  std::unordered_map<const Shape*, Route> routes;

  const Route& route_of(const Shape& shape) {
    Route& route = routes[&shape];
    if (route.shape != nullptr) return route;
    route.shape = &shape;
    if (shape.element != nullptr) route.element = &route_of(shape.element());
    add_keys(shape, {}, route);
    return route;
  }

  bool ignores(std::string_view record, std::string_view key) const {
    const std::string in_full = std::string(record) + "." + std::string(key);
    return std::ranges::count(ignored, key) + std::ranges::count(ignored, in_full) > 0;
  }

  void add_keys(const Shape& shape, const std::vector<const Field*>& above, Route& route) {
    for (const Field& field : shape.fields) {
      std::vector<const Field*> path = above;
      path.push_back(&field);
      if (field.key.empty()) {
        add_keys(field.shape(), path, route);
      } else if (!ignores(route.shape->name, field.key)) {
        const Route& own = route_of(field.shape());
        route.keys[Route::bucket_of(field.key)].push_back({field.key, path, &own});
      }
    }
  }

  // The first `size` bytes of the buffer, which has the parser's padding after them.
  void parse(std::size_t size) {
    // JSON opens with ASCII, unless it has a byte order mark.
    if (size > 0 && (buffer[0] & 0x80) != 0) {
      buffer = decoded_text({buffer.data(), size});
      size = buffer.size();
      make_room(size);
    }
    if (size == 0) throw UsageError("it is empty");
    const auto error = parser.parse(buffer.data(), size, false).get(root);
    if (error == simdjson::SUCCESS) return;
    if (error == simdjson::DEPTH_ERROR) throw too_deep(parser.max_depth());
    const std::string_view message = simdjson::error_message(error);
    throw UsageError("not valid JSON, or cut short (" +
                     std::string(message.substr(0, message.find_first_of(":."))) + ")");
  }

  void make_room(std::size_t size) {
    buffer.resize(std::max(buffer.size(), size + simdjson::SIMDJSON_PADDING));
  }
};

BulkReader::BulkReader(std::vector<std::string> ignored) : state_(std::make_unique<State>()) {
  state_->ignored = std::move(ignored);
}

BulkReader::~BulkReader() = default;

void BulkReader::parse(std::string_view json) {
  state_->make_room(json.size());
  json.copy(state_->buffer.data(), json.size());
  state_->parse(json.size());
}

void BulkReader::load(const std::string& path, std::size_t limit) {
  const auto failure = [] { return UsageError(std::generic_category().message(errno)); };
  // Opening a pipe would otherwise wait for a writer.
  int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) throw failure();
  const std::unique_ptr<int, void (*)(int*)> closer(&fd, [](int* open) { close(*open); });
  std::error_code irregular;
  const std::size_t size = std::filesystem::file_size(path, irregular);
  if (irregular) throw UsageError("it is not a file");
  if (size > limit) throw UsageError("it is larger than the limit of " + format_bytes(limit));
  state_->make_room(size);
  std::size_t filled = 0;
  while (filled < size) {
    const ssize_t count = read(fd, state_->buffer.data() + filled, size - filled);
    if (count < 0) throw failure();
    if (count == 0) break;
    filled += static_cast<std::size_t>(count);
  }
  state_->parse(filled);
}

void BulkReader::fill(void* record, const Shape& shape) const {
  read_element(state_->root, record, state_->route_of(shape), "the document");
}

}  // namespace warpt::format
