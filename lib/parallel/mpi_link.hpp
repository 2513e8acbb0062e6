#pragma once

#include <cstddef>
#include <span>

namespace latent {

/// All that is asked of MPI. It is built as a module of its own, so that a run without --mpi
/// neither loads MPI nor needs it installed. A failure of MPI itself ends the job.
class MpiLink {
public:
    virtual ~MpiLink() = default;

    virtual int rank() const = 0;
    virtual int count() const = 0;
    /// Fills `all` with the `own` bytes of each rank, which are equally many.
    virtual void exchange(std::span<const std::byte> own, std::span<std::byte> all) = 0;
    virtual void broadcast(std::span<std::byte> bytes, int from) = 0;
    virtual void send(std::span<const std::byte> bytes, int to) = 0;
    virtual void receive(std::span<std::byte> bytes, int from) = 0;
    virtual void sum(std::span<float> values) = 0;
    /// Of pairs as add_exactly() keeps them.
    virtual void sum_pairs(std::span<double> pairs) = 0;
};

/// Adds to a sum, and what rounding takes from it to its `error` (Knuth's two-sum).
inline void add_exactly(double value, double& sum, double& error) {
    const double total = sum + value;
    const double taken = total - sum;
    error += (sum - (total - taken)) + (value - taken);
    sum = total;
}

}  // namespace latent

/// Starts MPI. Deleting the link ends it.
extern "C" latent::MpiLink* latent_start_mpi();
