// Results as JSON. Each struct's fields are listed once, for writing and for reading.
#include <fmt/core.h>

#include <limits>
#include <nlohmann/json.hpp>

#include "harness/base/contents.hpp"
#include "harness/results/cases.hpp"
#include "names.hpp"

namespace twinbench {
namespace {

using Json = nlohmann::ordered_json;

// `io.always` is a field that every file has. `io.usually` is always written, and `io.if_set` only when it says
// something; a reader does without either.

void fields(auto& io, ApiInfo& api) {
  io.always("api", api.api);
  io.usually("version", api.version);
  io.usually("driver", api.driver);
  io.usually("architecture", api.architecture);
  io.usually("subgroup_width", api.subgroup_width);
  io.usually("floor_us", api.floor_us);
  io.usually("copy_gbps", api.copy_gbps);
}

void fields(auto& io, Clocks& clocks) {
  io.always("core_min_mhz", clocks.core_min_mhz);
  io.always("core_max_mhz", clocks.core_max_mhz);
  io.always("memory_min_mhz", clocks.memory_min_mhz);
  io.always("memory_max_mhz", clocks.memory_max_mhz);
}

void fields(auto& io, MachineInfo& machine) {
  io.always("gpu", machine.gpu);
  io.usually("uuid", machine.uuid);
  io.usually("software_device", machine.software_device);
  io.usually("commit", machine.commit);
  io.usually("version", machine.version);
  io.usually("date", machine.date);
  io.usually("cpu", machine.cpu);
  io.usually("command", machine.command);
  io.usually("apis", machine.apis);
  io.usually("compilers", machine.compilers);
  io.usually("flags", machine.flags);
  io.usually("seed", machine.seed);
  io.usually("hot", machine.hot);
  io.usually("flush_bytes", machine.flush_bytes);
  io.usually("max_seconds", machine.max_seconds);
  io.usually("precision", machine.precision);
  io.usually("copy_gbps", machine.copy_gbps);
  io.if_set("tuning", machine.tuning);
  io.if_set("settings", machine.settings);
  io.if_set("limits", machine.limits);
  io.if_set("clocks", machine.clocks);
}

void subject_fields(auto& io, Subject& subject, std::string& variant) {
  io.always("algorithm", subject.algorithm);
  io.always("variant", variant);
  io.always("type", subject.type);
  io.always("shape", subject.shape);
  io.usually("input", subject.input);
  io.usually("options", subject.options);
}

void fields(auto& io, PassTime& pass) {
  io.always("name", pass.name);
  io.always("median_us", pass.median_us);
}

void fields(auto& io, KernelResources& kernel) {
  io.always("kernel", kernel.kernel);
  io.if_set("registers", kernel.registers);
  io.if_set("shared_bytes", kernel.shared_bytes);
  io.if_set("local_bytes", kernel.local_bytes);
}

void fields(auto& io, Breakdown& breakdown) {
  io.usually("startup_us", breakdown.startup_us);
  io.usually("compile_us", breakdown.compile_us);
  io.usually("upload_us", breakdown.upload_us);
  io.usually("wall_us", breakdown.wall_us);
  io.usually("download_us", breakdown.download_us);
  io.usually("passes", breakdown.passes);
  io.usually("kernels", breakdown.kernels);
}

void fields(auto& io, Result& row) {
  subject_fields(io, row.subject, row.variant);
  io.always("route", row.route);
  io.if_set("library", row.library);
  io.if_set("baseline", row.baseline);
  io.if_set("idea", row.idea);
  io.always("status", row.status);
  io.if_set("reason", row.reason);
  io.usually("bytes", row.bytes);
  io.if_set("operations", row.operations);
  io.usually("scratch_bytes", row.scratch_bytes);
  io.usually("passes", row.passes);
  io.if_set("settings", row.settings);
  io.if_set("notes", row.notes);
  if (row.status != Status::pass) return;
  io.if_set("copy_us", row.copy_us);
  io.if_set("pack_us", row.pack_us);
  io.if_set("unpack_us", row.unpack_us);
  io.if_set("breakdown", row.breakdown);
  if (!row.timing && !io.has("median_us")) return;
  Timing& timing = row.timing ? *row.timing : row.timing.emplace();
  io.always("median_us", timing.median_us);
  io.usually("flags", timing.flags);
  io.usually("block", timing.block);
  io.if_set("runs_in_sample", timing.runs_in_sample);
  io.usually("samples_us", timing.samples_us);
}

void fields(auto& io, RatioResult& row) {
  subject_fields(io, row.subject, row.variant);
  io.always("numerator", row.numerator);
  io.always("denominator", row.denominator);
  io.always("ratio", row.ratio.value);
  io.always("low", row.ratio.low);
  io.bound("high", row.ratio.high);
}

void fields(auto& io, TwinResult& row) {
  subject_fields(io, row.subject, row.variant);
  io.always("identical", row.identical);
  io.usually("max_ulps", row.max_ulps);
}

void fields(auto& io, SideNotRun& side) {
  io.always("route", side.route);
  io.always("reason", side.reason);
}

void fields(auto& io, Finding& finding) {
  io.always("kind", finding.kind);
  io.always("route", finding.route);
  io.usually("file", finding.file);
  io.usually("line", finding.line);
  io.usually("other_line", finding.other_line);
  io.usually("message", finding.message);
}

void fields(auto& io, Results& results) {
  io.usually("complete", results.complete);
  io.always("machine", results.machine);
  io.always("results", results.results);
  io.usually("ratios", results.ratios);
  io.usually("twins", results.twins);
  io.if_set("not_run", results.not_run);
  io.usually("findings", results.findings);
}

template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;
template <class T>
concept Keyed = requires {
  typename T::mapped_type;
};
template <class T>
concept List = requires(T value) {
  value.emplace_back();
};

class Writer {
 public:
  template <class T>
  static Json write(T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string> || Keyed<T>) {
      return value;
    } else if constexpr (std::is_same_v<T, Status>) {
      return name(value);
    } else if constexpr (Optional<T>) {
      return value ? write(*value) : Json();
    } else if constexpr (List<T>) {
      Json list = Json::array();
      for (auto& item : value) list.push_back(write(item));
      return list;
    } else {
      Writer writer;
      fields(writer, value);
      return std::move(writer.object_);
    }
  }

