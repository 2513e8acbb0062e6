#include "vade/init/levels.hpp"

#include <cmath>
#include <map>

#include "parallel/parallel_for.hpp"
#include "vade/init/consensus.hpp"
#include "vade/init/methods.hpp"

namespace latent::vade {
namespace {

// Splits of a single Gaussian or a uniform box stay below these ratios of a candidate's entropy to
// its conditional entropy. In few dimensions even an arbitrary boundary cuts few edges.
constexpr double clear_ratio_in_many_dimensions = 7;
const double clear_ratio_in_few_dimensions = 40;
/// A level's weight falls by e with this much information. Levels differ far more than methods do.
constexpr double level_scale = 0.75;

/// Whether the graph alone shows that its clusters are real.
bool is_clear(const Space& space, const Candidate& candidate) {
    const double ratio =
        space.high_dimensional ? clear_ratio_in_many_dimensions : clear_ratio_in_few_dimensions;
    return candidate.entropy > ratio * candidate.conditional_entropy;
}

Level level_of(std::span<const Candidate> candidates, Index clusters) {
    const Candidate& best = *std::ranges::max_element(candidates, {}, &Candidate::information);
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
    for (Index i = 0; i < std::ssize(candidates); ++i) {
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

std::optional<Index> Levels::find(Index clusters) const {
    const auto found = std::ranges::find(all, clusters, &Level::clusters);
    return found == all.end() ? std::nullopt : std::optional(found - all.begin());
}

void Levels::save(Record& stage, const std::string& rows_checksum) const {
    const Shape shape{std::ssize(all), std::ssize(best().labels.clusters)};
    std::vector<Index> counts;
    std::vector<double> information;
    std::vector<double> stability;
    const Array clusters(Type::int16, shape);
    const Array rivals(Type::int16, shape);
    const Array percent(Type::uint8, shape);
    for (Index l = 0; const Level& level : all) {
        counts.push_back(level.clusters());
        information.push_back(level.information);
        stability.push_back(level.stability);
        std::ranges::copy(level.labels.clusters, clusters.matrix<std::int16_t>().row(l).begin());
        std::ranges::copy(level.labels.rivals, rivals.matrix<std::int16_t>().row(l).begin());
        std::ranges::transform(level.labels.confidences,
                               percent.matrix<std::uint8_t>().row(l++).begin(),
                               [](float share) { return std::lround(100 * share); });
    }
    stage.put("cluster_levels", {{{"rows/table_checksum", rows_checksum}},
                                 {{"clusters", Array::of(counts)},
                                  {"information", Array::of(information)},
                                  {"stability", Array::of(stability)},
                                  {"rows/cluster", clusters},
                                  {"rows/rival", rivals},
                                  {"rows/percent", percent}}});
}

std::optional<Levels> Levels::load(const Record& stage, const std::string& rows_checksum,
                                   Index rows) {
    const Record group = stage.group("cluster_levels");
    if (!group.arrays.contains("rows/cluster") ||
        group.text("rows/table_checksum") != rows_checksum)
        return {};
    const auto information = group.numbers("information", {Record::any});
    const Index count = std::ssize(information);
    const auto stability = group.numbers("stability", {count});
    Levels levels;
    for (Index l = 0; l < count; ++l) {
        const auto row = [&](const char* name) {
            return group.array(name, {count, rows}).row_range(l, 1);
        };
        SoftLabels labels{row("rows/cluster").to_vector<Index>(),
                          row("rows/rival").to_vector<Index>(),
                          row("rows/percent").to_vector<float>()};
        for (float& confidence : labels.confidences)
            confidence = std::clamp(confidence / 100, 0.F, 1.F);
        const auto is_cluster = [limit = labels.cluster_count()](Index c) {
            return c >= 0 && c < limit;
        };
        if (!std::ranges::all_of(labels.clusters, is_cluster) ||
            !std::ranges::all_of(labels.rivals, is_cluster))
            throw Error("cluster_levels names a cluster that it does not have");
        levels.all.push_back(
            {std::move(labels), "a level of the model", information[l], stability[l]});
    }
    return levels;
}

Levels find_levels(const Space& space, Index clusters, double resolution, Index seed,
                   Progress& progress) {
    if (clusters == 1 || space.size() == 1) return {{one_cluster(space.size())}};
    if (clusters > 0) {
        const auto candidates = candidates_with(space, clusters, seed);
        list(candidates, progress);
        return {{level_of(candidates, clusters)}};
    }
    auto [others, best] = compare_levels(space, seed, progress);
    const double wanted = resolution * static_cast<double>(best.clusters());
    std::map<Index, Level> by_count{{1, one_cluster(space.size())}};
    std::ranges::stable_sort(others, std::greater(), &Level::information);
    for (Level& level : others) by_count.try_emplace(level.clusters(), std::move(level));
    const Index count = best.clusters();
    by_count[count] = std::move(best);
    Levels levels;
    for (auto& entry : by_count) levels.all.push_back(std::move(entry.second));
    const auto distance = [&](const Level& level) {
        return std::abs(std::log(static_cast<double>(level.clusters()) / wanted));
    };
    levels.chosen = std::ranges::min_element(levels.all, {}, distance) - levels.all.begin();
    return levels;
}

}  // namespace latent::vade
