#include "gmm/em/e_step.hpp"

#include <optional>

#include "gmm/kernel/kernel.hpp"
#include "math/exact_sums.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::gmm {

EStepResult e_step(const Observations& data, const Mixture& mixture, Type arithmetic,
                   double truncation) {
    const RowSource& source = *data.rows;
    // A tile's conditional covariances would take too much memory.
    constexpr Index max_tiled_dimensions = 128;
    if (data.has_missing && mixture.has_matrices() && mixture.dimensions() > max_tiled_dimensions)
        arithmetic = Type::float64;
    const AnyDensity density = make_density(mixture, arithmetic, truncation);
    const auto incomplete = data.has_missing && arithmetic == Type::float64
                                ? std::optional<MissingDataDensity>(mixture)
                                : std::nullopt;
    const auto add = [&](const Array& rows, const RowSupervision& supervision,
                         SufficientStats& stats) {
        if (!incomplete) return add_rows(density, rows, supervision, stats, data.has_missing);
        const RowsByCompleteness split(rows, mixture.dimensions());
        add_rows(density, gathered(*rows_of(rows), split.complete),
                 supervision.select(split.complete), stats);
        add_rows(*incomplete, gathered(*rows_of(rows), split.incomplete),
                 supervision.select(split.incomplete), stats);
    };
    const auto centres = [](const auto& typed) { return copy_of<double>(typed.centres.view()); };
    EStepResult result{SufficientStats(mixture), std::visit(centres, density)};
    // One thread sums a segment of rows, and then adds it to the total.
    const bool wide = std::visit([](const auto& typed) { return typed.wide; }, density);
    const Index segment =
        std::clamp<Index>(block_rows(source.columns()) / 4, wide ? 1024 : 256, 2048);
    std::vector<std::optional<SufficientStats>> partial(thread_count());
    Index size = 0;
    for (const auto part : result.stats.parts()) size += std::ssize(part);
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
                if (!own) own.emplace(mixture);
                for (const auto part : own->parts()) std::ranges::fill(part, 0);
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
    for (Index at = 0; const auto part : result.stats.parts()) {
        for (double& value : part) value = total[at++];
    }
    return result;
}

}  // namespace latent::gmm
