#include "profile/output.hpp"

#include <array>

#include "metrics/clustering.hpp"

namespace latent::profile {
namespace {

struct Statistic {
    const char* name;
    double Contrast::*value;
};

constexpr std::array statistics{Statistic{"inside", &Contrast::inside},
                                Statistic{"outside", &Contrast::outside},
                                Statistic{"effect_size", &Contrast::effect_size},
                                Statistic{"auc", &Contrast::auc},
                                Statistic{"log2_fold_change", &Contrast::log2_fold_change},
                                Statistic{"nonzero_inside", &Contrast::nonzero_inside},
                                Statistic{"nonzero_outside", &Contrast::nonzero_outside}};
constexpr std::size_t statistics_of_any_table = 4;  // the others are for counts

/// A Report for each row would take longer than to compute a profile.
void write_lines(const Profile& profile, std::span<const Statistic> shown, store::Sink put) {
    Strings columns;
    for (const auto& name : profile.columns) columns.push_back(text_cell(name));
    std::string text = "cluster\tcolumn";
    for (const Statistic& statistic : shown) (text += '\t') += statistic.name;
    text += '\n';
    for (std::size_t g = 0; g < profile.groups.size(); ++g) {
        const std::string group = text_cell(profile.groups[g]) + '\t';
        for (const Contrast& contrast : profile.contrasts[g]) {
            (text += group) += columns[contrast.column];
            const double deviation = (contrast.inside - contrast.outside) / contrast.effect_size;
            for (const auto& [name, statistic] : shown) {
                const double value = contrast.*statistic;
                const bool mean = statistic == &Contrast::inside || statistic == &Contrast::outside;
                text += '\t';
                if (std::isfinite(value)) text += mean ? rounded(value, deviation) : rounded(value);
            }
            text += '\n';
        }
        put(text);
        text.clear();
    }
}

void write_json(const Profile& profile, std::span<const Statistic> shown, store::Sink put) {
    std::string text = "[\n";
    for (std::size_t g = 0; g < profile.groups.size(); ++g) {
        for (const Contrast& contrast : profile.contrasts[g]) {
            Report row;
            row.add("cluster", profile.groups[g]);
            row.add("column", profile.columns[contrast.column]);
            for (const Statistic& statistic : shown)
                row.add(statistic.name, contrast.*statistic.value);
            put(text += trim(row.json()));
            text = ",\n";
        }
    }
    put("\n]\n");
}

}  // namespace

void write_profile(const Profile& profile, bool json, store::Sink put) {
    const std::span shown(statistics.data(),
                          profile.counts ? statistics.size() : statistics_of_any_table);
    (json ? write_json : write_lines)(profile, shown, put);
}

std::vector<Report> crosstab(store::Document document, const std::string& by,
                             const std::string& across, Progress& progress) {
    constexpr Index most_cells = 1'000'000;  // far more than anyone reads
    const CodedColumn groups = take_groups(document, by, progress);
    const CodedColumn samples = take_groups(document, across, progress);
    if (std::ssize(groups.levels) * std::ssize(samples.levels) > most_cells)
        throw Error("{} and {} make more than the limit of a million cells; choose coarser groups",
                    in_quotes(by), in_quotes(across));
    const Matrix<double> counts = metrics::tabulate(groups, samples).counts;
    std::vector<Report> rows(counts.rows());
    for (Index g = 0; g < counts.rows(); ++g) {
        rows[g].add("cluster", groups.levels[g]);
        for (Index s = 0; s < counts.columns(); ++s) {
            const std::string& level = samples.levels[s];
            rows[g].add(level == "cluster" ? indicator_name(across, level) : level,
                        static_cast<Index>(counts(g, s)));
        }
    }
    return rows;
}

}  // namespace latent::profile
