#include "table/coded_column.hpp"

#include <cmath>

namespace latent {

CodedColumn::CodedColumn(const RowSource& values) {
    LevelCounts counts;
    count_levels(values, counts);
    if (std::ssize(counts) > most_levels)
        throw Error("it has more than {}", counted(most_levels, "different value"));
    levels = sorted_levels(counts);
    const Array numbers = level_codes(values, levels, counts)->all();
    codes.reserve(values.rows());
    for (const float code : numbers.as<float>())
        codes.push_back(std::isnan(code) ? -1 : static_cast<std::int32_t>(code));
}

}  // namespace latent
