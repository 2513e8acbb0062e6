#include "vade/init/choice.hpp"

#include <cmath>
#include <map>

#include "math/eigen.hpp"
#include "parallel/parallel_for.hpp"
#include "table/views.hpp"
#include "vade/init/consensus.hpp"
#include "vade/init/methods.hpp"

namespace latent::vade {
namespace {

// Splits of a single Gaussian or a uniform box stay below these ratios of a candidate's entropy to
// its conditional entropy. In few dimensions even an arbitrary boundary cuts few edges.
constexpr double clear_ratio_in_many_dimensions = 7;
constexpr double clear_ratio_in_few_dimensions = 40;
/// A level's weight falls by e with this much information. Levels differ far more than methods do.
constexpr double level_scale = 0.75;

/// Whether neighbours are further apart than any two rows are off the first principal axis, in the
/// mean square.
bool lies_on_a_line(const Space& space) {
    double between_neighbours = 0;
    for (const auto& edges : space.graph.edges) {
        for (const auto& edge : edges)
            between_neighbours += edge.squared_distance / static_cast<double>(edges.size());
    }
    const auto points = as_eigen(space.points);
    return between_neighbours > 2 * points.rightCols(points.cols() - 1).squaredNorm();
}

/// Along a line, even a gap that chance has left parts the nearest neighbours in every resample. So
/// each boundary must lie in a gap that is wider than many rows on either side of it span.
bool has_wide_gaps(const Space& space, const neighbors::Partition& partition) {
    constexpr Index rows_beside = 30;
    auto order = first_indices(space.size());
    std::ranges::stable_sort(order, {}, [&](Index row) { return space.points(row, 0); });
    const auto at = [&](Index i) { return space.points(order[i], 0); };
    for (Index left = 0, right = 1; right < space.size(); left = right++) {
        if (partition[order[left]] == partition[order[right]]) continue;
        if (left < rows_beside || right + rows_beside >= space.size()) return false;
        const float span =
            std::max(at(left) - at(left - rows_beside), at(right + rows_beside) - at(right));
        if (at(right) - at(left) <= span) return false;
    }
    return true;
}

/// Whether the graph alone shows that its clusters are real.
bool is_clear(const Space& space, const Candidate& candidate) {
    const double ratio =
        space.high_dimensional ? clear_ratio_in_many_dimensions : clear_ratio_in_few_dimensions;
    return candidate.entropy > ratio * candidate.conditional_entropy;
}

Level level_of(std::span<const Candidate> candidates, Index clusters) {
    const Candidate& best = leader(candidates);
    return {consensus(candidates, clusters), best.method, best.information(), best.stability};
}

Level one_cluster(Index rows) {
    return {{neighbors::Partition(rows), neighbors::Partition(rows), std::vector<float>(rows, 1)}};
}

void list(std::span<const Candidate> candidates, Progress& progress) {
    for (const Candidate& each : candidates)
        progress.detail(fmt::format("{}, {}: information {:.3f}, stability {:.3f}", each.method,
                                    counted(neighbors::cluster_count(each.runs[0]), "cluster"),
                                    each.information(), each.stability));
}

/// The level with the highest expected agreement with all, weighted by their information. The very
/// highest information is partly luck.
Index most_typical(std::span<const Level> levels) {
    std::vector<double> support(levels.size());
    parallel_for(std::ssize(levels), [&](Index i) {
        for (const Level& other : levels)
            support[i] += std::exp(other.information / level_scale) *
                          agreement(levels[i].labels.clusters, other.labels.clusters);
    });
    return std::ranges::max_element(support) - support.begin();
}

/// The finest of the candidates that are clear. The last is the mixture; if valleys separate its
/// clusters, it needs no more proof.
std::optional<Index> best_separated(const Space& space, std::span<const Candidate> candidates,
                                    bool mixture_separates) {
    const auto mutual_information = [&](Index i) {
        return candidates[i].entropy - candidates[i].conditional_entropy;
    };
    std::optional<Index> best;
    if (mixture_separates) best = std::ssize(candidates) - 1;
    const bool on_a_line = !space.high_dimensional && lies_on_a_line(space);
    for (Index i = 0; i < std::ssize(candidates); ++i) {
        if (on_a_line && !has_wide_gaps(space, candidates[i].runs[0])) continue;
        if (is_clear(space, candidates[i]) &&
            (!best || mutual_information(i) > mutual_information(*best)))
            best = i;
    }
    return best;
}

/// A level for each candidate, and the best of them; that may be a single cluster.
std::pair<std::vector<Level>, Level> compare_levels(const Space& space, Index seed,
                                                    Progress& progress) {
    auto candidates = graph_candidates(space, seed);
    auto mixture = space.table_is_partial ? std::nullopt : merged_mixture(space, seed);
    if (mixture) candidates.push_back(mixture->candidate);
    list(candidates, progress);
    std::vector<Level> levels(candidates.size());
    parallel_for(std::ssize(levels), [&](Index i) {
        levels[i] = level_of({&candidates[i], 1}, 0);
    });

    if (mixture)
        levels.back().labels = with_confidences({&candidates.back(), 1}, mixture->clusters);

    const auto separated =
        best_separated(space, candidates, mixture && levels.back().clusters() > 1);
    if (!separated && !(space.table_is_partial && has_valley(space, seed)))
        return {levels, one_cluster(space.size())};
    if (!space.high_dimensional) return {levels, levels[separated.value()]};

    for (Index i = std::ssize(levels) - 1; i >= 0; --i) {
        if (levels[i].clusters() > 1) continue;
        levels.erase(levels.begin() + i);
        candidates.erase(candidates.begin() + i);
    }
    if (levels.empty()) return {levels, one_cluster(space.size())};
    const Index typical = most_typical(levels);
    auto rivals = candidates_with(space, levels[typical].clusters(), seed);
    list(rivals, progress);
    rivals.push_back(candidates[typical]);
    return {levels, level_of(rivals, 0)};
}

}  // namespace

Levels find_levels(const Space& space, Index clusters, double resolution, Index seed,
                   Progress& progress) {
    if (clusters == 1 || space.size() == 1) return {{one_cluster(space.size())}};
    if (clusters > 0) {
        const auto candidates = candidates_with(space, clusters, seed);
        list(candidates, progress);
        return {{level_of(candidates, clusters)}};
    }
    auto [others, best] = compare_levels(space, seed, progress);
    const double log_wanted = std::log(resolution) + std::log(best.clusters());
    std::map<Index, Level> by_count{{1, one_cluster(space.size())}};
    std::ranges::stable_sort(others, std::greater(), &Level::information);
    for (Level& level : others) by_count.try_emplace(level.clusters(), std::move(level));
    const Index count = best.clusters();
    by_count[count] = std::move(best);
    Levels levels;
    for (auto& entry : by_count) levels.all.push_back(std::move(entry.second));
    const auto distance = [&](const Level& level) {
        return std::abs(std::log(level.clusters()) - log_wanted);
    };
    levels.chosen = std::ranges::min_element(levels.all, {}, distance) - levels.all.begin();
    return levels;
}

}  // namespace latent::vade
