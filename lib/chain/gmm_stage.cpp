#include "base/threads.hpp"
#include "chain/stage.hpp"
#include "gmm/kernel.hpp"
#include "gmm/model.hpp"
#include "math/random.hpp"
#include "table/selection.hpp"

namespace latent::chain {
namespace {

/// Its codes are rows over the free columns.
class GmmStage : public Stage {
public:
    explicit GmmStage(const Record& record)
        : model_(gmm::Model::load(record)), density_(model_.mixture) {
        for (Index k = 0; k < model_.mixture.components(); ++k)
            roots_.push_back(model_.mixture.root(k));
    }

    const Schema& schema() const override { return model_.schema; }
    Index clusters() const override { return model_.mixture.components(); }

    void apply(const Array& block, Index /*first*/, store::Document& results) const override {
        const Index rows = block.rows();
        const Array free =
            with_columns(rows_of(block), model_.redundancy.free_columns())->block(0, rows);
        const Array probabilities(Type::float64, {rows, clusters()});
        const auto shares = probabilities.matrix<double>();
        std::vector<std::int32_t> cluster(rows);
        std::vector<double> confidence(rows);
        std::vector<double> log_likelihood(rows);
        parallel_ranges(rows, 64, [&](Index first, Index count) {
            score_rows(density_, free.row_range(first, count), shares.row_range(first, count),
                       std::span(log_likelihood).subspan(first));
            for (Index i = first; i < first + count; ++i) {
                const auto row = shares.row(i);
                cluster[i] = static_cast<std::int32_t>(std::ranges::max_element(row) - row.begin());
                confidence[i] = row[cluster[i]];
            }
        });
        results.probabilities = rows_of(probabilities);
        results.rows.add("cluster", rows_of(Array::of(cluster)));
        results.rows.add("confidence", rows_of(Array::of(confidence)));
        results.rows.add("log_likelihood", rows_of(Array::of(log_likelihood)));
    }

    Array draw(const Draw& request, store::Document& results) const override {
        const gmm::Mixture& mixture = model_.mixture;
        Array drawn(Type::float64, {request.count, mixture.dimensions()});
        const auto rows = drawn.matrix<double>();
        std::vector<std::int32_t> cluster(request.count);
        parallel_for(request.count, [&](Index i) {
            Random random(request.seed, "mixture", 0, request.first + i);
            const Index k = request.cluster ? *request.cluster : random.weighted(mixture.weights);
            cluster[i] = static_cast<std::int32_t>(k);
            std::ranges::copy(mixture.means.row(k), rows.row(i).begin());
            for (Index j = 0; j < rows.columns; ++j) {  // x = μ + L·ε
                const double noise = random.normal();
                if (!mixture.has_matrices()) rows(i, j) += roots_[k](0, j) * noise;
                for (Index d = j; mixture.has_matrices() && d < rows.columns; ++d)
                    rows(i, d) += roots_[k](d, j) * noise;
            }
        });
        results.rows.add("cluster", rows_of(Array::of(cluster)));
        return drawn;
    }

    Array codes(const store::Document& results) const override {
        const auto cluster = results.rows.find("cluster")->all().to_vector<Index>();
        return Array::of(take(*rows_of(Array::of(model_.mixture.means.view())), cluster).view());
    }

    Array decode(const Array& codes, const std::optional<Draw>& /*request*/) const override {
        Array rows(Type::float64, {codes.rows(), schema().width()});
        for (Index i = 0; i < codes.rows(); ++i)
            model_.redundancy.complete(codes.matrix<double>().row(i), rows.matrix<double>().row(i));
        return rows;
    }

private:
    gmm::Model model_;
    gmm::Density<double> density_;
    std::vector<Matrix<double>> roots_;
};

}  // namespace

std::unique_ptr<Stage> load_gmm_stage(const Record& record) {
    return std::make_unique<GmmStage>(record);
}

}  // namespace latent::chain
