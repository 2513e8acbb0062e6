#include <mpi.h>

#include <algorithm>

#include "parallel/mpi_link.hpp"

namespace latent {
namespace {

/// MPI counts in int.
template <class T, class Call>
void in_chunks(std::span<T> values, const Call& call) {
    constexpr std::size_t max_count = 1 << 28;
    for (std::size_t first = 0; first < values.size(); first += max_count)
        call(&values[first], static_cast<int>(std::min(max_count, values.size() - first)));
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature
void add_pairs(void* from, void* to, int* count, MPI_Datatype* /*type*/) {
    const auto* more = static_cast<const double*>(from);
    auto* pair = static_cast<double*>(to);
    for (int i = 0; i < *count; ++i, more += 2, pair += 2) {
        pair[1] += more[1];
        two_sum(more[0], pair[0], pair[1]);
    }
}

class World : public MpiLink {
public:
    World() {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &count);
        MPI_Type_contiguous(2, MPI_DOUBLE, &pair_);
        MPI_Type_commit(&pair_);
        MPI_Op_create(add_pairs, 1, &addition_);
    }

    ~World() override {
        MPI_Barrier(MPI_COMM_WORLD);  // the first rank to exit may make the launcher kill the rest
        MPI_Finalize();
    }

    void all_gather(std::span<const std::byte> own, std::span<std::byte> all) override {
        const auto size = static_cast<int>(own.size());
        MPI_Allgather(own.data(), size, MPI_BYTE, all.data(), size, MPI_BYTE, MPI_COMM_WORLD);
    }

    void broadcast(std::span<std::byte> bytes, int from) override {
        in_chunks(bytes, [&](std::byte* chunk, int size) {
            MPI_Bcast(chunk, size, MPI_BYTE, from, MPI_COMM_WORLD);
        });
    }

    void send(std::span<const std::byte> bytes, int to) override {
        in_chunks(bytes, [&](const std::byte* chunk, int size) {
            MPI_Send(chunk, size, MPI_BYTE, to, 0, MPI_COMM_WORLD);
        });
    }

    void receive(std::span<std::byte> bytes, int from) override {
        in_chunks(bytes, [&](std::byte* chunk, int size) {
            MPI_Recv(chunk, size, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        });
    }

    void all_reduce(std::span<float> values) override {
        in_chunks(values, [&](float* chunk, int size) {
            MPI_Allreduce(MPI_IN_PLACE, chunk, size, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
        });
    }

    void all_reduce_pairs(std::span<double> pairs) override {
        in_chunks(pairs, [&](double* chunk, int size) {
            MPI_Allreduce(MPI_IN_PLACE, chunk, size / 2, pair_, addition_, MPI_COMM_WORLD);
        });
    }

private:
    MPI_Datatype pair_{};
    MPI_Op addition_{};
};

}  // namespace
}  // namespace latent

latent::MpiLink* latent_start_mpi() {
    return new latent::World;
}
