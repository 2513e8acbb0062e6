#include "gmm/em/e_step.hpp"

#include <optional>

#include "gmm/kernel/kernel.hpp"
#include "gmm/kernel/missing_data.hpp"
#include "math/exact_sums.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::gmm {
namespace {

template <class T>
Pass accumulate_in(const Observations& data, const Mixture& mixture, double neglect) {
    const RowSource& source = *data.rows;
    const Density<T> density(mixture, neglect);
    const auto marginals =
        data.has_missing ? std::optional<MissingDataDensity>(mixture) : std::nullopt;
    const auto add = [&](const Array& rows, const RowSupervision& supervision,
                         Statistics& statistics) {
        if (!marginals) return add_rows(density, rows, supervision, statistics);
        const GapSplit split(rows);
        add_rows(density, gathered(*rows_of(rows), split.whole), supervision.select(split.whole),
                 statistics);
        add_rows(*marginals, gathered(*rows_of(rows), split.gappy), supervision.select(split.gappy),
                 statistics);
    };
    Pass pass{Statistics(mixture), Array::of(density.centres.view()).to_matrix()};
    // A segment is the run of rows whose statistics one thread makes before they join the total.
    const Index segment =
        std::clamp<Index>(block_rows(source.columns()) / 4, density.wide ? 1024 : 256, 2048);
    std::vector<std::optional<Statistics>> partial(thread_count());
    Index size = 0;
    for (const auto part : pass.statistics.parts()) size += std::ssize(part);
    ExactSums total(size);
    // Each thread reads its own segments, which are then in its cache.
    const IndexRange share = own_rows(source);
    const Index step = segment * std::max(64, 8 * thread_count());
    for (Index start = share.first; start < share.end(); start += step) {
        const Index end = std::min(start + step, share.end());
        source.prefetch({end, std::min(step, share.end() - end)});
        parallel_in_order(
            divide_up(end - start, segment),
            [&](Index task, int thread) {
                auto& own = partial[thread];
                own ? own->clear() : void(own.emplace(mixture));
                const Index first = start + task * segment;
                const Index count = std::min(segment, end - first);
                add(source.block(first, count), data.supervision.row_range(first, count), *own);
            },
            [&](int thread) {
                for (Index at = 0; const auto part : partial[thread].value().parts()) {
                    total.add(at, part);
                    at += std::ssize(part);
                }
            });
    }

    total.add_other_ranks();
    for (Index at = 0; const auto part : pass.statistics.parts()) {
        for (double& value : part) value = total[at++];
    }
    return pass;
}

}  // namespace

Pass accumulate(const Observations& data, const Mixture& mixture, Type arithmetic, double neglect) {
    return arithmetic == Type::float32 ? accumulate_in<float>(data, mixture, neglect)
                                       : accumulate_in<double>(data, mixture, neglect);
}

}  // namespace latent::gmm
