#include "documents/saved/document.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "core/error.h"
#include "core/text.h"
#include "documents/kinds.h"
#include "documents/saved/figures.h"
#include "format/format.h"
#include "format/readers.h"
#include "format/sheet.h"
#include "format/tree.h"
#include "sys/files.h"

namespace warpt {
namespace {

using format::Tree;
using Kind = Shape::Kind;

const Tree& member(const Tree& tree, const char* key) {
  static const Tree none;
  return tree.contains(key) ? tree[key] : none;
}

std::string text_at(const Tree& tree, const char* key) {
  const Tree& found = member(tree, key);
  return found.is_string() ? found.get<std::string>() : "";
}

// YAML's values are read as text, and only the record says which are numbers.
void give_types(Tree& tree, const Shape& shape) {
  if (shape.kind == Kind::record) {
    for (const Field& field : shape.fields) {
      const std::string key(field.key);
      if (key.empty() || tree.contains(key))
        give_types(key.empty() ? tree : tree[key], field.shape());
    }
  } else if (shape.kind == Kind::reading || shape.kind == Kind::optional) {
    give_types(tree, shape.element());
  } else if (shape.element && tree.is_structured()) {
    for (Tree& item : tree) give_types(item, shape.element());
  } else if (tree.is_string() && shape.kind != Kind::text && shape.kind != Kind::choice) {
    Tree value = Tree::parse(tree.get<std::string>(), nullptr, false);
    if (value.is_number() || value.is_boolean()) tree = std::move(value);
  }
}

void identify(const Tree& tree, SavedDocument& document) {
  const std::string schema = text_at(tree, "schema");
  if (schema.starts_with("warpt.")) {
    const std::size_t slash = std::min(schema.find('/'), schema.size());
    document.writer = "warpt";
    document.kind = schema.substr(6, slash - 6);
    if (schema.substr(slash) == "/1") return;
    throw UsageError("its format, " + schema + ", is not one that this warpt knows",
                     "read it with the version that wrote it, or a later one");
  }
  const bool is_run = tree.contains("benchmark") && tree.contains("results");
  if (!is_run && !(tree.contains("timing") && tree.contains("hardware"))) {
    throw UsageError("it is not a document of warpt, cbtop or cgp",
                     "save one with -o, as in: warpt validate -o machine.json");
  }
  document.writer = is_run ? "cbtop" : "cgp";
  document.kind = is_run ? "run" : "profile";
}

// A document without an inventory still names the processor and the GPUs that it used.
void add_passing_facts(const Tree& tree, Facts& facts) {
  const auto add = [&facts](const char* key, const std::string& part, const Tree& value) {
    if (!value.is_string() && !value.is_number()) return;
    if (std::ranges::count(facts[key], part, &Fact::part) > 0) return;
    facts[key].push_back({part, value.is_string() ? value.get<std::string>() : value.dump()});
  };
  const Tree& gpu = member(member(tree, "benchmark"), "device");
  add("cpu.model", "", member(member(tree, "system"), "cpu"));
  add("cpu.threads", "", member(member(tree, "system"), "cores"));
  add("gpu.name", text_at(gpu, "label"), member(gpu, "name"));
  if (tree.contains("run")) return add_passing_facts(tree["run"], facts);
  add("cpu.model", "", member(member(tree, "hardware"), "cpu"));
  add("gpu.name", "", member(member(tree, "hardware"), "gpu"));
  for (const Tree& run : member(tree, "runs")) add_passing_facts(run, facts);
}

// The keys under which the kinds other than validate keep their sections and findings.
struct Sections {
  WARPT_RECORD(Sections);
  WARPT_FIELD(std::optional<Inventory>, inventory, "", "What the machine has");
  WARPT_FIELD(std::optional<CheckReport>, check, "", "Its health");
  WARPT_FIELD(std::optional<RunReport>, run, "", "A profile's timed pass");
  WARPT_FIELD(Findings, findings, "", "What a monitor saw");
  WARPT_FIELD(Reading<BaselineComparison>, regression, "", "A profile's change since its baseline");
  WARPT_FIELD(bool, interrupted, "", "Whether it was stopped early");
};

void open_validation(const Tree& tree, SavedDocument& document) {
  auto report = format::from_tree<ValidateReport>(tree);
  document.verdict = verdict_of(evidence_of(report));
  document.inventory = std::move(report.inventory);
  document.checks = std::move(report.check.checks);
  if (report.benchmark) document.suite = std::move(*report.benchmark);
  if (report.stress) document.stress = std::move(*report.stress);
}

void open_sections(const Tree& tree, SavedDocument& document) {
  const std::string& kind = document.kind;
  auto sections = format::from_tree<Sections>(tree);
  document.inventory =
      kind == "list" ? format::from_tree<Inventory>(tree) : std::move(sections.inventory);
  if (kind == "check" || kind == "train") sections.check = format::from_tree<CheckReport>(tree);
  if (kind == "run") sections.run = format::from_tree<RunReport>(tree);
  if (sections.check) document.checks = std::move(sections.check->checks);
  if (sections.run) document.suite = SuiteReport{.runs = {*sections.run}};
  if (kind == "suite") document.suite = format::from_tree<SuiteReport>(tree);
  if (kind == "stress") document.stress = format::from_tree<StressReport>(tree);
  // Watching a machine can show a fault, but it tests nothing.
  std::erase_if(sections.findings, [&](const Finding& finding) {
    return document.stress || finding.status == Status::pass;
  });
  // A run has its regression in its own status, but a profile of a command has no run.
  if (!sections.run && sections.regression && sections.regression->regressed.is(true)) {
    sections.findings.push_back(
        {.id = "regression",
         .status = Status::fail,
         .summary = format_figure(sections.regression->change.regression_pct) +
                    "% slower than its baseline"});
  }
  document.verdict = verdict_of({.status = document.status.value_or(Status::pass),
                                 .interrupted = sections.interrupted,
                                 .inventory = document.inventory ? &*document.inventory : nullptr,
                                 .checks = &document.checks,
                                 .suite = document.suite ? &*document.suite : nullptr,
                                 .stress = document.stress ? &*document.stress : nullptr,
                                 .others = sections.findings});
}

void open(const Tree& tree, SavedDocument& document) {
  if (document.writer != "warpt") {
    document.verdict = verdict_of({});
  } else if (document.kind == "validate") {
    open_validation(tree, document);
  } else {
    open_sections(tree, document);
  }
  // A run's `info` and `skip` already say that it did not pass.
  if (document.status == Status::pass || document.verdict.status == Status::fail) {
    document.status = document.verdict.status;
  }
}

SavedDocument document_of(const std::string& source, Tree tree, bool typed) {
  SavedDocument document{.source = source};
  identify(tree, document);
  const DocumentKind* kind = kind_named(document.kind);
  if (kind && !typed) give_types(tree, kind->shape());
  format::from_tree(tree, &document.header, shape_of<DocumentHeader>());
  document.status = enum_named<Status>(text_at(tree, "status"));
  open(tree, document);
  if (document.inventory) {
    document.facts = facts_of(*document.inventory);
  } else {
    add_passing_facts(tree, document.facts);
  }
  document.figures = figures_in(tree, document.kind);
  document.json = tree.dump(-1, ' ', false, Tree::error_handler_t::replace);
  return document;
}

// By the marks of gzip, zstd, zip and tar.
bool is_archive(std::string_view bytes) {
  return bytes.starts_with("\x1f\x8b") || bytes.starts_with("\x28\xb5\x2f\xfd") ||
         bytes.starts_with("PK\x03\x04") ||
         bytes.substr(std::min<std::size_t>(257, bytes.size())).starts_with("ustar");
}

}  // namespace

bool is_archive_file(const std::string& path) {
  std::error_code ignored;
  std::string start(512, '\0');
  if (std::filesystem::is_regular_file(path, ignored))
    std::ifstream(path).read(start.data(), std::ssize(start));
  return is_archive(start);
}

SavedDocument document_from_json(const std::string& source, std::string_view json) {
  return naming(source, [&] { return document_of(source, format::parse_tree(json), true); });
}

SavedDocument document_from_tree(const std::string& source, const Tree& tree) {
  return document_of(source, tree, false);
}

SavedDocument read_document(const std::string& path) {
  using format::Format;
  const std::string bytes = sys::read_user_file(path, kLargestDocument);
  return naming(path, [&] {
    if (is_archive(bytes)) {
      throw UsageError("it is an archive, such as a snapshot, and not a document",
                       "judge a snapshot first: warpt --root " + path + " -o machine.json");
    }
    const std::string text = format::plain_text(bytes);
    if (trim(text).empty()) throw UsageError("it is empty");
    const Format named =
        format::format_for_extension(path.substr(path.rfind('.') + 1)).value_or(Format::json);
    if (named == Format::json || trim(text).starts_with('{')) {
      return document_of(path, format::parse_json(text), true);
    }
    if (named == Format::yaml) return document_of(path, format::parse_yaml(text), false);
    if (named == Format::toml) return document_of(path, format::parse_toml(text), true);
    throw UsageError("only JSON, YAML and TOML can be read back", "save it as FILE.json");
  });
}

}  // namespace warpt
