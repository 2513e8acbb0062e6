#include "gmm/model.hpp"

namespace latent::gmm {
namespace {

Mixture widened(const Mixture& mixture, const Redundancy& redundancy) {
    Mixture wide(mixture.model, mixture.components(), redundancy.width);
    wide.weights = mixture.weights;
    for (Index k = 0; k < mixture.components(); ++k) {
        redundancy.complete(mixture.means.row(k), wide.means.row(k));
        if (!mixture.has_matrices()) {  // derived columns are constants or plain copies here
            redundancy.complete(mixture.covariances.row(k), wide.covariances.row(k), false);
            continue;
        }
        Matrix<double> half(mixture.dimensions(), redundancy.width);  // Σ·Aᵀ, on the way to A·Σ·Aᵀ
        for (Index i = 0; i < half.rows(); ++i)
            redundancy.complete(mixture.matrix(k).row(i), half.row(i), false);
        std::vector<double> column(half.rows());
        for (Index j = 0; j < redundancy.width; ++j) {
            for (Index i = 0; i < half.rows(); ++i) column[i] = half(i, j);
            redundancy.complete(column, wide.matrix(k).row(j), false);
        }
    }
    return wide;
}

Mixture narrowed(const Mixture& wide, const std::vector<Index>& columns) {
    Mixture mixture(wide.model, wide.components(), std::ssize(columns));
    mixture.weights = wide.weights;
    for (Index k = 0; k < wide.components(); ++k) {
        for (Index i = 0; i < mixture.dimensions(); ++i) {
            mixture.means(k, i) = wide.means(k, columns[i]);
            mixture.variance(k, i) = wide.variance(k, columns[i]);
            for (Index j = 0; wide.has_matrices() && j < mixture.dimensions(); ++j) {
                mixture.matrix(k)(i, j) = wide.matrix(k)(columns[i], columns[j]);
            }
        }
    }
    return mixture;
}

}  // namespace

Record Model::save() const {
    Record record = widened(mixture, redundancy).save();
    record.values["kind"] = "gmm";
    schema.save(record);
    redundancy.save(record);
    return record;
}

Model Model::load(const Record& record) {
    const Schema schema = Schema::load(record);
    record.array("means", {Record::any, schema.width()});
    const auto redundancy = Redundancy::load(record, schema.width());
    Model model{schema, redundancy, narrowed(Mixture::load(record), redundancy.free_columns())};
    if (model.mixture.dimensions() == 0) throw Error("every column is derived");
    model.mixture.check();
    return model;
}

}  // namespace latent::gmm
