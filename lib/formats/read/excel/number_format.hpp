#pragma once

#include "base/text.hpp"

namespace latent::formats::excel {

/// What the format of a cell says that its number means. Rounding, grouping and units only change
/// how it looks, and are left out.
class NumberFormat {
public:
    NumberFormat() = default;
    /// From a format code such as 0.0% or d-mmm-yy.
    NumberFormat(std::string_view code, bool date1904);

    /// The code of a built-in format, or one of the same meaning.
    static std::string_view built_in(Index id);

    /// Whether show() gives a date, a time or a code.
    bool is_text() const { return kind_ > Kind::percent; }
    bool is_plain() const { return kind_ == Kind::number && sign_.empty(); }

    /// 17.3%, $5, 007, 2024-01-31, 2024-01-31 09:30:00 or 09:30:00.
    std::string show(double value) const;
    /// The same for a date that is stored as in ISO 8601.
    std::string show_iso(std::string_view date) const;

private:
    enum class Kind { number, percent, code, date, date_and_time, time, duration };

    std::string show_code(double value) const;
    std::string show_date(double days) const;

    Kind kind_ = Kind::number;
    bool date1904_ = false;
    std::string_view sign_;
    Strings literals_{""};  ///< the text before, between and after the digits
    Index zeros_ = 0;       ///< the digits that are always shown
};

}  // namespace latent::formats::excel
