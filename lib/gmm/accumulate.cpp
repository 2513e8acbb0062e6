#include "gmm/accumulate.hpp"

#include <optional>

#include "base/threads.hpp"
#include "gmm/gaps.hpp"
#include "gmm/kernel.hpp"

namespace latent::gmm {
namespace {

template <class T>
Pass accumulate_in(const Observations& data, const Mixture& mixture, double neglect) {
    const RowSource& source = *data.rows;
    const Density<T> density(mixture, neglect);
    const auto marginals = data.gaps ? std::optional<Marginals>(mixture) : std::nullopt;
    const auto add = [&](const Array& rows, const Marks& marks, Statistics& statistics) {
        if (!marginals) return add_rows(density, rows, marks, statistics);
        const GapSplit split(rows);
        add_rows(density, gathered(*rows_of(rows), split.whole), marks.select(split.whole),
                 statistics);
        add_rows(*marginals, gathered(*rows_of(rows), split.gappy), marks.select(split.gappy),
                 statistics);
    };
    Pass pass{Statistics(mixture), Array::of(density.centres.view()).to_matrix()};
    // A segment is the run of rows whose statistics one thread makes before they join the total.
    const Index segment =
        std::clamp<Index>(block_rows(source.columns()) / 4, density.wide ? 1024 : 256, 2048);
    const Index step = 256 * segment;
    std::vector<std::optional<Statistics>> partial(thread_count());
    for (Index first = 0; first < source.rows(); first += step) {
        const Array block = source.block(first, std::min(step, source.rows() - first));
        parallel_in_order(
            divide_up(block.rows(), segment),
            [&](Index task, int thread) {
                auto& own = partial[thread];
                own ? own->clear() : void(own.emplace(mixture));
                const Index count = std::min(segment, block.rows() - task * segment);
                add(block.row_range(task * segment, count),
                    data.marks.row_range(first + task * segment, count), *own);
            },
            [&](int thread) { pass.statistics += partial[thread].value(); });
    }
    return pass;
}

}  // namespace

Pass accumulate(const Observations& data, const Mixture& mixture, Type arithmetic, double neglect) {
    return arithmetic == Type::float32 ? accumulate_in<float>(data, mixture, neglect)
                                       : accumulate_in<double>(data, mixture, neglect);
}

}  // namespace latent::gmm