  static bool has(const char* /*key*/) { return false; }
  void always(const char* key, auto& value) { object_[key] = write(value); }
  void usually(const char* key, auto& value) { always(key, value); }
  void bound(const char* key, double value) { always(key, value); }  // infinity becomes null
  template <class T>
  void if_set(const char* key, T& value) {
    if constexpr (requires { value.empty(); }) {
      if (!value.empty()) always(key, value);
    } else {
      if (value) always(key, value);
    }
  }

 private:
  Json object_ = Json::object();
};

class Reader {
 public:
  template <class T>
  static void read(const Json& json, const std::string& place, T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      value = scalar<T>(json, place);
    } else if constexpr (std::is_same_v<T, Status>) {
      constexpr std::array all{Status::pass, Status::fail, Status::unsupported, Status::error};
      value = find_named(all, scalar<std::string>(json, place), place, [](Status status) { return name(status); });
    } else if constexpr (Optional<T>) {
      read(json, place, value.emplace());
    } else if constexpr (List<T>) {
      expect(json.is_array(), place, "a list");
      for (size_t i = 0; i < json.size(); ++i) read(json[i], fmt::format("{}[{}]", place, i), value.emplace_back());
    } else if constexpr (Keyed<T>) {
      expect(json.is_object(), place, "an object");
      for (const auto& item : json.items()) read(item.value(), place + "." + item.key(), value[item.key()]);
    } else {
      expect(json.is_object(), place, "an object");
      Reader reader(json, place.empty() ? "" : place + ".");
      fields(reader, value);
    }
  }

  [[nodiscard]] bool has(const char* key) const { return object_.contains(key) && !object_[key].is_null(); }
  void always(const char* key, auto& value) const {
    if (!has(key)) throw Error(Failure::usage, prefix_ + key + " is missing");
    read(object_[key], prefix_ + key, value);
  }
  void usually(const char* key, auto& value) const {
    if (has(key)) always(key, value);
  }
  void if_set(const char* key, auto& value) const { usually(key, value); }
  void bound(const char* key, double& value) const {
    value = std::numeric_limits<double>::infinity();
    usually(key, value);
  }

