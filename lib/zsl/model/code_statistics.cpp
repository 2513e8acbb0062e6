#include "zsl/model/code_statistics.hpp"

#include "checkpoint/scope.hpp"
#include "vae/inference.hpp"

namespace latent::zsl {

void add_code_statistics(const vae::Model& model, const RowSource& rows,
                         std::span<const Index> labels, ClassStatistics& statistics) {
    statistics = checkpointed("class statistics", [&] {
        ClassStatistics part(statistics.classes(), statistics.width());
        for_each_own_block(rows, [&](Index first, const Array& block) {
            const auto codes = vae::encode(model, block, false).mean;
            for (Index i = 0; i < codes.rows(); ++i) part.add_row(labels[first + i], codes.row(i));
        });
        ClassStatistics total = statistics;
        for (const auto& packed : ranks::gather(pack(part))) {
            unpack(packed, part);
            total.merge(part);
        }
        return total;
    });
}

}  // namespace latent::zsl
