#pragma once

#include "math/record.hpp"
#include "vade/init/soft_labels.hpp"

namespace latent::vade {

/// The clusters at one level of detail.
struct Level {
    Index clusters() const { return labels.cluster_count(); }
    void serialize(auto& archive) { archive(labels, method, information, stability); }

    SoftLabels labels;
    std::string method{};  ///< the candidate that counted most
    double information = 0;
    double stability = 1;
};

struct Levels {
    const Level& best() const { return all[chosen]; }
    /// The position of the level with that many, if there is one.
    std::optional<Index> find(Index clusters) const;

    /// As the group cluster_levels of a stage. They hold for the rows that have this checksum.
    void save(Record& stage, const std::string& rows_checksum) const;
    /// None if the stage has none for these rows.
    static std::optional<Levels> load(const Record& stage, const std::string& rows_checksum,
                                      Index rows);

    void serialize(auto& archive) { archive(all, chosen); }

    std::vector<Level> all;  ///< by their number of clusters, ascending
    Index chosen = 0;
};

}  // namespace latent::vade