 private:
  Reader(const Json& object, std::string prefix) : object_(object), prefix_(std::move(prefix)) {}

  static void expect(bool holds, const std::string& place, const char* kind) {
    if (!holds) throw Error(Failure::usage, place + " is not " + kind);
  }

  template <class T>
  static T scalar(const Json& json, const std::string& place) {
    if constexpr (std::is_same_v<T, bool>) {
      expect(json.is_boolean(), place, "true or false");
    } else if constexpr (std::is_integral_v<T>) {
      expect(json.is_number_unsigned() && json.get<uint64_t>() <= std::numeric_limits<T>::max(), place,
             "a count in plain digits");
    } else if constexpr (std::is_floating_point_v<T>) {
      expect(json.is_number() && json.get<double>() >= 0, place, "a number of 0 or more");
    } else {
      expect(json.is_string(), place, "a string");
    }
    return json.get<T>();
  }

  const Json& object_;
  std::string prefix_;
};

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// What follows from the stored fields. It is written for scripts, and never read back.
void add_conclusions(Json& document, const Results& results) {
  for (const Caveat caveat : caveats_of(results)) document["caveats"][std::string(name(caveat))] = meaning(caveat);
  const auto annotate = [](Json& row, const Caveats& caveats) {
    if (!caveats.empty()) row["caveats"] = names(caveats);
  };
  for (size_t i = 0; i < results.ratios.size(); ++i)
    document["ratios"][i]["verdict"] = name(results.ratios[i].ratio.verdict());
  for (const CaseRun& one : split_into_cases(results)) {
    for (const Result* row : one.rows)
      annotate(document["results"][size_t(row - results.results.data())], one.caveats_with_ratios(row));
    for (const RatioResult* ratio : one.ratios)
      annotate(document["ratios"][size_t(ratio - results.ratios.data())], one.caveats(ratio));
  }
}

Results parse_document(std::string_view text) {
  const Json document = Json::parse(text, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > 32) throw Error(Failure::usage, "it is nested too deeply to be a result file");
    return true;
  });
  if (!document.contains("schema")) throw Error(Failure::usage, "it has no `schema`, so it is not a result file");
  uint64_t schema = 0;
  Reader::read(document["schema"], "schema", schema);
  if (schema != results_schema) {
    throw Error(Failure::usage, fmt::format("it has schema {}{}; this version reads schema {}", schema,
                                            schema > results_schema ? ", from a newer twinbench" : "", results_schema));
  }
  Results results;
  Reader::read(document, "", results);
  return results;
}

}  // namespace

// A row to a line, so that the file is small and a change to it is easy to read.
std::string to_json(const Results& results) {
  Results copy = results;  // one list of fields serves the reader too, so it takes no const
  Json document = Writer::write(copy);
  add_conclusions(document, results);
  std::string text = fmt::format("{{\n  \"schema\": {}", results_schema);
  for (const auto& item : document.items()) {
    const Json& part = item.value();
    text += fmt::format(",\n  \"{}\": ", item.key());
    if (!part.is_array() || part.empty()) {
      text += dump(part);
      continue;
    }
    for (size_t i = 0; i < part.size(); ++i) text += (i == 0 ? "[\n    " : ",\n    ") + dump(part[i]);
    text += "\n  ]";
  }
  return text + "\n}\n";
}

Results parse_results(std::string_view text, const std::string& source) {
  try {
    return parse_document(text);
  } catch (const Error& error) {
    throw Error(Failure::usage, source + ": " + error.what());
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();  // "[json.exception.parse_error.101] parse error at line 3, ..."
    throw Error(Failure::usage, fmt::format("{}: {:.300}", source, cause.substr(cause.find(' ') + 1)));
  }
}

Results read_results(const std::string& path) { return parse_results(read_text_file(path), path); }

}  // namespace twinbench
