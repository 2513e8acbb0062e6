#pragma once

#include <map>

#include "base/progress.hpp"
#include "report/report.hpp"

/// The reports of several runs, side by side.
namespace latent {

/// What an option of one command in a file's history was set to.
struct Setting {
    std::string tool;
    std::string option;
    std::string value;
};

struct Run {
    std::string file;
    std::vector<Setting> settings;
    Report report;
    std::map<Index, double> agreements{};  ///< with the earlier runs on the same rows, by number
};

/// A row for each run: its file, its mean agreement with the others, the single values of its
/// report, and the options that are not the same in all.
std::vector<Report> compare(std::span<const Run> runs);

/// A row for each group of runs that agree in the `names`, which are options or keys: how many they
/// are, and the mean and sample standard deviation of every number. Agreement is within a group.
std::vector<Report> compare_groups(std::span<const Run> runs, const Strings& names,
                                   Progress& progress);

}  // namespace latent
