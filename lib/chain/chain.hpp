#pragma once

#include "chain/anomaly.hpp"
#include "chain/stages/stage.hpp"

namespace latent::chain {

/// Stages joined into a model: each works on the embedding of the one before.
class Chain {
public:
    explicit Chain(std::span<const Record> stages);
    /// The model in a file, which must have one.
    static Chain of(const store::Document& document);

    const Schema& schema() const { return stages_.front()->schema(); }
    Index clusters() const { return stages_.back()->clusters(); }
    Strings classes() const { return stages_.back()->classes(); }
    Index size() const { return std::ssize(stages_); }
    /// Whether any stage makes an embedding.
    bool embeds() const { return stages_.front()->embedding_width() > 0; }
    /// Whether the last stage makes one.
    bool ends_in_embedding() const { return stages_.back()->embedding_width() > 0; }
    /// Rows to work on at once.
    Index block_rows() const;

    /// The per-row results for a block. A reconstruction is each row as the model would redraw it:
    /// from its embedding, or else as its cluster's mean. `behind` has the block's ELBOs from any
    /// stages that came before these.
    store::Document apply(const Array& block, const Query& query,
                          std::span<const Array> behind) const;

    /// How well the model explains each row: the sum over the stages, and those `behind`.
    std::vector<double> score(const Array& block, const Query& query, std::span<const Array> behind,
                              store::Document& results) const;

    /// New rows, as data.
    store::Document sample(const Draw& request) const;

    /// The expected rows for a walk through the last embedding.
    store::Document traverse(std::optional<Index> cluster, Index steps) const;

private:
    Table decode(Array codes, Index stage, const std::optional<Draw>& request) const;

    std::vector<std::unique_ptr<Stage>> stages_;
    std::optional<AnomalyScale> anomaly_;
    Type data_type_ = Type::float64;
};

/// The stages that made the table on which a tool works: none for data, and for an embedding all
/// up to the one that gave it.
std::vector<Record> stages_behind(const store::Document& input);

}  // namespace latent::chain
