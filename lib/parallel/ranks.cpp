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
bool first_of_world = true;
thread_local bool alone = false;

enum class Business : Index { meet, sum, sum_pairs, gather, gather_on_first, finish };

/// Ranks exchange these before anything else. So one that has failed can always be heard, whatever
/// the others were about to do.
struct Greeting {
    Business business;
    Index size = 0;
    Index status = 0;
    Index stop = static_cast<Index>(stop_state());
};

void end_mpi() {
    delete std::exchange(world, nullptr);
}

std::vector<Greeting> exchange(const Greeting& own) {
    std::vector<Greeting> all(world->count(), own);
    world->exchange(std::as_bytes(std::span(&own, 1)), std::as_writable_bytes(std::span(all)));
    return all;
}

auto first_failure(const std::vector<Greeting>& all) {
    return std::ranges::find_if(all, [](const Greeting& each) { return each.status != 0; });
}

bool is_stopped(const std::vector<Greeting>& all) {
    const auto stop = static_cast<Stop>(std::ranges::max(all, {}, &Greeting::stop).stop);
    raise_stop(stop);
    return stop == Stop::saved;
}

std::vector<Greeting> greet(Business business, std::size_t size) {
    auto all = exchange({business, static_cast<Index>(size)});
    if (const auto failure = first_failure(all); failure != all.end()) {
        end_mpi();
        throw PeerFailed{static_cast<int>(failure->status)};
    }
    if (is_stopped(all)) {
        end_mpi();
        exit_now(stopped_status);
    }
    for (const Greeting& each : all) {
        if (each.business == Business::finish) {
            end_mpi();
            throw std::runtime_error("another rank has ended; all must have the same command");
        }
        if (each.business != business || (business < Business::gather && each.size != all[0].size))
            throw std::runtime_error(
                "the ranks are out of step; all must have the same command and the same files");
    }
    return all;
}

/// Room for what each rank has, with this rank's in place.
Strings places_for(std::string own, Business business, bool needed) {
    const auto all = greet(business, own.size());
    Strings parts(all.size());
    for (std::size_t i = 0; needed && i < all.size(); ++i) parts[i].resize(all[i].size);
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
    first_of_world = world->rank() == 0;
    // A launcher that MPI does not understand leaves each process believing itself alone.
    for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
        const char* text = std::getenv(variable);
        if (!text) continue;
        if (world->count() > 1 || parse_integer(text) <= 1) return;
        throw Error("{} is {}, but MPI sees one rank; use this MPI's mpirun, or srun --mpi=pmix",
                    variable, text);
    }
}

int count() {
    return alone || !world ? 1 : world->count();
}

int rank() {
    return alone || !world ? 0 : world->rank();
}

bool is_root() {
    return first_of_world;
}

SingleRankScope::SingleRankScope() : outer_(std::exchange(alone, true)) {}

SingleRankScope::~SingleRankScope() {
    alone = outer_;
}

IndexRange share(Index total, Index grain, int owner) {
    const auto edge = [&](int at) {
        return std::min(total, grain * divide_up(divide_up(total, grain) * at, count()));
    };
    return {edge(owner), edge(owner + 1) - edge(owner)};
}

void barrier() {
    if (count() > 1) greet(Business::meet, 0);
}

void sum(std::span<float> values) {
    if (count() == 1) return;
    greet(Business::sum, values.size());
    world->sum(values);
}

void sum_pairs(std::span<double> pairs) {
    if (count() == 1) return;
    greet(Business::sum_pairs, pairs.size());
    world->sum_pairs(pairs);
}

Strings gather(std::string own) {
    if (count() == 1) return {std::move(own)};
    Strings parts = places_for(std::move(own), Business::gather, true);
    for (int from = 0; from < count(); ++from)
        world->broadcast(std::as_writable_bytes(std::span(parts[from])), from);
    return parts;
}

Strings gather_on_first(std::string own) {
    if (count() == 1) return {std::move(own)};
    Strings parts = places_for(std::move(own), Business::gather_on_first, rank() == 0);
    if (rank() > 0) {
        world->send(std::as_bytes(std::span(parts[rank()])), 0);
        return {};
    }
    for (int from = 1; from < count(); ++from)
        world->receive(std::as_writable_bytes(std::span(parts[from])), from);
    return parts;
}

int finish(int status, Callback<void()> explain) {
    if (!world) {
        if (status != 0 && is_root()) explain();
        return status;
    }
    const auto all = exchange({Business::finish, 0, status});
    const auto failure = first_failure(all);
    if (failure - all.begin() == world->rank()) explain();
    end_mpi();
    if (failure != all.end()) return static_cast<int>(failure->status);
    return is_stopped(all) ? stopped_status : 0;
}

}  // namespace latent::ranks
