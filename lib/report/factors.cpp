#include <numeric>

#include "formats/infer/roles.hpp"
#include "metrics/dci.hpp"
#include "report/scores.hpp"

namespace latent {
namespace {

/// Adds the mean over the factors, and to `details` the value for each.
void add_by_factor(const std::string& key, const std::vector<double>& values,
                   const Strings& factors, Report& report, Report& details) {
    if (values.empty()) return;
    report.add(key, std::reduce(values.begin(), values.end()) / static_cast<double>(values.size()));
    for (std::size_t f = 0; f < factors.size(); ++f)
        details.add(key + '/' + escape_slashes(factors[f]), values[f]);
}

}  // namespace

Report report_disentanglement(const store::Document& document, const Strings& entries, Index seed,
                              Progress& progress) {
    const Strings factors = formats::rejoin_names(entries, document.rows.names());
    std::vector<metrics::TrueFactor> truths;
    for (const auto& name : factors) {
        if (std::ranges::count(factors, name) > 1)
            throw UsageError("--factors names {} twice", in_quotes(name));
        const Rows values = find_entry(document, name, "--factors");
        truths.push_back(within(fmt::format("{}: factor {}", document.name, in_quotes(name)), [&] {
            return metrics::TrueFactor(*as_numbers(values, document.number_style()));
        }));
    }
    const Table table = document.embedding ? embedding_table(document.embedding) : document.table();
    const Array all = table.values->all();
    within(document.name, [&] { require_finite(all, 0, table.schema); });
    const Matrix<double> codes = all.to_matrix();
    progress.note(fmt::format("comparing {} with {} on {}", listed(table.schema.columns),
                              listed(factors), counted(codes.rows(), "row")));
    std::vector<double> migs;
    double sap = 0;
    for (const auto& truth : truths) {
        migs.push_back(information_gap(codes, truth));
        sap += predictability_gap(codes, truth) / static_cast<double>(truths.size());
    }
    const metrics::Dci dci = measure_dci(codes, truths, seed, progress);
    Report report;
    Report details;
    add_by_factor("mig", migs, factors, report, details);
    report.add("sap", sap);
    if (truths.size() > 1) report.add("factor_vae_score", factor_vae_score(codes, truths, seed));
    if (dci.disentanglement) report.add("dci_disentanglement", *dci.disentanglement);
    add_by_factor("dci_completeness", dci.completeness, factors, report, details);
    add_by_factor("dci_informativeness", dci.informativeness, factors, report, details);
    for (Index f = 0; f < std::ssize(factors); ++f) {
        const auto shares = dci.importances.row(f);
        details.add("dci_importance/" + escape_slashes(factors[f]),
                    std::vector(shares.begin(), shares.end()));
    }
    report.add_all(details);
    report.add("rows", codes.rows());
    return report;
}

}  // namespace latent
