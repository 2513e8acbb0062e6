#include "vade/init/levels.hpp"

#include <cmath>

namespace latent::vade {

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

}  // namespace latent::vade
