#include "features/collective/member.h"

#include <fmt/format.h>
#include <poll.h>

#include <utility>

#include "core/version.h"
#include "probes/memory.h"
#include "sys/environment.h"
#include "sys/identity.h"

namespace warpt::collective {
namespace {

const sys::WorkerKind<RankJob> kRankWorker("collective", [](const RankJob& job,
                                                            sys::Parent& parent) {
  job.gpu ? serve_library_rank(job, parent) : serve_torch_rank(job, parent);
});

Reply ending_of(const sys::Worker& worker) {
  const std::optional<Error>& error = worker.error();
  if (!error) return {.stage = Stage::failed, .text = worker.result().describe()};
  return {.stage = error->code() == ExitCode::fail ? Stage::failed : Stage::refused,
          .text = error->what()};
}

}  // namespace

Member::Member(const Options& options, const std::string& address)
    : options_(options),
      address_(address),
      hello_{.protocol = kProtocol,
             .version = std::string(version()),
             .rank = options.place.rank,
             .ranks = options.place.ranks,
             .host = sys::host_name(sys::Root()).value_or(address)} {
  try {
    devices_ = find_devices(options);
    adapters_.emplace(options.adapters, address, !devices_.is_cpu());
  } catch (const Error& error) {
    hello_.problem = error.what() + (error.hint().empty() ? "" : "; " + error.hint());
    hello_.is_broken = error.code() == ExitCode::fail;
    return;
  }
  if (options.adapters.size() == 1) keep_nearest(options.adapters[0], devices_);
  hello_.engine = devices_.engine;
  hello_.adapters = adapters_->all();
  if (devices_.is_cpu()) return;
  for (const RankDevice& device : devices_.usable) hello_.devices.push_back(device.id);
  hello_.device_name = devices_.usable.front().name;
  hello_.devices_on_host = devices_.on_host;
  // Only NCCL's log tells which transport it chose. A log that the user asked for is left to them.
  if (sys::variable("NCCL_DEBUG_FILE").empty()) logs_.emplace();
}

std::string Member::log_of(int rank) const {
  return fmt::format("{}/{}.log", logs_.value().path(), rank);
}

void Member::start_workers(const Order& order) {
  const probes::Memory memory = probes::probe_memory(sys::Root());
  host_share_bytes_ = memory.allocatable_bytes.value_or(0) / 2 / std::max(order.ranks_on_host, 1);
  int number = order.first_rank;
  for (const int place : order.devices) {
    RankJob job = devices_.usable.at(place).job;
    job.rank = number++;
    job.ranks = order.ranks;
    job.address = address_;
    job.round_bytes = kRoundBytes;
    job.beat_seconds = kBeatSeconds;
    job.start_seconds = options_.start_seconds;
    Map<std::string> environment = adapters_.value().environment();
    if (logs_) {
      environment.insert({{"NCCL_DEBUG", "INFO"},
                          {"NCCL_DEBUG_SUBSYS", "INIT,NET"},
                          {"NCCL_DEBUG_FILE", log_of(job.rank)}});
    }
    ranks_.emplace_back(job, environment);
  }
}

HostNews Member::look() {
  HostNews news;
  if (waits_) news.cpu_wait = waits_->so_far();
  waits_.reset();
  adapters_.value().add_news(news);
  for (const Rank& rank : ranks_) {
    if (logs_) add_channels(sys::Root().read(log_of(rank.number)).value_or(""), news);
  }
  return news;
}

void Member::obey(const Order& order) {
  if (order.verb == Verb::open) start_workers(order);
  if (order.verb == Verb::run && !waits_) waits_.emplace();
  const std::optional<HostNews> news =
      order.verb == Verb::look ? std::optional(look()) : std::nullopt;
  for (Rank& rank : ranks_) {
    if (!news) {
      rank.worker.send(order);
    } else {
      unsent_.push_back({.stage = Stage::done, .rank = rank.number, .step = order.step});
      if (&rank == &ranks_.front()) unsent_.back().news = news;
    }
  }
}

std::vector<Reply> Member::receive(std::vector<int> others) {
  std::vector<pollfd> sources;
  sources.reserve(others.size() + ranks_.size());
  for (const Rank& rank : ranks_) others.push_back(rank.worker.fd());
  for (const int fd : others) sources.push_back({fd, POLLIN, 0});
  poll(sources.data(), sources.size(), unsent_.empty() ? 20 : 0);
  std::vector<Reply> replies = std::exchange(unsent_, {});
  for (Rank& rank : ranks_) {
    if (!rank.worker.running()) continue;
    std::vector<Reply> own = rank.worker.receive<Reply>();
    if (!rank.worker.running()) own.push_back(ending_of(rank.worker));
    for (Reply& reply : own) {
      reply.rank = rank.number;
      if (devices_.is_cpu()) reply.free_bytes = host_share_bytes_;
      replies.push_back(std::move(reply));
    }
  }
  return replies;
}

Member::Rank::Rank(const RankJob& job, const Map<std::string>& environment)
    : number(job.rank), worker(kRankWorker, job, {.environment = environment}) {}

}  // namespace warpt::collective
