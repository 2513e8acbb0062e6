#include "parallel/ranks.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <utility>

#include "base/error.hpp"
#include "base/signals.hpp"
#include "parallel/mpi_link.hpp"

namespace latent::ranks {
namespace {

MpiLink* world = nullptr;
bool is_world_root = true;
thread_local bool single_rank = false;

enum class Collective : Index { barrier, sum, sum_pairs, gather, gather_on_root, finish };

/// Exchanged before every collective call, so that a failure or stop on one rank reaches the others
/// whichever call they are about to make.
struct Header {
    Collective collective;
    Index size = 0;
    Index status = 0;
    Index stop = static_cast<Index>(stop_state());
};

void end_mpi() {
    delete std::exchange(world, nullptr);
}

std::vector<Header> exchange_headers(const Header& own) {
    std::vector<Header> all(world->count, own);
    world->all_gather(std::as_bytes(std::span(&own, 1)), std::as_writable_bytes(std::span(all)));
    return all;
}

auto first_failure(const std::vector<Header>& all) {
    return std::ranges::find_if(all, [](const Header& each) { return each.status != 0; });
}

bool is_stopped(const std::vector<Header>& all) {
    const auto stop = static_cast<Stop>(std::ranges::max(all, {}, &Header::stop).stop);
    advance_stop(stop);
    return stop == Stop::saved;
}

std::vector<Header> handshake(Collective collective, std::size_t size) {
    auto all = exchange_headers({collective, static_cast<Index>(size)});
    if (const auto failure = first_failure(all); failure != all.end()) {
        end_mpi();
        throw PeerFailed{static_cast<int>(failure->status)};
    }
    if (is_stopped(all)) {
        end_mpi();
        exit_now(stopped_status);
    }
    for (const Header& each : all) {
        if (each.collective == Collective::finish) {
            end_mpi();
            throw std::runtime_error("another rank has ended; all must have the same command");
        }
        if (each.collective != collective ||
            (collective < Collective::gather && each.size != all[0].size))
            throw std::runtime_error(
                "the ranks are out of step; all must have the same command and the same files");
    }
    return all;
}

/// A buffer for the bytes of each rank, with this rank's filled in.
Strings gather_buffers(std::string own, Collective collective, bool receives) {
    const auto all = handshake(collective, own.size());
    Strings parts(all.size());
    for (std::size_t i = 0; receives && i < all.size(); ++i) parts[i].resize(all[i].size);
    parts[rank()] = std::move(own);
    return parts;
}

}  // namespace

void start() {
    if (world) return;
    // MPI's own plug-ins need its symbols.
    void* module = dlopen("latent-mpi.so", RTLD_NOW | RTLD_GLOBAL);
    if (!module) throw Error("--mpi needs a build with MPI, and MPI installed ({})", dlerror());
    world = reinterpret_cast<decltype(&latent_start_mpi)>(dlsym(module, "latent_start_mpi"))();
    is_world_root = world->rank == 0;
    // Under a launcher that MPI does not support, each process sees a world of one rank.
    for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
        const char* text = std::getenv(variable);
        if (!text) continue;
        if (world->count > 1 || parse_integer(text) <= 1) return;
        throw Error("{} is {}, but MPI sees one rank; use this MPI's mpirun, or srun --mpi=pmix",
                    variable, text);
    }
}

int count() {
    return single_rank || !world ? 1 : world->count;
}

int rank() {
    return single_rank || !world ? 0 : world->rank;
}

bool is_root() {
    return is_world_root;
}

SingleRankScope::SingleRankScope() : outer_(std::exchange(single_rank, true)) {}

SingleRankScope::~SingleRankScope() {
    single_rank = outer_;
}

IndexRange share(Index total, Index grain, int owner) {
    const auto edge = [&](int at) {
        return std::min(total, grain * divide_up(divide_up(total, grain) * at, count()));
    };
    return {edge(owner), edge(owner + 1) - edge(owner)};
}

void barrier() {
    if (count() > 1) handshake(Collective::barrier, 0);
}

void sum(std::span<float> values) {
    if (count() == 1) return;
    handshake(Collective::sum, values.size());
    world->all_reduce(values);
}

void sum_pairs(std::span<double> pairs) {
    if (count() == 1) return;
    handshake(Collective::sum_pairs, pairs.size());
    world->all_reduce_pairs(pairs);
}

Strings gather(std::string own) {
    if (count() == 1) return {std::move(own)};
    Strings parts = gather_buffers(std::move(own), Collective::gather, true);
    for (int from = 0; from < count(); ++from)
        world->broadcast(std::as_writable_bytes(std::span(parts[from])), from);
    return parts;
}

Strings gather_on_root(std::string own) {
    if (count() == 1) return {std::move(own)};
    Strings parts = gather_buffers(std::move(own), Collective::gather_on_root, rank() == 0);
    if (rank() > 0) {
        world->send(std::as_bytes(std::span(parts[rank()])), 0);
        return {};
    }
    for (int from = 1; from < count(); ++from)
        world->receive(std::as_writable_bytes(std::span(parts[from])), from);
    return parts;
}

int finish(int status, Callback<void()> report_error) {
    if (!world) {
        if (status != 0 && is_root()) report_error();
        return status;
    }
    const auto all = exchange_headers({Collective::finish, 0, status});
    const auto failure = first_failure(all);
    if (failure - all.begin() == world->rank) report_error();
    end_mpi();
    if (failure != all.end()) return static_cast<int>(failure->status);
    return is_stopped(all) ? stopped_status : 0;
}

}  // namespace latent::ranks
