// The zero-shot benchmarks of Xian, Lampert, Schiele and Akata, which are two MATLAB files.
// res101.mat has `features`, a column for each image, and `labels`. att_splits.mat has `att`, a
// column for each class, `allclasses_names`, and lists of images. Everything counts from 1.

#include <cmath>

#include "formats/input_format.hpp"
#include "formats/read/matlab/file.hpp"

namespace latent::formats {
namespace {

matlab::File benchmark_file(const store::Input& input) {
    if (!matlab::is_mat(*input.file()))
        throw Error(
            "it is not a MATLAB file; --splits takes att_splits.mat, and res101.mat as the input");
    return matlab::File(input);
}

/// The numbers from 1 to `count` that an array holds, counted from 0.
std::vector<Index> places_in(const Array& numbers, const std::string& name, Index count,
                             std::string_view noun) {
    std::vector<Index> places;
    for (const double number : numbers.to_vector<double>()) {
        if (number != std::floor(number) || number < 1 || number > static_cast<double>(count)) {
            throw Error(
                "{} holds {}, but counts from 1 among {}; check that the two files belong together",
                name, number, counted(count, noun));
        }
        places.push_back(static_cast<Index>(number) - 1);
    }
    return places;
}

/// Their numbers, in copies that lack the names.
Strings class_names(const matlab::File& file) {
    if (file.has("allclasses_names")) return as_names(*file.read("allclasses_names"));
    return Array::of(indices_in({1, file.read("att")->columns()})).to_vector<std::string>();
}

Strings split_of_rows(const matlab::File& file, Index rows) {
    Strings parts(rows);
    for (const std::string part : {"trainval", "test_seen", "test_unseen"}) {
        const auto list = part + "_loc";
        for (const Index row : places_in(file.read(list)->all(), list, rows, "row")) {
            if (!parts[row].empty() && parts[row] != part)
                throw Error(
                    "row {} is in both {}_loc and {}; a test needs splits that do not overlap",
                    row + 1, parts[row], list);
            parts[row] = part;
        }
    }
    if (const auto unlisted = std::ranges::count(parts, ""); unlisted > 0) {
        throw Error("its lists leave out {} of {}; check that the two files belong together",
                    unlisted, counted(rows, "row"));
    }
    return parts;
}

}  // namespace

AnnotatedArray read_benchmark(const store::Input& input, const std::string& splits) {
    const matlab::File images = benchmark_file(input);
    const std::string& named = input.location().array;
    const Array labels = images.read("labels")->all();
    const Rows features = images.read(named.empty() ? "features" : named);
    const bool as_published = features->columns() == labels.size();
    if (!as_published && features->rows() != labels.size())
        throw Error("it has features of {} and {}", describe(features->shape()),
                    counted(labels.size(), "label"));
    AnnotatedArray contents{as_published ? transposed_rows(features) : features};

    const store::Location location(splits);
    Strings names;
    const Strings parts = within(location.describe(), [&] {
        if (!location.array.empty()) throw Error("--splits takes the whole file, not an array");
        const matlab::File file = benchmark_file(store::Input(location));
        names = class_names(file);
        return split_of_rows(file, labels.size());
    });
    contents.rows.add(
        "label",
        rows_of(Array::of(take(names, places_in(labels, "labels", std::ssize(names), "class")))));
    contents.rows.add("split", rows_of(Array::of(parts)));
    return contents;
}

std::optional<AnnotatedArray> read_benchmark_classes(const store::Input& input,
                                                     Progress& progress) {
    if (!matlab::is_mat(*input.file())) return {};
    const matlab::File file(input);
    if (!file.has("att") || (!file.has("allclasses_names") && !file.has("trainval_loc"))) return {};
    const std::string name = input.location().array.empty() ? "att" : input.location().array;
    AnnotatedArray contents{transposed_rows(file.read(name))};
    contents.rows.add("label", rows_of(Array::of(class_names(file))));
    progress.note(fmt::format("{}: {} with {} from {}", input.location().describe(),
                              counted(contents.values->rows(), "class"),
                              counted(contents.values->columns(), "attribute"), name));
    return contents;
}

}  // namespace latent::formats
