#include "base/threads.hpp"
#include "chain/clusters.hpp"
#include "gmm/kernel.hpp"
#include "gmm/model.hpp"
#include "table/selection.hpp"

namespace latent::chain {
namespace {

/// Its codes are rows over the free columns.
class GmmStage : public Stage {
public:
    explicit GmmStage(const Record& record)
        : model_(gmm::Model::load(record)), density_(model_.mixture) {}

    const Schema& schema() const override { return model_.schema; }
    Index clusters() const override { return model_.mixture.components(); }

    void apply(const Array& block, Index /*first*/, store::Document& results) const override {
        const Index rows = block.rows();
        const Array free =
            with_columns(rows_of(block), model_.redundancy.free_columns())->block(0, rows);
        const Array probabilities(Type::float64, {rows, clusters()});
        std::vector<double> log_likelihood(rows);
        parallel_ranges(rows, 64, [&](Index first, Index count) {
            score_rows(density_, free.row_range(first, count),
                       probabilities.matrix<double>().row_range(first, count),
                       std::span(log_likelihood).subspan(first));
        });
        assign(probabilities, results);
        results.rows.add("log_likelihood", rows_of(Array::of(log_likelihood)));
    }

    Array draw(const Draw& request, store::Document& results) const override {
        return draw_from(model_.mixture, request, results);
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
};

}  // namespace

std::unique_ptr<Stage> load_gmm_stage(const Record& record) {
    return std::make_unique<GmmStage>(record);
}

}  // namespace latent::chain
