#pragma once

#include <cstddef>
#include <span>

namespace latent {

/// The MPI calls that are used. They are built as a loadable module, so that a run without --mpi
/// neither loads MPI nor needs it installed. A failure of MPI itself aborts the job.
class MpiLink {
public:
    virtual ~MpiLink() = default;

    /// Fills `all` with the `own` bytes of each rank, which must be of one size.
    virtual void all_gather(std::span<const std::byte> own, std::span<std::byte> all) = 0;
    virtual void broadcast(std::span<std::byte> bytes, int from) = 0;
    virtual void send(std::span<const std::byte> bytes, int to) = 0;
    virtual void receive(std::span<std::byte> bytes, int from) = 0;
    virtual void all_reduce(std::span<float> values) = 0;
    /// All-reduces compensated sums: (sum, error) pairs of two_sum().
    virtual void all_reduce_pairs(std::span<double> pairs) = 0;

    int rank = 0;
    int count = 1;
};

/// Adds `value` to `sum`, and the rounding error of that to `error` (Knuth's two-sum).
inline void two_sum(double value, double& sum, double& error) {
    const double total = sum + value;
    const double taken = total - sum;
    error += (sum - (total - taken)) + (value - taken);
    sum = total;
}

}  // namespace latent

/// Initialises MPI. Deleting the link finalises it.
extern "C" latent::MpiLink* latent_start_mpi();
