#include "profile/output.hpp"

namespace latent::profile {
namespace {

struct Statistic {
    const char* name;
    double Contrast::*value;
};

std::vector<Statistic> statistics_of(const Profile& profile) {
    std::vector<Statistic> statistics{{"inside", &Contrast::inside},
                                      {"outside", &Contrast::outside},
                                      {"effect_size", &Contrast::effect_size},
                                      {"auc", &Contrast::auc}};
    if (profile.counts) {
        statistics.push_back({"log2_fold_change", &Contrast::log2_fold_change});
        statistics.push_back({"nonzero_inside", &Contrast::nonzero_inside});
        statistics.push_back({"nonzero_outside", &Contrast::nonzero_outside});
    }
    return statistics;
}

}  // namespace

// A Report for each row would take longer than to compute a profile.
void write_table(const Profile& profile, char separator, store::Sink put) {
    const auto shown = statistics_of(profile);
    Strings columns;
    for (const auto& name : profile.columns) columns.push_back(text_cell(name, separator));
    std::string text = fmt::format("cluster{}column", separator);
    for (const Statistic& statistic : shown) (text += separator) += statistic.name;
    text += '\n';
    for (std::size_t g = 0; g < profile.groups.size(); ++g) {
        const std::string group = text_cell(profile.groups[g], separator) + separator;
        for (const Contrast& contrast : profile.contrasts[g]) {
            (text += group) += columns[contrast.column];
            const double deviation = (contrast.inside - contrast.outside) / contrast.effect_size;
            for (const auto& [name, statistic] : shown) {
                const double value = contrast.*statistic;
                const bool mean = statistic == &Contrast::inside || statistic == &Contrast::outside;
                text += separator;
                if (std::isfinite(value)) text += mean ? rounded(value, deviation) : rounded(value);
            }
            text += '\n';
        }
        put(text);
        text.clear();
    }
}

void write_json(const Profile& profile, store::Sink put) {
    const auto shown = statistics_of(profile);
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

}  // namespace latent::profile
