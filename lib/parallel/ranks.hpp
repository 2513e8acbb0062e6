#pragma once

#include <algorithm>
#include <span>

#include "base/callback.hpp"
#include "base/text.hpp"

/// The processes of an MPI job. All of them run the same program on the same numbers, and part only
/// to share out rows or tasks; so each must make the calls below in the same order. Without start()
/// there is one rank, and they do nothing.
namespace latent::ranks {

/// An Error if this build has no MPI.
void start();

int count();
int rank();

/// Whether this is the rank that speaks and writes for all.
bool is_root();

/// While it lasts, this thread works by itself, as rank 0 of 1. So does every parallel task.
class SingleRankScope {
public:
    SingleRankScope();
    SingleRankScope(const SingleRankScope&) = delete;
    ~SingleRankScope();

private:
    bool outer_;
};

/// The part of `total` things that falls to a rank, in whole `grain`s. Rank 0 has the first.
IndexRange share(Index total, Index grain = 1, int owner = rank());

/// Thrown by the calls below when another rank has failed. It has said why.
struct PeerFailed {
    int status;
};

/// Waits for the others.
void barrier();

void sum(std::span<float> values);

/// See ExactSums.
void sum_pairs(std::span<double> pairs);

/// What each rank has.
Strings gather(std::string own);

/// The same on the first rank, and nothing on the others.
Strings gather_on_first(std::string own);

/// The values of all ranks, one after another.
template <class Vector>
Vector all_gather(Vector own) {
    if (count() == 1) return own;
    const std::size_t size = sizeof own[0];
    const std::string all =
        join(gather({reinterpret_cast<const char*>(own.data()), own.size() * size}), "");
    own.resize(all.size() / size);
    std::ranges::copy(all, reinterpret_cast<char*>(own.data()));
    return own;
}

/// Ends MPI, and gives the exit status that all ranks share. Of those whose own `status` is not 0,
/// only the first is asked to `explain`.
int finish(int status, Callback<void()> explain);

}  // namespace latent::ranks
