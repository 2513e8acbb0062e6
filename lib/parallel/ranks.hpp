#pragma once

#include <algorithm>
#include <span>

#include "base/callback.hpp"
#include "base/text.hpp"

/// The processes of an MPI job. All run the same program on the same numbers, and divide only rows
/// or tasks, so each must make the collective calls below in the same order. Without start() there
/// is one rank, and they do nothing.
namespace latent::ranks {

/// Loads and initialises MPI. An Error if this build has none.
void start();

int count();
int rank();

/// Whether this is rank 0 of the job, which prints messages and writes files.
bool is_root();

/// Within this scope, as in every parallel task, the thread acts as rank 0 of 1.
class SingleRankScope {
public:
    SingleRankScope();
    SingleRankScope(const SingleRankScope&) = delete;
    ~SingleRankScope();

private:
    bool outer_;
};

/// A rank's contiguous part of [0, total), in multiples of `grain`.
IndexRange share(Index total, Index grain = 1, int owner = rank());

/// Thrown by a collective call when another rank has failed. That rank reports the error.
struct PeerFailed {
    int status;
};

void barrier();

/// All-reduces in place.
void sum(std::span<float> values);
/// The same for the pairs of ExactSums.
void sum_pairs(std::span<double> pairs);

/// Every rank's bytes, in rank order.
Strings gather(std::string own);
/// The same on the root, and nothing on the other ranks.
Strings gather_on_root(std::string own);

/// The concatenated values of all ranks.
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

/// Finalises MPI, and returns the exit status of the job. Only the lowest rank whose `status` is
/// not 0 calls `report_error`.
int finish(int status, Callback<void()> report_error);

}  // namespace latent::ranks
