#pragma once

#include "chain/anomaly.hpp"
#include "chain/stages/stage.hpp"

namespace latent::chain {

struct TraversalOptions {
    Index steps = 9;         ///< of a normal variable; a categorical one takes each category
    bool all_units = false;  ///< also the idle ones
    /// It starts from the mean of the prior, or of this cluster or class,
    std::optional<Index> cluster{};
    /// or from the one row of this embedding, with the covariates among its annotations.
    std::optional<store::Document> row{};
};

/// Stages joined into a model: each works on the embedding of the one before.
class Chain {
public:
    explicit Chain(std::span<const Record> stages);
    /// The model in a file, which must have one.
    static Chain of(const store::Document& document);

    const Schema& schema() const { return stages_.front()->schema(); }
    const Stage& last() const { return *stages_.back(); }
    Index clusters() const { return last().clusters(); }
    Strings classes() const { return last().classes(); }
    Index size() const { return std::ssize(stages_); }
    /// Whether any stage makes an embedding.
    bool embeds() const { return stages_.front()->embedding_width() > 0; }
    /// Whether it assigns clusters or predicts classes.
    bool assigns() const { return clusters() > 0 || !classes().empty(); }
    /// Whether the last stage makes an embedding.
    bool ends_in_embedding() const { return last().embedding_width() > 0; }
    /// The last stage that makes an embedding; 0 if none does.
    Index last_encoder() const {
        return std::max<Index>(size() - (ends_in_embedding() ? 1 : 2), 0);
    }
    /// How many rows to process at once.
    Index block_rows() const;

    /// Prepares the stages for a table whose covariates have levels that they have not seen.
    void adapt(Rows rows, const Annotations& annotations, Progress& progress);
    /// Decodes all rows at these values of covariates, each as NAME=VALUE.
    void fix_covariates(const Strings& settings);

    /// The per-row results for a block. A reconstruction is decoded from a row's embedding, or else
    /// is its cluster's mean.
    store::Document apply(const Array& block, ScoreRequest request) const;

    /// The score behind each row's anomaly: the sum over the stages and the upstream ELBOs.
    std::vector<double> score(const Array& block, ScoreRequest request,
                              store::Document& results) const;

    /// New rows, as data.
    store::Document sample(const SampleRequest& request) const;

    /// The expected rows as each latent variable of the last encoder in turn goes through its
    /// range.
    store::Document traverse(const TraversalOptions& options, Progress& progress) const;

private:
    /// The covariates of `count` rows that are to be decoded: as fixed, or else as `otherwise`
    /// gives them, which may be null.
    Annotations conditions(Index count, Callback<Rows(const Covariates&, Index)> otherwise) const;
    Annotations drawn_conditions(const SampleRequest& request) const;
    /// The last encoder's posterior means, for rows that are drawn from its own stage.
    Matrix<double> means_of_own_sample() const;
    /// Through the decoders from `stage` down to the first.
    Table decode(Array codes, Index stage, const Annotations& conditions,
                 const std::optional<SampleRequest>& request) const;

    std::vector<std::unique_ptr<Stage>> stages_;
    std::optional<AnomalyScale> anomaly_;
    std::map<std::string, std::string> fixed_;
    Type data_type_ = Type::float64;
};

/// The stages that made the table on which a tool works: none for data, and for an embedding all
/// up to the one that gave it.
std::vector<Record> upstream_stages(const store::Document& input);

}  // namespace latent::chain
