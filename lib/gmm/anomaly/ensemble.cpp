#include "gmm/anomaly/ensemble.hpp"

#include "math/linear_algebra.hpp"
#include "table/views.hpp"

namespace latent::gmm {

std::vector<double> AnomalyEnsemble::mean_density(const Array& rows) const {
    std::vector<double> scores(rows.rows());
    for (const LocalDensity& member : members)
        add_scaled(scores, 1 / static_cast<double>(members.size()), member(rows));
    return scores;
}

std::vector<double> AnomalyEnsemble::score(const Array& block) const {
    const Array rows = with_columns(rows_of(block), columns)->all().converted(Type::float64);
    auto scores = mean_density(rows);
    matching.convert(rows.matrix<double>(), scores);
    return scores;
}

void AnomalyEnsemble::save(Record& stage) const {
    Record record = matching.save();
    record.arrays["columns"] = Array::of(columns);
    record.values["members"] = std::ssize(members);
    for (std::size_t i = 0; i < members.size(); ++i)
        record.put(std::to_string(i), members[i].mixture().save());
    stage.put("anomaly/ensemble", record);
}

std::optional<AnomalyEnsemble> AnomalyEnsemble::load(const Record& stage, const Schema& schema) {
    const Record record = stage.group("anomaly/ensemble");
    if (record.arrays.empty()) return {};
    return within("group anomaly/ensemble", [&] {
        AnomalyEnsemble ensemble{.columns = {}, .matching = QuantileMatching::load(record)};
        for (const double column : record.numbers("columns", {Record::any})) {
            if (column < 0 || column >= static_cast<double>(schema.width()))
                throw Error("array columns is out of range");
            ensemble.columns.push_back(static_cast<Index>(column));
        }
        for (Index i = 0; i < record.integer("members"); ++i) {
            Mixture mixture = Mixture::load(record.group(std::to_string(i)));
            mixture.check();
            if (mixture.noise || mixture.width() != std::ssize(ensemble.columns))
                throw Error("member {} does not fit the columns", i);
            ensemble.members.emplace_back(std::move(mixture));
        }
        if (ensemble.members.empty()) throw Error("there are no members");
        return ensemble;
    });
}

}  // namespace latent::gmm
