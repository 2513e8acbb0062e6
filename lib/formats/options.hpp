#pragma once

#include <optional>

#include "base/choice.hpp"
#include "table/numbers.hpp"

namespace latent::formats {

enum class Separator { tab, semicolon, bar, comma, space };
inline Strings names(Separator /*tag*/) {
    return {"tab", "semicolon", "bar", "comma", "space"};
}

enum class Header { yes, no };
inline Strings names(Header /*tag*/) {
    return {"yes", "no"};
}

/// Lines of a file, counted from 1, or from −1 at its end.
struct LineRange {
    /// From N, -N or FIRST..LAST. Anything else is a UsageError.
    static LineRange parse(std::string_view text);

    Index first;
    Index last;
};

/// How a text table is written. What is not given is inferred from the text.
struct TextOptions {
    std::optional<Separator> separator{};
    std::optional<Decimal> decimal{};
    std::optional<Header> header{};
    std::string encoding{};
    Strings skip{};  ///< each a LineRange
    bool keep_totals = false;

    std::string encoding_or_utf8() const { return encoding.empty() ? "UTF-8" : encoding; }
    bool operator==(const TextOptions&) const = default;
};

/// Which column is what. An entry is a name, a number from 1 (or from −1 at the right), or a range.
struct RoleOptions {
    std::string label{};
    Strings columns{};
    Strings drop{};
    Strings annotate{};
    Strings one_hot{};  ///< annotations, which import_files() then encodes as features

    bool operator==(const RoleOptions&) const = default;
};

/// The roles that the columns had for a model, or in an earlier input. They override inference,
/// which a table of a few rows might get wrong.
struct ExpectedSchema {
    Strings features{};
    Strings set_aside{};
    Strings not_missing{};    ///< levels, such as None, that would be taken for missing values
    bool wants_umap = false;  ///< that of an AnnData file's X becomes umap_x and umap_y
};

/// How a folder of images is read.
struct ImageOptions {
    Shape resize{};  ///< height and width, or one number for both
    bool grey = false;

    bool operator==(const ImageOptions&) const = default;
};

struct ReadOptions {
    /// Those that are needed to read the same text again, as far as they were given.
    void save(Record& record) const;
    static ReadOptions load(const Record& record);

    /// Each throws a UsageError if such options are given, for an `input` that is of another kind.
    void refuse_text_options(std::string_view input) const;
    void refuse_image_options(std::string_view input) const;
    void refuse_feature_types(std::string_view input) const;
    void refuse_compensation(std::string_view input) const;

    TextOptions text{};
    MissingValues missing{};
    RoleOptions roles{};
    bool transpose = false;
    bool ignore_signs = false;
    ExpectedSchema expected_schema{};
    ImageOptions images{};
    std::string splits{};     ///< the file that goes with the features of a zero-shot benchmark
    Strings feature_types{};  ///< those to take from the counts of Cell Ranger; by default genes
    /// The column of free text that latent-embed reads. It is kept as typed, and no column of a
    /// text table is then a feature.
    std::string text_column{};
    bool compensate = false;  ///< by the spillover matrix of an FCS file
    std::string sample{};     ///< the name of the input among others, if it is one sample of cells
    /// Whether `text.encoding` applies to something other than a text table, such as the labels.
    bool encoding_is_used = false;
};

}  // namespace latent::formats
