#pragma once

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
};

/// A row for each run: its file, the options that are not the same in all, and the single values of
/// its report.
std::vector<Report> compare(std::span<const Run> runs);

/// A row for each group of runs that agree in the `names`, which are options or keys: how many they
/// are, and the mean and sample standard deviation of every number.
std::vector<Report> compare_groups(std::span<const Run> runs, const Strings& names,
                                   Progress& progress);

}  // namespace latent
