#include "gmm/em/e_step.hpp"

#include "gmm/em/tied.hpp"
#include "gmm/kernel/kernel.hpp"
#include "math/exact_sums.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::gmm {
namespace {

using AddRows = Callback<void(const Array&, const RowSupervision&, std::span<SufficientStats>)>;

/// Calls `work` on each array of all the statistics, with the position of its first number.
void for_each_part(std::span<SufficientStats> all, Callback<void(Index, std::span<double>)> work) {
    Index at = 0;
    for (SufficientStats& stats : all) {
        for (const auto part : stats.parts()) work(std::exchange(at, at + std::ssize(part)), part);
    }
}

/// Adding a segment's statistics to the total must cost less than finding them, but a table of few
/// rows and many columns needs several segments too.
Index segment_rows(const RowSource& source, const SufficientStats& stats) {
    constexpr Index wide_matrix = 100;  // columns
    constexpr Index ample = 1024;
    const bool large_stats = stats.squares.columns() > wide_matrix * source.columns();
    const Index fewest = large_stats ? ample : source.rows() < ample ? ample / 16 : ample / 4;
    return std::clamp(block_rows(source.columns()) / 4, fewest, 2 * ample);
}

/// One thread sums a segment of rows, and then adds it to the total. `result` starts at zero.
void sum_over_rows(const Observations& data, AddRows add, std::span<SufficientStats> result) {
    const RowSource& source = *data.rows;
    Index size = 0;
    for_each_part(result, [&](Index at, auto part) { size = at + std::ssize(part); });
    const Index segment = segment_rows(source, result[0]);
    std::vector<std::vector<SufficientStats>> partial(thread_count());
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
                partial[thread].assign(result.begin(), result.end());
                const Index first = start + task * segment;
                const Index count = std::min(segment, end - first);
                add(source.block(first, count), data.supervision.row_range(first, count),
                    partial[thread]);
            },
            [&](int thread) {
                for_each_part(partial[thread], [&](Index at, auto part) { total.add(at, part); });
            });
    }

    total.add_other_ranks();
    for_each_part(result, [&](Index at, auto part) {
        for (double& value : part) value = total[at++];
    });
}

EStepResult tied_e_step(const Observations& data, const TiedDensity& tied) {
    auto stats = tied.zero_stats();
    const auto add = [&](const Array& rows, const RowSupervision& supervision, auto sums) {
        add_rows(tied.discriminants, rows, supervision, sums[0]);
        add_rows(tied.whole, rows, {supervision.sample_weights}, sums[1]);
    };
    sum_over_rows(data, add, stats);
    return {tied.combine(std::move(stats[0]), stats[1]), centres_of(tied.discriminants)};
}

}  // namespace

EStepResult e_step(const Observations& data, const Mixture& mixture, Type arithmetic,
                   double truncation) {
    if (const auto tied = TiedDensity::of(mixture, arithmetic, {truncation, data.has_missing}))
        return tied_e_step(data, *tied);
    const AnyDensity density = make_density(mixture, arithmetic, {truncation, data.has_missing});
    EStepResult result{SufficientStats(mixture), centres_of(density)};
    const auto add = [&](const Array& rows, const RowSupervision& supervision, auto sums) {
        add_rows(density, rows, supervision, sums[0]);
    };
    sum_over_rows(data, add, {&result.stats, 1});
    return result;
}

}  // namespace latent::gmm
