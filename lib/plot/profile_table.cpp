#include "plot/profile_table.hpp"

#include <cmath>

#include "formats/text/lines.hpp"
#include "store/hdf5/hdf5.hpp"
#include "store/io/input.hpp"

namespace latent::plot {

// The cells are taken as they stand, since a column may well be called NA or Total.
ProfileTable ProfileTable::read(const std::string& name) {
    const store::Location location(name);
    ProfileTable table{location.describe()};
    Strings header;
    const auto add = [&](const formats::Line& line) {
        Strings cells;
        for (const formats::Cell& cell : line) cells.push_back(cell.text());
        if (std::ranges::all_of(cells, &std::string::empty)) return true;
        if (header.empty()) {
            header = cells;
            return std::ranges::all_of(
                Strings{"cluster", "column", "inside", "auc"},
                [&](const auto& wanted) { return position(header, wanted).has_value(); });
        }
        cells.resize(header.size());
        const auto text = [&](std::string_view column) {
            const auto at = position(header, column);
            return at ? cells[*at] : "";
        };
        const auto number = [&](std::string_view column) {
            const auto value = parse_double(text(column));
            if (!value && !text(column).empty())
                throw Error("line {}, column {}: {} is not a number", line[0].line,
                            in_quotes(column), in_quotes(text(column)));
            return value.value_or(NAN);
        };
        table.rows.push_back({text("cluster"), text("column"), number("inside"), number("auc"),
                              number("nonzero_inside")});
        return true;
    };
    within(table.name, [&] {
        const store::Input input(location);
        if (store::hdf5::is_hdf5(*input.file())) return;
        for (const auto separator : {formats::Separator::tab, formats::Separator::comma}) {
            header.clear();
            if (table.rows.empty()) formats::Lines({*input.file(), "UTF-8"}, separator).scan(add);
        }
    });
    if (table.rows.empty())
        throw Error(
            "{} is no table of cluster, column, inside and auc; make one with latent-profile",
            table.name);
    return table;
}

}  // namespace latent::plot
