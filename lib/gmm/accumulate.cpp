#include "gmm/accumulate.hpp"

#include <optional>

#include "base/threads.hpp"
#include "gmm/kernel.hpp"

namespace latent::gmm {
namespace {

template <class T>
Pass accumulate_in(const RowSource& source, const Mixture& mixture) {
    const Density<T> density(mixture);
    Pass pass{Statistics(mixture), Array::of(density.centres.view()).to_matrix()};
    // A segment is the run of rows whose statistics one thread makes before they join the total.
    const Index segment = std::clamp<Index>(block_rows(source.columns()) / 4, 256, 2048);
    const Index step = 256 * segment;
    std::vector<std::optional<Statistics>> partial(thread_count());
    for (Index first = 0; first < source.rows(); first += step) {
        const Array block = source.block(first, std::min(step, source.rows() - first));
        parallel_in_order(
            divide_up(block.rows(), segment),
            [&](Index task, int thread) {
                auto& own = partial[thread];
                own ? own->clear() : void(own.emplace(mixture));
                add_rows(density,
                         block.row_range(task * segment,
                                         std::min(segment, block.rows() - task * segment)),
                         *own);
            },
            [&](int thread) { pass.statistics += partial[thread].value(); });
    }
    return pass;
}

}  // namespace

Pass accumulate(const RowSource& source, const Mixture& mixture, Type arithmetic) {
    return arithmetic == Type::float32 ? accumulate_in<float>(source, mixture)
                                       : accumulate_in<double>(source, mixture);
}

}  // namespace latent::gmm
